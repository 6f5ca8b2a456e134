#include "io/staged.h"

#include "base/path.h"

static bool is_missing(os_error error)
{
    return error && fault_of(error) == OS_MISSING;
}

/* Makes those that lead to the file. Another thread may be making the same ones, so only creating
 * the file tells of a failure. */
static void make_folders(char *path)
{
    size_t end = path_folder(path).size;
    if (end < 2)
        return;
    char separator = path[end - 1];
    path[end - 1] = '\0';
    if (is_missing(os_make_folder(path))) {
        make_folders(path);
        os_make_folder(path);
    }
    path[end - 1] = separator;
}

/* What os_create would say. Where folders would be made, the nearest that exists decides. */
static bool rehearse(const struct staged *staged, bool makes_folders, m2d_report *report)
{
    char *folder = path_parent(staged->target);
    if (!folder)
        return false;
    os_error error = os_check_writable(folder);
    for (size_t end = strlen(folder) - 1; makes_folders && is_missing(error) && end;) {
        folder[end - 1] = '\0';
        end = path_folder(folder).size;
        memcpy(folder + end, ".", 2);
        error = os_check_writable(folder);
    }
    free(folder);
    return !error || FAIL_OS(report, staged->path, "create it", error);
}

bool staged_create(struct staged *staged, const char *path, struct staging how, m2d_report *report)
{
    struct os_status status;
    os_error error = os_stat(path, &status);
    bool exists = !error;
    *staged = (struct staged){.path = string_printf("%s", path)};
    if (exists && status.kind != OS_FILE)
        return FAIL(report, path, "the output path is %s\nName a regular file.",
                    status.kind == OS_FOLDER ? "a folder" : "a pipe or a device");
    if (exists)
        error = os_resolve(path, &staged->target);
    else if (is_missing(error)) {
        staged->target = string_printf("%s", path);
        error = 0;
    }
    if (error)
        return FAIL_OS(report, path, "create it", error);
    if (!staged->path || !staged->target)
        return false;
    if (how.is_dry_run)
        return rehearse(staged, how.makes_folders, report);
    if (how.makes_folders && !exists)
        make_folders(staged->target);
    if (exists && how.access.same_as)
        how.access.same_as = staged->target;
    error = os_create(staged->target, how.access, &staged->file);
    return !error || FAIL_OS(report, path, "create it", error);
}

void staged_discard(struct staged *staged)
{
    os_close(staged->file);
    free(staged->path);
    free(staged->target);
    free(staged->displaced);
    *staged = (struct staged){0};
}

bool staged_redirect(struct staged *staged, const char *path)
{
    free(staged->path);
    free(staged->target);
    staged->path = string_printf("%s", path);
    staged->target = string_printf("%s", path);
    if (staged->target && staged->file)
        make_folders(staged->target);
    return staged->path && staged->target;
}

void staged_drop(struct staged *staged)
{
    os_close(staged->file);
    staged->file = NULL;
}

void staged_reserve(struct staged *staged, uint64_t size)
{
    if (staged->file)
        os_reserve(staged->file, size);
}

bool staged_write(struct staged *staged, uint64_t offset, const void *bytes, size_t size,
                  m2d_report *report)
{
    for (uint_fast64_t known = staged->size; known < offset + size;)
        atomic_compare_exchange_weak(&staged->size, &known, offset + size);
    os_error error = staged->file ? os_write(staged->file, offset, bytes, size) : 0;
    return !error || FAIL_OS(report, staged->path, "write it", error);
}

bool staged_sync(struct staged *staged, m2d_report *report)
{
    os_error error = staged->file ? os_sync(staged->file) : 0;
    return !error || FAIL_OS(report, staged->path, "write it", error);
}

static bool stream_sink(void *context, uint64_t offset, const void *bytes, size_t size)
{
    struct stream *stream = context;
    return staged_write(stream->staged, offset, bytes, size, stream->report);
}

struct buffer *stream_open(struct stream *stream, struct staged *staged, uint64_t offset,
                           m2d_report *report)
{
    *stream =
        (struct stream){{.offset = offset, .sink = stream_sink, .context = stream}, staged, report};
    return &stream->buffer;
}

bool staged_copy(struct staged *staged, const struct view *content, m2d_report *report)
{
    struct stream stream;
    staged_reserve(staged, content->size);
    struct buffer *out = stream_open(&stream, staged, 0, report);
    bool is_copied = !staged->file || view_copy(content, out, report);
    return buffer_close(out) && is_copied;
}

struct view staged_view(const struct staged *staged)
{
    return view_of_file(staged->path, staged->file, staged->size);
}

static bool displace(struct staged *staged, m2d_report *report)
{
    char *name = os_temporary_name(staged->target);
    if (!name)
        return false;
    os_error error = os_rename(staged->target, name);
    if (error)
        free(name);
    else
        staged->displaced = name;
    return !error || is_missing(error) || FAIL_OS(report, staged->path, "replace it", error);
}

static bool publish(struct staged *staged, bool may_be_undone, m2d_report *report)
{
    if (!staged->file)
        return true;
    if (may_be_undone && !staged->is_permanent && !displace(staged, report))
        return false;
    os_error error = os_publish(staged->file, staged->target, !staged->is_permanent);
    staged->is_published = !error;
    return !error || FAIL_OS(report, staged->path, "replace it", error);
}

static void take_back(const struct staged *staged, m2d_report *report)
{
    if (staged->displaced && os_rename(staged->displaced, staged->target))
        NOTE(report, M2D_WARNING, staged->path,
             "its earlier content is now in %s\nRename that file back.", staged->displaced);
    else if (!staged->displaced && staged->is_published)
        os_remove(staged->target);
}

bool staged_publish(struct staged *const *files, size_t count, m2d_report *report)
{
    bool succeeded = !has_mishap();
    for (size_t i = count; succeeded && i--;)
        succeeded = publish(files[i], i > 0, report);
    for (size_t i = 0; i < count; i++) {
        if (!succeeded)
            take_back(files[i], report);
        else if (files[i]->displaced)
            os_remove(files[i]->displaced);
    }
    /* The files are in place, so nothing that went wrong in tidying up makes this a failure. */
    if (succeeded)
        m2d_report_free(mishaps());
    return succeeded;
}

#include "find/images.h"

#include "find/store.h"
#include "pe/image.h"

struct progress {
    const struct image_walk *walk;
    size_t root_size; /* of the first folder's prefix */
};

static bool has_source_beside(m2d_listings *listings, const char *path)
{
    struct paths sources = {0};
    find_beside(listings, path, &sources, NULL);
    bool has_one = sources.count;
    FOR_EACH (owned_path, source, sources)
        has_one &= strcmp(*source, path) != 0;
    paths_free(&sources);
    return has_one;
}

/* Whether the file ends before the PE header that its first bytes announce. In a DOS program, the
 * table of relocations starts too early to leave room for such an announcement. */
static bool is_cut_within_headers(const struct view *file)
{
    enum { DOS_RELOCATIONS_POINTER = 0x18 };
    uint8_t dos[DOS_HEADER_SIZE];
    return view_starts(file, "MZ") && (!view_peek(file, 0, dos, sizeof dos) ||
                                       (load16(dos + DOS_RELOCATIONS_POINTER) != 0x1C &&
                                        load16(dos + DOS_RELOCATIONS_POINTER) != 0x1E &&
                                        !fits(load32(dos + DOS_PE_POINTER), 4, file->size)));
}

static bool may_be_image(m2d_listings *listings, const char *path)
{
    struct view file;
    bool is_named_so = has_image_extension(text_of(path_name(path)));
    if (!view_open(&file, path, NULL, NULL))
        return is_named_so || has_source_beside(listings, path);
    bool may_be =
        is_image(&file) || (is_named_so && !pe_recognise(&file) &&
                            (is_cut_within_headers(&file) || has_source_beside(listings, path)));
    view_close(&file);
    return may_be;
}

static bool visit_folder(void *context, struct folder *folder)
{
    struct progress *progress = context;
    const struct image_walk *walk = progress->walk;
    if (!progress->root_size)
        progress->root_size = strlen(folder->prefix);
    if (folder->error)
        return walk->on_unlistable(walk->context, folder);
    bool succeeded = true;
    FOR_EACH (const struct folder_entry, entry, *folder) {
        if (!succeeded || entry->kind != OS_FILE || entry->is_hidden || is_backup_name(entry->name))
            continue;
        char *path = folder_path(folder, entry);
        succeeded = path && (!may_be_image(walk->listings, path) || is_store_entry(path) ||
                             walk->on_image(walk->context, path, path + progress->root_size));
        free(path);
    }
    return succeeded;
}

static bool is_wanted_folder(void *context, const char *path)
{
    m2d_list skipped = ((struct progress *)context)->walk->skipped_folders;
    for (size_t i = 0; i < skipped.count; i++)
        if (skipped.items[i] && is_same_file(path, skipped.items[i]))
            return false;
    return true;
}

bool walk_images(const char *root, const struct image_walk *walk)
{
    struct progress progress = {walk, 0};
    return folder_walk(root, is_wanted_folder, visit_folder, &progress);
}

struct image_list {
    struct paths paths;
    m2d_report *report;
};

static bool list_image(void *context, const char *path, const char *relative)
{
    (void)relative;
    return paths_add(&((struct image_list *)context)->paths, string_printf("%s", path));
}

static bool report_folder(void *context, const struct folder *folder)
{
    report_os(((struct image_list *)context)->report, folder->prefix, "list it", folder->error);
    return true;
}

/* The callbacks come after the walk has been concluded, so that they may call the library. */
bool m2d_list_images(const char *folder, void (*on_image)(const char *path, void *context),
                     void *context, m2d_report *report)
{
    struct image_list list = {.report = report};
    struct image_walk walk = {m2d_listings_new(), {0}, list_image, report_folder, &list};
    bool succeeded = report_conclude(report, walk.listings && walk_images(folder, &walk));
    m2d_listings_free(walk.listings);
    FOR_EACH (owned_path, path, list.paths)
        on_image(*path, context);
    paths_free(&list.paths);
    return succeeded && !report_error(report);
}

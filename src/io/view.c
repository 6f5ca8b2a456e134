#include "io/view.h"

static void append_piece(struct view *view, struct view_piece piece)
{
    if (piece.size && view->piece_count < VIEW_MAX_PIECES) {
        view->pieces[view->piece_count++] = piece;
        view->size += piece.size;
    }
}

struct view view_of_file(const char *path, struct os_file *file, uint64_t size)
{
    struct view view = {.path = path, .file = file};
    append_piece(&view, (struct view_piece){.size = size});
    return view;
}

struct view view_of_memory(const char *path, const void *bytes, size_t size)
{
    struct view view = {.path = path};
    view_append_memory(&view, bytes, size);
    return view;
}

bool view_open(struct view *view, const char *path, struct os_status *status, m2d_report *report)
{
    struct os_status described = {0};
    struct os_file *file = NULL;
    /* Elsewhere, merely opening a pipe may wait for ever. On Windows, asking costs as much as
     * opening. */
    os_error error = OS_IS_WINDOWS ? 0 : os_stat(path, &described);
    *view = (struct view){.path = path};
    if (error || (described.kind == OS_FILE && (error = os_open(path, &file, &described))))
        return FAIL_OS(report, path, "open it", error);
    if (described.kind != OS_FILE) {
        os_close(file);
        return FAIL(report, path, "this is %s\nName a regular file.",
                    described.kind == OS_FOLDER ? "a folder" : "a pipe or a device");
    }
    *view = view_of_file(path, file, described.size);
    if (status)
        *status = described;
    return true;
}

void view_close(struct view *view)
{
    os_close(view->file);
    view->file = NULL;
}

struct view view_empty(const struct view *source)
{
    return (struct view){.path = source->path, .file = source->file};
}

void view_append(struct view *view, const struct view *source, uint64_t offset, uint64_t size)
{
    for (size_t i = 0; i < source->piece_count && size; i++) {
        const struct view_piece *piece = &source->pieces[i];
        if (offset >= piece->size) {
            offset -= piece->size;
            continue;
        }
        uint64_t taken = MIN(size, piece->size - offset);
        const uint8_t *memory = piece->memory ? piece->memory + offset : NULL;
        append_piece(view, (struct view_piece){taken, piece->offset + offset, memory});
        size -= taken;
        offset = 0;
    }
}

void view_append_memory(struct view *view, const void *bytes, size_t size)
{
    append_piece(view, (struct view_piece){.size = size, .memory = bytes});
}

struct view view_slice(const struct view *source, uint64_t offset, uint64_t size)
{
    struct view view = view_empty(source);
    view_append(&view, source, offset, size);
    return view;
}

struct view view_patched(const struct view *source, uint64_t offset, const void *bytes, size_t size)
{
    struct view view = view_slice(source, 0, offset);
    view_append_memory(&view, bytes, size);
    view_append(&view, source, offset + size, UINT64_MAX);
    return view;
}

static bool check_bounds(const struct view *view, uint64_t offset, uint64_t size,
                         m2d_report *report)
{
    return fits(offset, size, view->size) ||
           FAIL(report, view->path,
                "the file is damaged or cut short: %" PRIu64 " bytes at offset %#" PRIx64
                " lie past its end\nBuild or copy it again.",
                size, offset);
}

bool view_read(const struct view *view, uint64_t offset, void *bytes, size_t size,
               m2d_report *report)
{
    if (!check_bounds(view, offset, size, report))
        return false;
    struct view wanted = view_slice(view, offset, size);
    uint8_t *next = bytes;
    for (size_t i = 0; i < wanted.piece_count; i++) {
        const struct view_piece *piece = &wanted.pieces[i];
        os_error error = 0;
        if (piece->memory)
            memcpy(next, piece->memory, (size_t)piece->size);
        else if ((error = os_read(view->file, piece->offset, next, (size_t)piece->size)))
            return FAIL_OS(mishaps(), view->path, "read it", error);
        next += piece->size;
    }
    return true;
}

bool view_peek(const struct view *view, uint64_t offset, void *bytes, size_t size)
{
    return view_read(view, offset, bytes, size, NULL);
}

bool view_starts(const struct view *view, const char *signature)
{
    char start[64];
    size_t size = MIN(strlen(signature), sizeof start);
    return view_peek(view, 0, start, size) && memcmp(start, signature, size) == 0;
}

uint8_t *view_load(const struct view *view, uint64_t offset, uint64_t size, m2d_report *report)
{
    uint8_t *bytes =
        check_bounds(view, offset, size, report) ? array_new((size_t)size + 1, 1) : NULL;
    if (!bytes || !view_read(view, offset, bytes, (size_t)size, report)) {
        free(bytes);
        return NULL;
    }
    bytes[size] = 0;
    return bytes;
}

bool view_copy(const struct view *view, struct buffer *out, m2d_report *report)
{
    for (uint64_t offset = 0; offset < view->size && !out->has_failed;) {
        size_t size =
            (size_t)MIN(view->size - offset, BUFFER_CHUNK - buffer_position(out) % BUFFER_CHUNK);
        uint8_t *room = buffer_room(out, size);
        if (!room || !view_read(view, offset, room, size, report))
            return false;
        out->count += size;
        offset += size;
        buffer_drain(out);
    }
    return !out->has_failed;
}

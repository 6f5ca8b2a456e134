/* An input, seen as a row of pieces: stretches of one open file, and bytes in memory. An edited
 * image, or the original inside a converted one, is thus read without being copied.
 *
 * Files are read, never mapped: one that shrinks gives an error and not a signal. */
#ifndef IO_VIEW_H
#define IO_VIEW_H

#include "base/array.h"
#include "base/buffer.h"
#include "io/os_report.h"

struct view_piece {
    uint64_t size;
    uint64_t offset;       /* in the file */
    const uint8_t *memory; /* if set, the bytes are here instead; the view does not own them */
};

enum { VIEW_MAX_PIECES = 32 };

/* A plain value: copies share the file, and must not outlive it. */
struct view {
    const char *path; /* for messages */
    struct os_file *file;
    uint64_t size;
    size_t piece_count;
    struct view_piece pieces[VIEW_MAX_PIECES];
};

/* Opens a regular file. `status` may be NULL. */
bool view_open(struct view *view, const char *path, struct os_status *status, m2d_report *report);
/* Closes what view_open opened, if it did. */
void view_close(struct view *view);

struct view view_of_file(const char *path, struct os_file *file, uint64_t size);
struct view view_of_memory(const char *path, const void *bytes, size_t size);

/* An empty view that can take stretches of `source`. */
struct view view_empty(const struct view *source);
/* These clip to the source, and drop what passes VIEW_MAX_PIECES: the caller's size tells. */
void view_append(struct view *view, const struct view *source, uint64_t offset, uint64_t size);
void view_append_memory(struct view *view, const void *bytes, size_t size);
struct view view_slice(const struct view *source, uint64_t offset, uint64_t size);
/* The source with `size` bytes at `offset` replaced. */
struct view view_patched(const struct view *source, uint64_t offset, const void *bytes,
                         size_t size);

bool view_read(const struct view *view, uint64_t offset, void *bytes, size_t size,
               m2d_report *report);
/* For telling formats apart: false, with no message, if the bytes are not there. */
bool view_peek(const struct view *view, uint64_t offset, void *bytes, size_t size);
bool view_starts(const struct view *view, const char *signature);
/* Reads into memory from malloc, with a NUL after it. NULL on failure. */
uint8_t *view_load(const struct view *view, uint64_t offset, uint64_t size, m2d_report *report);
/* Streams all of the view into a buffer. */
bool view_copy(const struct view *view, struct buffer *out, m2d_report *report);

#endif

/* An output file that nobody sees until it is whole, and then takes its place in one step. */
#ifndef IO_STAGED_H
#define IO_STAGED_H

#include <stdatomic.h>

#include "io/view.h"

struct staged {
    char *path;           /* as the user gave it, for messages */
    char *target;         /* where links lead */
    struct os_file *file; /* NULL in a dry run, which drops what is written */
    char *displaced;      /* the file that was at the target, until all others are published */
    atomic_uint_fast64_t size;
    bool is_permanent; /* it replaces nothing, as in a symbol store */
    bool is_published;
};

struct staging {
    struct os_access access; /* an image that replaces a file takes that file's access instead */
    bool makes_folders, is_dry_run;
};

/* staged_discard must follow, whether or not this succeeds. */
bool staged_create(struct staged *staged, const char *path, struct staging how, m2d_report *report);
void staged_discard(struct staged *staged);

/* Sends the file to another path on the same volume, whose folders are made. */
bool staged_redirect(struct staged *staged, const char *path);

/* Throws away what was written. Publishing it then does nothing. */
void staged_drop(struct staged *staged);

/* A hint that at least this many bytes will be written. */
void staged_reserve(struct staged *staged, uint64_t size);
bool staged_write(struct staged *staged, uint64_t offset, const void *bytes, size_t size,
                  m2d_report *report);
bool staged_sync(struct staged *staged, m2d_report *report);
/* Makes the view the whole content of the file. */
bool staged_copy(struct staged *staged, const struct view *content, m2d_report *report);
/* What has been written. It cannot be read in a dry run. */
struct view staged_view(const struct staged *staged);

/* Streams into a staged file. Several may be open on one file, each with its own report. */
struct stream {
    struct buffer buffer;
    struct staged *staged;
    m2d_report *report;
};

/* Ends with buffer_close on the result. */
struct buffer *stream_open(struct stream *stream, struct staged *staged, uint64_t offset,
                           m2d_report *report);

/* Publishes the files from the last to the first: all of them or, as far as the system allows,
 * none. After a mishap it publishes none. */
bool staged_publish(struct staged *const *files, size_t count, m2d_report *report);

#endif

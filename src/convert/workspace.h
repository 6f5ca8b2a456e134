/* The files of one job: its image, what else it reads, and what it is writing. */
#ifndef CONVERT_WORKSPACE_H
#define CONVERT_WORKSPACE_H

#include "convert/job.h"

typedef struct staged *owned_staged;

struct workspace {
    struct job *job;
    const m2d_options *options;
    m2d_listings *listings;
    m2d_report *report;
    unsigned threads;
    struct pe_image current; /* the image as it is now */
    struct inputs inputs;    /* the first is the image, or the source that is read alone */
    ARRAY(owned_staged) outputs;
    struct staged *image_output; /* the first of them, if there is one */
    bool is_in_place;
};

/* Opens the image. workspace_close must follow, and discards what was not published. */
bool workspace_open(struct workspace *space, struct job *job, const struct settings *settings);
void workspace_close(struct workspace *space);

/* These return NULL on failure. No output may be an input, but for the image that replaces itself.
 * The image comes first, since other files are no more readable than it is. */
struct staged *workspace_write_image(struct workspace *space);
struct staged *workspace_write(struct workspace *space, const char *path, bool makes_folders);

/* Puts all outputs in place, the image last. Nothing can be read afterwards. Just before that,
 * while no other conversion can publish to the same folder or store, it calls `last_check`, if
 * given.
 */
bool workspace_publish(struct workspace *space, bool (*last_check)(void *context), void *context);

#endif

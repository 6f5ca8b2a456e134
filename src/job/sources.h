/* The debug sources of one image: finding them, and reading the best into one model. */
#ifndef JOB_SOURCES_H
#define JOB_SOURCES_H

#include "job/workspace.h"
#include "read/source.h"

enum { MAX_SOURCES = 6 };

/* Best first. */
struct sources {
    struct source items[MAX_SOURCES];
    size_t count;
    const char *chosen; /* the path of the one that was read first */
};

/* Adds those that an image holds within itself, for `image` or, if that is NULL, for themselves. */
void sources_add_embedded(struct sources *sources, const struct pe_image *holder,
                          const struct pe_image *image);

/* The one that the job names, or else all that lie beside or inside `image`, which may be NULL. */
bool sources_gather(struct sources *sources, struct workspace *space, const struct pe_image *image);

/* A source that fails is passed over, with a warning, if another does not. */
bool sources_read(struct sources *sources, const char *encoding, unsigned threads,
                  struct model *model, m2d_report *report);

#endif

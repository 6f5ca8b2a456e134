/* The debug sources of one image: finding them, and reading the best into one model. */
#ifndef JOB_SOURCES_H
#define JOB_SOURCES_H

#include "job/workspace.h"
#include "pe/debug_link.h"
#include "read/source.h"

enum { MAX_SOURCES = 7 };

/* Best first. */
struct sources {
    struct source items[MAX_SOURCES];
    size_t count;
    const char *chosen; /* the path of the one that was read first */
    bool has_list;      /* a map, or what the JCL made of one, has been read */
};

/* Whether the image's DWARF or debuglink is one that map2dwarf wrote. */
bool has_own_dwarf(const struct pe_image *image);

void sources_add(struct sources *sources, struct source source);
/* Adds the debug file that a link names, if its CRC is right. One that is missing need not be an
 * error. */
bool sources_add_linked(struct sources *sources, struct workspace *space,
                        const struct pe_image *image, const struct debug_link *link,
                        bool is_required);
/* Adds those that `holder` has within itself, as sources for `image`. */
void sources_add_embedded(struct sources *sources, const struct pe_image *holder,
                          const struct pe_image *image);

/* The one that the job names, or else all that lie beside or inside `image`, which may be NULL. */
bool sources_gather(struct sources *sources, struct workspace *space, const struct pe_image *image);

/* A source that fails is passed over, with a warning, if another does not. */
bool sources_read(struct sources *sources, const char *encoding, unsigned threads,
                  struct model *model, m2d_report *report);

#endif

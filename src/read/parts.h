/* Reading a source one part at a time, so that a look-up reads only what it needs. A part is a
 * compilation unit of DWARF, or a module of a PDB. */
#ifndef READ_PARTS_H
#define READ_PARTS_H

#include "read/source.h"

struct part_span {
    uint32_t start, end;
    uint32_t part;
};

/* Which part holds which code. */
struct part_index {
    uint32_t part_count;
    ARRAY(struct part_span) spans; /* in any order */
    ARRAY(uint32_t) unplaced;      /* parts whose code is known only once they have been read */
    bool is_partial;               /* the whole source may name code that none of its parts does */
};

/* Its functions are called by one thread at a time. */
struct part_reader {
    /* Fills the index, and the layout unless the source has an image. Sets `state` even when it
     * fails, and `close` must follow. */
    bool (*open)(struct source *source, struct layout *layout, struct part_index *index,
                 void **state, m2d_report *report);
    /* Adds one part to a model that has the layout. */
    bool (*read)(void *state, uint32_t part, struct model *model, m2d_report *report);
    void (*close)(void *state);
};

#endif

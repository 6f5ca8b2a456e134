/* Holds debug information that map2dwarf wrote against the sources that are at hand now. */
#ifndef QUERY_COMPARE_H
#define QUERY_COMPARE_H

#include "model/model.h"

struct comparison {
    uint64_t agreeing, left_out, differing; /* routines of the map */
    struct buffer first_difference;         /* in words */
};

/* Each routine and line of the first source, the map, must be in `written`, unless its whole range
 * was left out. A name or line may instead be that of another source. */
bool compare_with_map(const struct model *written, const struct model *sources, size_t count,
                      struct comparison *comparison);

#endif

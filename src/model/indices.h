/* Every place where one part of a model refers to another by its index. Whatever renumbers a part
 * goes through here, so a new field needs one line in indices.c to be carried along. */
#ifndef MODEL_INDICES_H
#define MODEL_INDICES_H

#include "model/model.h"

enum index_kind {
    INDEX_UNIT,
    INDEX_FILE,
    INDEX_TYPE, /* numbers of types and scopes count from 1, and a 0 is left as it is */
    INDEX_SCOPE,
    INDEX_MEMBER,
    INDEX_SPAN,
    INDEX_LOCATION,
    INDEX_EXPRESSION,
    INDEX_KIND_COUNT
};

/* For each kind: a table with the new index for each old one, or else a number to add. */
struct renumbering {
    const uint32_t *tables[INDEX_KIND_COUNT];
    uint32_t shifts[INDEX_KIND_COUNT];
};

/* Leaves alone the indices that model_finish sets. */
void model_renumber(struct model *model, const struct renumbering *renumbering);

#endif

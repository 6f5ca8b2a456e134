/* The steps of model_finish that have a file of their own. */
#ifndef MODEL_FINISH_H
#define MODEL_FINISH_H

#include "model/model.h"

/* Gives each sized routine its lines. Code that has lines but no routine gets one of its own, which
 * ends at the next of `fences`, the sorted addresses of data within code. */
struct fences {
    uint32_t *items;
    size_t count, capacity;
};
bool model_attach_lines(struct model *model, const struct fences *fences, struct dropped *dropped);

#endif

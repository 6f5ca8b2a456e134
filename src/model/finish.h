/* The steps of model_finish that have a file of their own. */
#ifndef MODEL_FINISH_H
#define MODEL_FINISH_H

#include "model/model.h"

/* Gives each sized routine its lines. Code that has lines but no routine gets one of its own, which
 * ends at the next fence. */
bool model_attach_lines(struct model *model, const struct fences *fences, struct dropped *dropped);

/* Names a routine that the source does not, after its unit and its address. */
bool name_unnamed_routine(struct model *model, uint32_t unit, struct routine *routine);

/* After ranges have been added to a finished model. */
bool model_link_ranges(struct model *model);

#endif

/* Adding routines to a finished model. */
#ifndef MODEL_INSERT_H
#define MODEL_INSERT_H

#include "model/model.h"

/* The spans are sorted. Each gets a made-up name. It ends the routine that it lies in, and takes
 * the lines that follow, unless the source has described that routine as a whole. */
bool model_insert_routines(struct model *model, const struct span_list *spans);

#endif

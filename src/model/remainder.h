/* The part of a model that the compiler's own DWARF does not describe. */
#ifndef MODEL_REMAINDER_H
#define MODEL_REMAINDER_H

#include "model/model.h"

/* The result borrows from the model, and only remainder_free may release it. */
bool model_remainder(const struct model *model, struct model *remainder);
void remainder_free(struct model *remainder);

#endif

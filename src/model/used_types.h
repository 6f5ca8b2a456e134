/* Which types a program's variables and routines need. Those of excluded units are not among
 * them. */
#ifndef MODEL_USED_TYPES_H
#define MODEL_USED_TYPES_H

#include "model/model.h"

/* Returns a flag for each type, indexed by its number, from malloc. NULL when memory runs out. */
bool *model_used_types(const struct model *model);

#endif

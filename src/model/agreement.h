/* Whether two sources describe the same build. */
#ifndef MODEL_AGREEMENT_H
#define MODEL_AGREEMENT_H

#include "model/model.h"

/* Whether a name that was derived from a mangled one can be another spelling of a declared name. */
bool names_agree(struct text declared, struct text derived);

/* If the declared names of `list` show it to be of another build than `full`: one of its routines
 * that proves it, and in *contradicted the one that `full` has there. Otherwise NULL. */
const struct routine *model_contradiction(const struct model *full, const struct model *list,
                                          const struct routine **contradicted);

/* Gives each word of `name` the letter case that the same word has in `spelled`. Free Pascal's
 * DWARF 2 and stabs have only capitals, which say nothing. */
void copy_letter_case(char *name, size_t size, struct text spelled);

#endif

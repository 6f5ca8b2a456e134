/* Whether a source describes the code that an image has. A source has no id, but code has a
 * shape. */
#ifndef CODE_FIT_H
#define CODE_FIT_H

#include "code/code.h"
#include "read/source.h"

/* For a source that has just been read into the model. False, with its fault set, if the code shows
 * it to be of another build. */
bool check_fit(struct source *source, const struct model *model, struct code *code);

#endif

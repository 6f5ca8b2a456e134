/* The stage between merging the sources and writing: passes that improve the model from the code.
 */
#ifndef CODE_PASSES_H
#define CODE_PASSES_H

#include "code/code.h"

/* A pass gets a finished model, and leaves one. */
struct code_pass {
    /* Whether it has anything to do. The code is loaded only if some pass has. */
    bool (*applies)(const struct model *model);
    bool (*run)(struct model *model, const struct code *code, m2d_report *report);
};

extern const struct code_pass PLACE_LOCALS_PASS;

/* Runs them all, in order. `image` may be NULL: a pass then sees no code. */
bool run_code_passes(struct model *model, const struct pe_image *image, m2d_report *report);

#endif

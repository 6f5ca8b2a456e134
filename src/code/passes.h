/* The stage between merging the sources and writing: passes that improve the model from the
 * code. */
#ifndef CODE_PASSES_H
#define CODE_PASSES_H

#include "code/code.h"

/* A pass gets a finished model, and leaves one. */
typedef bool code_pass(struct model *model, struct code *code, m2d_report *report);

code_pass add_frames, add_unlisted_routines, place_locals, rebase_cfa_locals, name_thunks;

/* Runs them all, in order. With no image, the code has no sections. */
bool run_code_passes(struct model *model, struct code *code, m2d_report *report);

#endif

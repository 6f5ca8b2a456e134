/* The rules by which each routine gets a readable name of its own, whatever the source and the
 * output. Profilers add up rows of one name. docs/names.md has an example of each rule. */
#ifndef MODEL_NAMING_H
#define MODEL_NAMING_H

#include "model/model.h"

/* A thunk has the name of what it jumps to, and then this. */
#define THUNK_SUFFIX ".thunk"

/* Applies them all to a finished model. A name that is unique and plain stays as it is. */
bool model_name_routines(struct model *model, unsigned threads);

/* Gives routines that share a name their parameters' types or else, like (#2), a number. Names that
 * differ only in @ and _ count as the same, since a PDB cannot have the first. */
bool model_tell_twins_apart(struct model *model, unsigned threads);

/* For the steps above: makes the buffer's content the routine's name. */
bool model_rename(struct model *model, struct routine *routine, const struct buffer *name);

/* Whether the rules can have made the one name from the other. */
bool is_clearer_form_of(struct text name, struct text listed);

#endif

/* Names as Microsoft's readers need them. PerfView cuts a name at an @, and none of them demangles
 * C++ as GCC and Clang mangle it. */
#ifndef WRITE_PDB_SPELLING_H
#define WRITE_PDB_SPELLING_H

#include "model/model.h"

/* Changes the model's own names. That spares a copy, where the PDB is all that is written. */
bool pdb_respell(struct model *model, unsigned threads);

/* The result borrows from the model, and only pdb_spelling_free may release it. */
bool pdb_spelling(const struct model *model, unsigned threads, struct model *spelled);
void pdb_spelling_free(struct model *spelled);

/* Appends the name as a PDB has it. False, with nothing appended, if that is no different. */
bool put_pdb_spelling(struct text name, struct buffer *out);

#endif

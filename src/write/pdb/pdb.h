/* Writes a model as a PDB. docs/formats.md gives the reader that needs each choice. */
#ifndef WRITE_PDB_PDB_H
#define WRITE_PDB_PDB_H

#include "base/cursor.h"
#include "io/staged.h"
#include "model/model.h"

struct pdb;

/* NULL when memory runs out. The block size may be 0 for the default. */
struct pdb *pdb_new(const struct model *model, struct staged *staged, uint32_t block_size);
void pdb_free(struct pdb *pdb);

/* The bulk of the file, which needs only the model, and so can be written while the image is. */
bool pdb_write_symbols(struct pdb *pdb, unsigned threads, m2d_report *report);

/* Completes the file, for the image with this id and this section table. */
bool pdb_finish(struct pdb *pdb, struct digest guid, uint32_t age, struct cursor section_table,
                m2d_report *report);

#endif

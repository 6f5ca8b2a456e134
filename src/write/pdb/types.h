/* The model's types as CodeView's. Pascal's own kinds become what a debugger for C can show: a
 * string is a pointer to its text, a dynamic array one to its first element, and a set a record
 * with a bit for each value. */
#ifndef WRITE_PDB_TYPES_H
#define WRITE_PDB_TYPES_H

#include "model/model.h"
#include "write/pdb/type_stream.h"

struct pdb_types {
    const struct model *model;
    struct type_stream stream;
    uint32_t *indices;     /* for each type of the model; for a record, that of its declaration */
    uint32_t *definitions; /* for each record */
    struct text *names;    /* for each type that needs one: no other definition has it */
    struct names taken_names;
    struct buffer fields; /* of the list in hand */
    ARRAY(size_t) cuts;   /* where that list is cut, because it is too long for one record */
};

/* Adds all that the model's variables and routines use. pdb_types_free must follow. */
bool pdb_types_start(struct pdb_types *types, const struct model *model);
void pdb_types_free(struct pdb_types *types);

/* These return an index. A failure shows when the stream is written. */
uint32_t pdb_type(const struct pdb_types *types, uint32_t number);
uint32_t pdb_reference_to(struct pdb_types *types, uint32_t number);
/* `arguments` holds an index for each parameter. */
uint32_t pdb_signature(struct pdb_types *types, uint32_t result_number,
                       const struct buffer *arguments);

#endif

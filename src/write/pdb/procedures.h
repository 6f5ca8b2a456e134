/* A routine's records in its module: the procedure, its variables, blocks and inlined calls. */
#ifndef WRITE_PDB_PROCEDURES_H
#define WRITE_PDB_PROCEDURES_H

#include "base/number_map.h"
#include "model/frame_lines.h"
#include "write/pdb/streams.h"

/* What a module's lines say of a routine that was inlined in it. Its calls' lines count from
 * here. */
struct inlinee {
    uint32_t id, file_entry, line;
};

struct procedure_writer {
    struct pdb *pdb;
    struct msf_writer *stream;
    uint32_t *file_entries; /* for each file: the offset by which this module's lines name it */
    ARRAY(struct inlinee) inlinees;    /* of this module */
    struct number_map inlinee_indices; /* by id */
    struct frame_lines lines;
    struct buffer scratch;
    const struct routine *routine; /* in hand */
};

void put_procedure(struct procedure_writer *writer, const struct routine *routine);

/* locals.c */
void put_local(struct procedure_writer *writer, const struct scope *scope,
               const struct local *local);
/* A parameter that lies where a pointer leads has a reference for its type. */
uint32_t type_of_local(struct pdb *pdb, const struct local *local);

/* inline_sites.c. Appends the record's id and steps, from `lines`. */
void put_inlined_call(struct procedure_writer *writer, struct text name, uint32_t signature,
                      struct buffer *out);

#endif

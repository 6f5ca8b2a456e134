/* What the parts of `verify` share. */
#ifndef QUERY_VERIFICATION_H
#define QUERY_VERIFICATION_H

#include "query/program.h"

/* What one kind of profiler reads: the DWARF or the PDB. */
struct written {
    const char *subject;
    const struct source *source; /* NULL if the image has none */
    struct model model;
    bool is_sound;
};

struct verification {
    m2d_program *program;
    void (*on_finding)(const m2d_finding *finding, void *context);
    void *context;
    struct written dwarf, pdb;
    bool has_fault;
};

/* Passes on a finding, whose text is made from the pattern. */
void tell_finding(struct verification *check, m2d_finding finding, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

/* audiences.c: what each kind of profiler will find, once the DWARF and the PDB have been
 * checked. */
void tell_audiences(struct verification *check);

#endif

/* Free Pascal's mangled names: UNIT[$_$SCOPE]_$$_NAME{$TYPE}[$$RESULT]. */
#ifndef DEMANGLE_FPC_H
#define DEMANGLE_FPC_H

#include "base/buffer.h"
#include "base/names.h"

/* A program's routines. They tell which names are overloaded, and where one outer routine's name
 * ends and the next begins, which the mangling leaves open. Zero is the empty set. */
struct fpc_routines {
    ARRAY(struct text) listed;
    struct names all, stems; /* a stem is a name without its types */
    /* For each stem: its one routine, or an empty text if it has several. */
    ARRAY(struct text) routines_of_stems;
};

/* The name must outlast the set. */
static inline bool fpc_routines_add(struct fpc_routines *routines, struct text mangled)
{
    return ARRAY_PUSH(routines->listed, mangled);
}

/* Must come after the last name is added, and before the first is demangled. */
bool fpc_routines_index(struct fpc_routines *routines, unsigned threads);
void fpc_routines_free(struct fpc_routines *routines);

/* The unit of a routine or variable; empty if the name is not mangled. */
struct text fpc_unit(struct text mangled);

/* Appends unit.class.method in lower case, or the name as it is if it is not mangled. */
void fpc_demangle(const struct fpc_routines *routines, struct text mangled, struct buffer *out);

/* The readable form of a name such as $plus or fin$00000022, which DWARF has too. */
void fpc_put_own_name(struct text name, struct buffer *out);

#endif

/* What lies within routines: blocks, inlined calls, parameters and variables, and where those are.
 * Maps have none of it, so it is kept apart from the routines.
 *
 * Scopes are numbered from 1, so that 0 is "none". They form trees, stored so that each scope is
 * followed by all that lie within it. A routine's signature is its root scope's result type and
 * parameters. A routine whose code lies in several pieces is several routines with one root
 * scope. */
#ifndef MODEL_SCOPES_H
#define MODEL_SCOPES_H

#include "base/buffer.h"
#include "base/cursor.h"

/* Registers have their DWARF numbers. */
enum { X86_EAX, X86_ECX, X86_EDX, X86_EBX, X86_ESP, X86_EBP, X86_ESI, X86_EDI, X86_EIP };
enum { X64_RBX = 3, X64_RSI, X64_RDI, X64_RBP, X64_RSP, X64_R12 = 12, X64_RIP = 16 };

enum {
    /* The stack pointer as it was before the call of the routine: DWARF's canonical frame
     * address. */
    REGISTER_CFA = 0xFFFF,
    /* The frame as Borland's compilers count it. code/ turns it into a real register, or drops
     * it. */
    REGISTER_BORLAND_FRAME = 0xFFFE,
    /* The first of Delphi's three registers for arguments; the others follow. code/ finds out which
     * one it is, and for how long. */
    REGISTER_BORLAND_ARGUMENT = 0xFFFA,
};

enum location_kind {
    LOCATION_REGISTER,
    LOCATION_MEMORY,     /* at the register plus `value` */
    LOCATION_CONSTANT,   /* nowhere, for it is `value` */
    LOCATION_EXPRESSION, /* as a DWARF expression says, which lies at `value` in `expressions` */
};

/* Where a variable is from `start` up to `end`. Those are 0 and UINT32_MAX for "throughout". */
struct location {
    uint32_t start, end;
    uint16_t kind, register_number;
    uint32_t expression_size;
    int64_t value;
};

struct span {
    uint32_t start, end;
};

struct span_list {
    struct span *items;
    size_t count, capacity;
};

/* In these structures the name comes last and nothing is padded, so that the rest can be hashed. */

/* A parameter or a variable. Where it has no location, it is optimised out. */
struct local {
    uint32_t scope;
    uint32_t type;
    uint32_t first_location, location_count;
    uint64_t is_parameter;
    struct text name;
};

enum scope_kind { SCOPE_ROUTINE, SCOPE_BLOCK, SCOPE_INLINED };

struct scope {
    enum scope_kind kind;
    uint32_t parent;
    uint32_t first_span, span_count; /* its code. A root has none: it is its routine's */
    uint32_t result_type;
    uint32_t call_file, call_line; /* of an inlined call. The line is 0 if they are not known */
    uint32_t inner_count;          /* of all scopes within it, at any depth */
    uint32_t first_local, local_count;
    struct text name; /* of the routine that was inlined */
};

/* A call whose arguments are known. Each is a location with the register that carries it, and with
 * an expression for its value. */
struct call {
    uint64_t return_rva;
    uint32_t first_argument, argument_count;
    struct text callee;
};

struct scopes {
    struct scope *items;
    size_t count, capacity;
    ARRAY(struct span) spans;
    ARRAY(struct local) locals;
    ARRAY(struct location) locations;
    ARRAY(struct call) calls;
    ARRAY(uint8_t) expressions;
};

/* Filling. A scope is added after its parent's earlier children and all within those. Locals may
 * come in any order. */

/* Returns its number, or 0 when memory runs out. */
uint32_t scopes_add(struct scopes *scopes, struct scope scope);

/* Both add to what was added last: a span to a scope, and a location to a local. */
bool scopes_add_span(struct scopes *scopes, struct span span);
bool scopes_add_location(struct scopes *scopes, struct location location);

bool scopes_add_local(struct scopes *scopes, struct local local);

/* Sets each scope's locals and inner_count. */
bool scopes_settle(struct scopes *scopes);

void scopes_free(struct scopes *scopes);

/* Asking, in forms that FOR_EACH takes. */

struct spans {
    const struct span *items;
    size_t count;
};

struct locals {
    const struct local *items;
    size_t count;
};

struct locations {
    const struct location *items;
    size_t count;
};

static inline struct spans spans_of(const struct scopes *scopes, const struct scope *scope)
{
    return (struct spans){scope->span_count ? scopes->spans.items + scope->first_span : NULL,
                          scope->span_count};
}

static inline struct locals locals_of(const struct scopes *scopes, const struct scope *scope)
{
    return (struct locals){scope->local_count ? scopes->locals.items + scope->first_local : NULL,
                           scope->local_count};
}

static inline struct locations locations_at(const struct scopes *scopes, uint32_t first,
                                            uint32_t count)
{
    return (struct locations){count ? scopes->locations.items + first : NULL, count};
}

static inline struct locations locations_of(const struct scopes *scopes, const struct local *local)
{
    return locations_at(scopes, local->first_location, local->location_count);
}

static inline struct cursor expression_of(const struct scopes *scopes,
                                          const struct location *location)
{
    return cursor_over(location->expression_size ? scopes->expressions.items + location->value
                                                 : NULL,
                       location->expression_size);
}

static inline bool holds_throughout(const struct location *location)
{
    return !location->start && location->end == UINT32_MAX;
}

/* What two spans share. It is empty if its start is not below its end. */
static inline struct span span_overlap(struct span a, struct span b)
{
    return (struct span){MAX(a.start, b.start), MIN(a.end, b.end)};
}

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (const struct scope *child = (parent) + 1; child <= (parent) + (parent)->inner_count;      \
         child += 1 + child->inner_count)

/* The child whose code holds the address, or NULL. */
const struct scope *scope_child_at(const struct scopes *scopes, const struct scope *parent,
                                   uint32_t rva);

#endif

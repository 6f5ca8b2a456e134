/* Types, and the variables of routines. Only TD32 has them. Types and scopes are numbered from 1,
 * so that 0 is "not known" and the other readers need not mind them. */
#ifndef MODEL_SCOPES_H
#define MODEL_SCOPES_H

#include "base/array.h"
#include "base/text.h"

enum type_kind {
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOAT,
    TYPE_BOOLEAN,
    TYPE_CHARACTER,
    TYPE_POINTER, /* to the target, or to anything if there is none */
    TYPE_REFERENCE,
    TYPE_CONSTANT,
    TYPE_VOLATILE,
    TYPE_ALIAS,
    TYPE_RANGE, /* of the target, from low to high */
    TYPE_SET,   /* of the target, which is a range with a bit for each value */
    TYPE_ARRAY, /* of the target, from low to high; of unknown length if high is below low */
    TYPE_ENUMERATION,
    TYPE_RECORD,
    TYPE_CLASS,
    TYPE_UNION,
};

/* A type holds no type by value that holds it in turn. */
struct type {
    enum type_kind kind;
    uint32_t size, target;
    struct text name; /* may be empty */
    int64_t low, high;
    uint32_t first_member, member_count;
};

/* A field, a base class, which has no name, or a value of an enumeration. */
struct member {
    struct text name;
    int64_t value; /* a field's offset */
    uint32_t type;
    uint8_t bit_count, first_bit; /* of a bit field; from the lowest */
};

/* Registers have their DWARF numbers. */
enum { X86_EBP = 5, X64_RBP = 6, X64_RSP = 7, IN_FRAME = 0xFF };

/* Where a variable is from `start` up to `end`. */
struct place {
    uint32_t start, end;
    int32_t offset; /* from the frame register, if it is in the frame */
    uint8_t holder; /* a register, or IN_FRAME */
};

enum local_kind { LOCAL_PARAMETER, LOCAL_VARIABLE, LOCAL_BLOCK_START, LOCAL_BLOCK_END };

/* Blocks nest as their starts and ends do. A variable with no place is optimised out. */
struct local {
    enum local_kind kind;
    struct text name;
    uint32_t type;
    uint32_t start, end; /* of a block */
    uint32_t first_place, place_count;
    bool has_ranges; /* otherwise its one place holds throughout */
};

struct scope {
    uint32_t first_local, local_count;
    uint32_t result_type;
    uint8_t frame_register;
};

struct scopes {
    ARRAY(struct type) types;
    ARRAY(struct member) members;
    ARRAY(struct scope) all;
    ARRAY(struct local) locals;
    ARRAY(struct place) places;
};

static inline const struct type *type_numbered(const struct scopes *scopes, uint32_t number)
{
    return number ? &scopes->types.items[number - 1] : NULL;
}

#endif

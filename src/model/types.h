/* The types of a program. They are numbered from 1, so that 0 is "none, or not known".
 *
 * In a finished model each shape is stored once, no type holds itself by value, every cycle passes
 * through a record, and no chain without a record is longer than MAX_TYPE_DEPTH. */
#ifndef MODEL_TYPES_H
#define MODEL_TYPES_H

#include "base/array.h"
#include "base/text.h"

enum { MAX_TYPE_DEPTH = 200 };

enum type_kind {
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOAT,
    TYPE_BOOLEAN,
    TYPE_CHARACTER,
    TYPE_BYTES,   /* only its size is known */
    TYPE_POINTER, /* to the target, or to anything if there is none */
    TYPE_REFERENCE,
    TYPE_CONSTANT,
    TYPE_VOLATILE,
    TYPE_ALIAS,
    TYPE_RANGE,        /* of the target, from low to high */
    TYPE_SET,          /* of the target, which is a range with a bit for each value */
    TYPE_ARRAY,        /* of the target, from low to high; of unknown length if high is below low */
    TYPE_PROCEDURE,    /* the target is its result, and the members are its parameters */
    TYPE_STRING,       /* a pointer to characters of the target type, which end in a NUL */
    TYPE_SHORT_STRING, /* a length byte, and then characters of the target type */
    TYPE_DYNAMIC_ARRAY, /* a pointer to elements of the target type, with their count before them */
    TYPE_METHOD_POINTER, /* the address of the code, and then that of the object */
    TYPE_ENUMERATION,
    TYPE_RECORD,
    TYPE_CLASS,
    TYPE_UNION,
};

/* In these structures the name comes last and nothing is padded, so that the rest can be hashed. */

struct type {
    enum type_kind kind;
    uint32_t size; /* in bytes. A reader may leave it 0 where it follows from the target */
    uint32_t target;
    uint32_t member_count, first_member;
    uint32_t is_declaration; /* a record whose members are not known here */
    int64_t low, high;
    struct text name; /* may be empty */
};

/* A field, a base class, a parameter, or a value of an enumeration. */
struct member {
    int64_t value; /* a field's offset */
    uint32_t type;
    uint8_t bit_count, first_bit; /* of a bit field; from the lowest */
    uint16_t is_base;
    struct text name; /* may be empty */
};

struct types {
    struct type *items;
    size_t count, capacity;
    ARRAY(struct member) members;
};

struct members {
    const struct member *items;
    size_t count;
};

static inline const struct type *type_numbered(const struct types *types, uint32_t number)
{
    return number ? &types->items[number - 1] : NULL;
}

static inline struct members members_of(const struct types *types, const struct type *type)
{
    return (struct members){type->member_count ? types->members.items + type->first_member : NULL,
                            type->member_count};
}

static inline bool type_is_record(const struct type *type)
{
    return type->kind >= TYPE_RECORD;
}

/* Returns its number, or 0 when memory runs out. */
uint32_t types_add(struct types *types, struct type type);

/* The type behind any aliases, `const` and `volatile`. NULL if there is none. */
const struct type *type_unwrapped(const struct types *types, uint32_t number);

/* Cuts what a finished model may not have, and fills in the sizes that readers left open. */
bool types_settle(struct types *types);

/* Keeps one type of each shape. Sets `numbers`, from malloc, to the new number for each old one:
 * the caller must apply it to every reference, those within the types included. */
bool types_share(struct types *types, uint32_t **numbers);

#endif

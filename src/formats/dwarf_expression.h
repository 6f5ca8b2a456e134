/* Takes DWARF expressions apart. */
#ifndef FORMATS_DWARF_EXPRESSION_H
#define FORMATS_DWARF_EXPRESSION_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "formats/dwarf.h"

/* Operations with several spellings come as one: every constant as OP_CONSTS, every register as
 * OP_REGX or OP_BREGX, and GNU's operations as those that the standard made of them. */
struct operation {
    uint8_t code;
    uint64_t first, second; /* its operands. Those with a sign are extended */
    struct cursor block;    /* for one that holds bytes or another expression */
};

/* False at the end, and at what cannot be read, which leaves `in` short. */
bool take_operation(struct cursor *in, size_t address_size, struct operation *operation);

/* Whether the expression means the same in any other DWARF: it refers to no entry, no table and no
 * frame base, and does not jump. */
bool expression_is_self_contained(struct cursor expression, size_t address_size);

/* Appends "in this register". */
void put_register_operation(struct buffer *out, uint16_t number);

/* Appends what computes a register, or the canonical frame address, plus an offset. */
void put_offset_operations(struct buffer *out, bool is_from_cfa, uint16_t number, int64_t offset);

#endif

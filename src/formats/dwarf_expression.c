#include "formats/dwarf_expression.h"

enum { REGISTERS_IN_OPCODES = 32 };

static uint8_t standard_code(uint8_t code)
{
    static const uint8_t standard[] = {[OP_GNU_PUSH_TLS_ADDRESS] = OP_FORM_TLS_ADDRESS,
                                       [OP_GNU_UNINIT] = OP_NOP,
                                       [OP_GNU_IMPLICIT_POINTER] = OP_IMPLICIT_POINTER,
                                       [OP_GNU_ENTRY_VALUE] = OP_ENTRY_VALUE,
                                       [OP_GNU_CONST_TYPE] = OP_CONST_TYPE,
                                       [OP_GNU_REGVAL_TYPE] = OP_REGVAL_TYPE,
                                       [OP_GNU_DEREF_TYPE] = OP_DEREF_TYPE,
                                       [OP_GNU_CONVERT] = OP_CONVERT,
                                       [OP_GNU_REINTERPRET] = OP_REINTERPRET};
    return code < COUNT_OF(standard) && standard[code] ? standard[code] : code;
}

/* Operations whose code holds an operand, or the size of one. */
static bool take_compact(struct cursor *in, struct operation *operation)
{
    unsigned code = operation->code;
    if (code >= OP_CONST1U && code <= OP_CONST8S) {
        size_t size = (size_t)1 << (code - OP_CONST1U) / 2;
        uint64_t value = take(in, size);
        bool is_signed = (code - OP_CONST1U) % 2;
        *operation = (struct operation){
            .code = OP_CONSTS,
            .first = is_signed ? (uint64_t)sign_extended(value, 8 * size) : value};
    } else if (code - OP_LIT0 < REGISTERS_IN_OPCODES) {
        *operation = (struct operation){.code = OP_CONSTS, .first = code - OP_LIT0};
    } else if (code - OP_REG0 < REGISTERS_IN_OPCODES) {
        *operation = (struct operation){.code = OP_REGX, .first = code - OP_REG0};
    } else if (code - OP_BREG0 < REGISTERS_IN_OPCODES) {
        *operation = (struct operation){
            .code = OP_BREGX, .first = code - OP_BREG0, .second = (uint64_t)take_sleb(in)};
    } else if (code == OP_CONSTU) {
        *operation = (struct operation){.code = OP_CONSTS, .first = take_uleb(in)};
    } else {
        return false;
    }
    return true;
}

/* A letter for each operand: its size in bytes; `a` for an address; `u` and `s` for LEB128 without
 * and with a sign; `b` and `B` for a block whose size is a byte or a LEB128. NULL if it is
 * unknown. */
static const char *operands_of(uint8_t code)
{
    static const char *const operands[] = {[OP_ADDR] = "a",
                                           [OP_DEREF] = "",
                                           [OP_CONSTS] = "s",
                                           [OP_PICK] = "1",
                                           [OP_PLUS_UCONST] = "u",
                                           [OP_BRA] = "2",
                                           [OP_SKIP] = "2",
                                           [OP_REGX] = "u",
                                           [OP_FBREG] = "s",
                                           [OP_BREGX] = "us",
                                           [OP_PIECE] = "u",
                                           [OP_DEREF_SIZE] = "1",
                                           [OP_XDEREF_SIZE] = "1",
                                           [OP_NOP] = "",
                                           [OP_PUSH_OBJECT_ADDRESS] = "",
                                           [OP_FORM_TLS_ADDRESS] = "",
                                           [OP_CALL_FRAME_CFA] = "",
                                           [OP_BIT_PIECE] = "uu",
                                           [OP_IMPLICIT_VALUE] = "B",
                                           [OP_STACK_VALUE] = "",
                                           [OP_IMPLICIT_POINTER] = "4s",
                                           [OP_ADDRX] = "u",
                                           [OP_CONSTX] = "u",
                                           [OP_ENTRY_VALUE] = "B",
                                           [OP_CONST_TYPE] = "ub",
                                           [OP_REGVAL_TYPE] = "uu",
                                           [OP_DEREF_TYPE] = "1u",
                                           [OP_CONVERT] = "u",
                                           [OP_REINTERPRET] = "u",
                                           [OP_GNU_PARAMETER_REF] = "4"};
    if (code < COUNT_OF(operands) && operands[code])
        return operands[code];
    return code >= OP_DUP && code <= OP_NE ? "" : NULL;
}

bool take_operation(struct cursor *in, size_t address_size, struct operation *operation)
{
    if (!in->size)
        return false;
    *operation = (struct operation){.code = standard_code(take8(in))};
    if (take_compact(in, operation))
        return !in->is_short;
    const char *kinds = operands_of(operation->code);
    if (!kinds)
        skip(in, UINT64_MAX);
    for (uint64_t *operand = &operation->first; kinds && *kinds;
         kinds++, operand = &operation->second) {
        if (*kinds == 'b' || *kinds == 'B')
            operation->block = take_bytes(in, *kinds == 'b' ? take8(in) : take_uleb(in));
        else if (*kinds == 'u' || *kinds == 's')
            *operand = *kinds == 'u' ? take_uleb(in) : (uint64_t)take_sleb(in);
        else
            *operand = take(in, *kinds == 'a' ? address_size : (size_t)(*kinds - '0'));
    }
    return !in->is_short;
}

bool expression_is_self_contained(struct cursor expression, size_t address_size)
{
    for (struct operation operation; take_operation(&expression, address_size, &operation);)
        if (operation.code >= OP_IMPLICIT_POINTER || operation.code == OP_FBREG ||
            operation.code == OP_BRA || operation.code == OP_SKIP)
            return false;
    return !expression.is_short;
}

void put_register_operation(struct buffer *out, uint16_t number)
{
    put_number(out, number < REGISTERS_IN_OPCODES ? OP_REG0 + number : OP_REGX, 1);
    if (number >= REGISTERS_IN_OPCODES)
        put_uleb(out, number);
}

void put_offset_operations(struct buffer *out, bool is_from_cfa, uint16_t number, int64_t offset)
{
    if (is_from_cfa) {
        put_number(out, OP_CALL_FRAME_CFA, 1);
        put_number(out, OP_CONSTS, 1);
    } else if (number < REGISTERS_IN_OPCODES) {
        put_number(out, OP_BREG0 + number, 1);
    } else {
        put_number(out, OP_BREGX, 1);
        put_uleb(out, number);
    }
    put_sleb(out, offset);
    if (is_from_cfa)
        put_number(out, OP_PLUS, 1);
}

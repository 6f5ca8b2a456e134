/* Wine takes a sequence that starts with a 0 byte for the end of a line program, and Free Pascal
 * starts each with one: that of its address. The operation after it can as well come first. */
#include "formats/dwarf.h"
#include "write/dwarf/dwarf.h"

static bool sets_only_state(uint8_t opcode)
{
    return opcode == LNS_ADVANCE_LINE || opcode == LNS_SET_FILE || opcode == LNS_SET_COLUMN;
}

/* `operand_counts` has one for each standard opcode from 1 on. True at the end of a sequence. */
static bool skip_operation(struct cursor *in, struct cursor operand_counts)
{
    uint8_t opcode = take8(in);
    if (!opcode) {
        struct cursor extended = take_bytes(in, take_uleb(in));
        return take8(&extended) == LNE_END_SEQUENCE;
    }
    if (opcode == LNS_FIXED_ADVANCE_PC)
        skip(in, 2); /* its operand */
    else if (opcode <= operand_counts.size)
        for (uint8_t left = operand_counts.at[opcode - 1]; left; left--)
            take_uleb(in);
    return false;
}

/* `bytes` is where the cursor's memory starts, and may be written. */
static void mend_program(uint8_t *bytes, struct cursor in)
{
    enum { LONGEST_SETTER = 16, FIELDS_BEFORE_OPCODES = 4 };
    uint16_t version = take16(&in);
    struct cursor header = take_bytes(&in, take32(&in));
    skip(&header, FIELDS_BEFORE_OPCODES);
    struct cursor operand_counts = take_bytes(&header, take8(&header) - 1U);
    for (bool is_at_start = true; version <= 3 && in.size && !header.is_short;) {
        uint8_t *first = bytes + (in.at - bytes), setter[LONGEST_SETTER];
        bool starts_with_zero = is_at_start && !*first;
        is_at_start = skip_operation(&in, operand_counts);
        if (!starts_with_zero || is_at_start || !in.size || !sets_only_state(*in.at))
            continue;
        const uint8_t *second = in.at;
        skip_operation(&in, operand_counts);
        size_t size = (size_t)(in.at - second);
        if (size <= sizeof setter && !in.is_short) {
            memcpy(setter, second, size);
            memmove(first + size, first, (size_t)(second - first));
            memcpy(first, setter, size);
        }
    }
}

void dwarf_put_kept_lines(const struct view *kept, struct buffer *out)
{
    uint8_t *bytes = view_load(kept, 0, kept->size, NULL);
    out->has_failed |= !bytes;
    if (!bytes)
        return;
    for (struct cursor all = cursor_over(bytes, (size_t)kept->size); all.size;)
        mend_program(bytes, take_bytes(&all, take32(&all)));
    put_bytes(out, bytes, (size_t)kept->size);
    free(bytes);
}

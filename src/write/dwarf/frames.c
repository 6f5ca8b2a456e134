#include "write/dwarf/frames.h"

#include "formats/dwarf.h"

enum {
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_DEF_CFA = 0x0C,
    CFA_DEF_CFA_OFFSET = 0x0E,
    CFA_DEF_CFA_EXPRESSION = 0x0F,
    CFA_DEF_CFA_SF = 0x12,
    CFA_ADVANCE_LOC = 0x40, /* these two have their operand in the low six bits */
    CFA_OFFSET = 0x80,
};

/* How .eh_frame writes pointers: four bytes, signed or not, and what they count from. */
enum { EH_UDATA4 = 0x03, EH_SDATA4 = 0x0B, EH_PC_RELATIVE = 0x10, EH_DATA_RELATIVE = 0x30 };

enum { LONGEST_ROW = 96, KEPT_CHANGE_BITS = 12 };

/* The instructions that lead from one rule to another. A program has few such steps, many times
 * each. */
struct change {
    uint32_t from, to; /* 1 + a rule's number; 0 is the rule on entry */
    uint8_t size, bytes[23];
};

struct frame_writer {
    const struct layout *layout;
    const struct frames *frames;
    const struct kept_registers *kept;
    enum frame_section section;
    uint64_t place; /* of the common entry, as put_call_frames has it */
    uint64_t start; /* the position of that entry */
    struct frame_rule on_entry;
    struct change *changes; /* the latest of those with each hash */
};

/* Pads an entry to a multiple of the address size, and fills in the length that it starts with. */
static uint8_t *end_entry(const struct frame_writer *writer, uint8_t *start, uint8_t *end)
{
    store(end, 0, 8);
    end += (size_t)(start - end) & (address_size(writer->layout) - 1);
    store(start, (uint64_t)(end - start) - 4, 4);
    return end;
}

/* Offsets count bytes, since a routine need not keep its stack aligned. */
static void put_common_entry(const struct frame_writer *writer, struct buffer *out)
{
    enum { VERSION = 1 };
    bool is_eh = writer->section == EH_FRAME;
    uint8_t return_column = writer->layout->is64 ? X64_RIP : X86_EIP;
    size_t length = begin_length(out, 4);
    put_number(out, is_eh ? 0 : UINT32_MAX, 4); /* what marks a common entry */
    put_number(out, VERSION, 1);
    put_string(out, text_of(is_eh ? "zR" : ""));
    put_uleb(out, 1);  /* the factor of advances */
    put_sleb(out, -1); /* the factor of offsets */
    put_number(out, return_column, 1);
    if (is_eh)
        put_bytes(out, (const uint8_t[]){1, EH_PC_RELATIVE | EH_SDATA4}, 2);
    uint8_t word = (uint8_t)writer->on_entry.offset;
    put_bytes(out,
              (const uint8_t[]){CFA_DEF_CFA, writer->on_entry.base_register, word,
                                (uint8_t)(CFA_OFFSET | return_column), word},
              5);
    if (buffer_room(out, 8) && !out->has_failed)
        buffer_advance(out, end_entry(writer, out->items + length, out->items + out->count));
}

static uint8_t *store_advance(uint8_t *at, uint32_t bytes)
{
    *at = (uint8_t)(CFA_ADVANCE_LOC | bytes);
    if (bytes < CFA_ADVANCE_LOC)
        return at + (bytes != 0);
    if (bytes <= UINT8_MAX)
        return store(store(at, CFA_ADVANCE_LOC1, 1), bytes, 1);
    return bytes <= UINT16_MAX ? store(store(at, CFA_ADVANCE_LOC2, 1), bytes, 2)
                               : store(store(at, CFA_ADVANCE_LOC4, 1), bytes, 4);
}

/* base + offset + ((flag & 0xFF) != 0) * flagged_bytes */
static uint8_t *store_flagged_base(uint8_t *at, const struct frame_rule *rule)
{
    const uint8_t addition[] = {(uint8_t)(OP_BREG0 + rule->flag_register),
                                0,
                                OP_CONST1U,
                                UINT8_MAX,
                                OP_AND,
                                OP_LIT0,
                                OP_NE,
                                OP_CONST1U,
                                rule->flagged_bytes,
                                OP_MUL,
                                OP_PLUS};
    uint8_t *size = store(at, CFA_DEF_CFA_EXPRESSION, 1);
    at = store_sleb(store(size + 1, OP_BREG0 + rule->base_register, 1), rule->offset);
    at = store_bytes(at, addition, sizeof addition);
    *size = (uint8_t)(at - size - 1);
    return at;
}

static uint8_t *store_base(uint8_t *at, const struct frame_rule *old, const struct frame_rule *rule)
{
    bool has_same_register = !old->flagged_bytes && rule->base_register == old->base_register;
    if (rule->flagged_bytes)
        return store_flagged_base(at, rule);
    if (has_same_register && rule->offset == old->offset)
        return at;
    if (rule->offset < 0)
        return store_sleb(store(store(at, CFA_DEF_CFA_SF, 1), rule->base_register, 1),
                          -rule->offset);
    at = has_same_register ? store(at, CFA_DEF_CFA_OFFSET, 1)
                           : store(store(at, CFA_DEF_CFA, 1), rule->base_register, 1);
    return store_uleb(at, (uint32_t)rule->offset);
}

static uint8_t *store_change(uint8_t *at, const struct kept_registers *kept,
                             const struct frame_rule *old, const struct frame_rule *rule)
{
    at = store_base(at, old, rule);
    if (rule->return_shift != old->return_shift)
        at = store_uleb(store(at, CFA_OFFSET | X86_EIP, 1), 4 + (uint32_t)rule->return_shift);
    for (size_t i = 0; i < kept->count; i++) {
        if (rule->saved[i] == old->saved[i] && !((rule->lost ^ old->lost) >> i & 1))
            continue;
        if (rule->saved[i])
            at = store_uleb(store(at, CFA_OFFSET | kept->items[i], 1), (uint32_t)rule->saved[i]);
        else
            at = store(store(at, rule->lost >> i & 1 ? CFA_UNDEFINED : CFA_SAME_VALUE, 1),
                       kept->items[i], 1);
    }
    return at;
}

static uint8_t *store_known_change(uint8_t *at, const struct frame_writer *writer, uint32_t from,
                                   uint32_t to)
{
    struct change *change =
        &writer->changes[(from * 0x9E3779B1U + to) * 0x85EBCA6BU >> (32 - KEPT_CHANGE_BITS)];
    if (change->from == from && change->to == to) {
        memcpy(at, change->bytes, sizeof change->bytes);
        return at + change->size;
    }
    struct frame_rule old = from ? frame_rule_numbered(writer->frames, from - 1) : writer->on_entry,
                      rule = frame_rule_numbered(writer->frames, to - 1);
    uint8_t *end = store_change(at, writer->kept, &old, &rule);
    if ((size_t)(end - at) <= sizeof change->bytes) {
        *change = (struct change){.from = from, .to = to, .size = (uint8_t)(end - at)};
        memcpy(change->bytes, at, change->size);
    }
    return end;
}

static void put_stretch(const struct frame_writer *writer, const struct stretch *stretch,
                        struct frame_rows rows, struct buffer *out)
{
    uint64_t address = writer->layout->base + stretch->start,
             offset = buffer_position(out) - writer->start;
    size_t width = address_size(writer->layout);
    uint8_t *start = buffer_room(out, (rows.count + 1) * LONGEST_ROW), *at = start;
    if (!start)
        return;
    at += 4; /* the length */
    if (writer->section == EH_FRAME) {
        at = store(at, offset + 4, 4);
        at = store(at, address - (writer->place + offset + 8), 4);
        at = store_uleb(store(at, stretch->end - stretch->start, 4), 0); /* no further data */
    } else {
        at = store(at, writer->place, 4);
        store(at, address, 8);
        store(at + width, stretch->end - stretch->start, 8);
        at += 2 * width;
    }
    uint32_t from = 0, advance = 0;
    FOR_EACH (const struct frame_row, row, rows) {
        if (row->rule + 1U != from) {
            at = store_known_change(store_advance(at, advance), writer, from, row->rule + 1U);
            advance = 0;
        }
        from = row->rule + 1U;
        advance += row->size;
    }
    buffer_advance(out, end_entry(writer, start, at));
    buffer_drain(out);
}

void put_call_frames(const struct layout *layout, const struct frames *frames,
                     enum frame_section section, uint64_t place, const struct span_list *framed,
                     struct buffer *out)
{
    if (!frames->count)
        return;
    struct frame_writer writer = {layout,
                                  frames,
                                  kept_registers(layout),
                                  section,
                                  place,
                                  buffer_position(out),
                                  {.offset = (int32_t)address_size(layout),
                                   .base_register = layout->is64 ? X64_RSP : X86_ESP},
                                  array_zeroed(1 << KEPT_CHANGE_BITS, sizeof(struct change))};
    if (!writer.changes) {
        out->has_failed = true;
        return;
    }
    put_common_entry(&writer, out);
    FOR_EACH (const struct frame_block, block, *frames) {
        FOR_EACH (const struct stretch, stretch, block->stretches) {
            uint32_t index = framed ? ARRAY_FIND(*framed, stretch->start) : NONE;
            if (index == NONE || stretch->start >= framed->items[index].end)
                put_stretch(&writer, stretch, rows_of(block, stretch), out);
        }
    }
    free(writer.changes);
    if (section == EH_FRAME)
        put_number(out, 0, 4); /* an empty entry ends it */
}

void put_eh_frame_header(struct cursor eh_frame, uint64_t eh_frame_address, uint64_t address,
                         struct buffer *out)
{
    enum { VERSION = 1, CODE_POINTER_AT = 8 };
    const uint8_t *first = eh_frame.at;
    put_bytes(out,
              (const uint8_t[]){VERSION, EH_PC_RELATIVE | EH_SDATA4, EH_UDATA4,
                                EH_DATA_RELATIVE | EH_SDATA4},
              4);
    put_number(out, eh_frame_address - (address + 4), 4);
    size_t count_at = begin_length(out, 4), count = 0;
    skip(&eh_frame, take32(&eh_frame)); /* the common entry */
    for (; eh_frame.size > CODE_POINTER_AT; count++) {
        uint64_t entry = eh_frame_address + (uint64_t)(eh_frame.at - first) - address;
        put_number(out, entry + CODE_POINTER_AT + load32(eh_frame.at + CODE_POINTER_AT), 4);
        put_number(out, entry, 4);
        skip(&eh_frame, take32(&eh_frame));
    }
    buffer_patch(out, count_at, count, 4);
}

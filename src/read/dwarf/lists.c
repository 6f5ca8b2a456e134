#include "read/dwarf/lists.h"

struct list {
    struct dwarf_decoder *decoder;
    const struct dwarf_unit_header *unit;
    bool has_expressions;
    uint64_t base;
};

enum step { STEP_END, STEP_BASE, STEP_RANGE };

/* Up to DWARF 4: pairs of addresses. */
static enum step take_pair(struct list *list, struct cursor *in, struct address_range *range)
{
    size_t size = list->unit->address_size;
    uint64_t start = take(in, size), end = take(in, size);
    if (!start && !end)
        return STEP_END;
    if (start == UINT64_MAX >> (64 - 8 * size)) {
        list->base = end;
        return STEP_BASE;
    }
    *range = (struct address_range){.start = list->base + start, .end = list->base + end};
    return STEP_RANGE;
}

static uint64_t take_indexed_address(const struct list *list, struct cursor *in)
{
    return read_table_row(list->decoder, DEBUG_ADDR, list->unit->addr_base, take_uleb(in),
                          list->unit->address_size);
}

/* DWARF 5: a kind, and then its operands. */
static enum step take_kind(struct list *list, struct cursor *in, struct address_range *range)
{
    size_t size = list->unit->address_size;
    unsigned kind = take8(in);
    *range = (struct address_range){.end = UINT64_MAX};
    if (list->has_expressions && kind == LLE_DEFAULT_LOCATION)
        return STEP_RANGE;
    kind -= list->has_expressions && kind > LLE_DEFAULT_LOCATION;
    switch (kind) {
    case RLE_BASE_ADDRESSX:
    case RLE_BASE_ADDRESS:
        list->base = kind == RLE_BASE_ADDRESS ? take(in, size) : take_indexed_address(list, in);
        return STEP_BASE;
    case RLE_STARTX_ENDX:
    case RLE_STARTX_LENGTH:
        range->start = take_indexed_address(list, in);
        range->end =
            kind == RLE_STARTX_ENDX ? take_indexed_address(list, in) : range->start + take_uleb(in);
        return STEP_RANGE;
    case RLE_OFFSET_PAIR:
        range->start = list->base + take_uleb(in);
        range->end = list->base + take_uleb(in);
        return STEP_RANGE;
    case RLE_START_END:
    case RLE_START_LENGTH:
        range->start = take(in, size);
        range->end = kind == RLE_START_END ? take(in, size) : range->start + take_uleb(in);
        return STEP_RANGE;
    default:
        skip(in, kind == RLE_END_OF_LIST ? 0 : UINT64_MAX);
        return STEP_END;
    }
}

static void read_list(struct list list, enum dwarf_section_id section, uint64_t offset,
                      struct address_ranges *ranges)
{
    enum { LONGEST_HEAD = 32, COST_OF_A_RANGE = 16 };
    struct dwarf_decoder *decoder = list.decoder;
    for (enum step step = STEP_BASE; step != STEP_END && decoder_spend(decoder, COST_OF_A_RANGE);) {
        struct address_range range;
        struct cursor in = decoder_bytes(decoder, section, offset, LONGEST_HEAD);
        const uint8_t *start = in.at;
        step = (list.unit->version >= 5 ? take_kind : take_pair)(&list, &in, &range);
        uint64_t size = step != STEP_RANGE || !list.has_expressions ? 0
                        : list.unit->version >= 5                   ? take_uleb(&in)
                                                                    : take16(&in);
        offset += (uint64_t)(in.at - start);
        range.expression = decoder_bytes(decoder, section, offset, size);
        if (in.is_short || range.expression.size < size)
            decoder_damaged(decoder, section, offset,
                            "a list is cut short, or has an unknown kind of entry");
        else if (step == STEP_RANGE && range.start < range.end)
            decoder_note(decoder, ARRAY_PUSH(*ranges, range));
        offset += size;
    }
}

static void read_list_of(struct dwarf_decoder *decoder, const struct attribute_value *value,
                         bool has_expressions, struct address_ranges *ranges)
{
    const struct dwarf_unit_header *unit = value->unit;
    enum dwarf_section_id section = unit->version >= 5
                                        ? (has_expressions ? DEBUG_LOCLISTS : DEBUG_RNGLISTS)
                                        : (has_expressions ? DEBUG_LOC : DEBUG_RANGES);
    uint64_t offset = value_number(value),
             table = has_expressions ? unit->loclists_base : unit->rnglists_base;
    if (value->form == FORM_LOCLISTX || value->form == FORM_RNGLISTX)
        offset = table + read_table_row(decoder, section, table, offset, unit->offset_size);
    read_list((struct list){decoder, unit, has_expressions, unit->base_address}, section, offset,
              ranges);
}

void read_code_ranges(struct dwarf_decoder *decoder, const struct dwarf_entry *entry,
                      struct address_ranges *ranges)
{
    const struct attribute_value *high = value_of(entry, SLOT_HIGH_PC);
    ranges->count = 0;
    if (high && entry_has(entry, SLOT_LOW_PC)) {
        struct address_range range = {.start =
                                          value_address(decoder, value_of(entry, SLOT_LOW_PC))};
        range.end =
            value_is_constant(high) ? range.start + high->number : value_address(decoder, high);
        decoder_note(decoder, range.start >= range.end || ARRAY_PUSH(*ranges, range));
    } else if (entry_has(entry, SLOT_RANGES)) {
        read_list_of(decoder, value_of(entry, SLOT_RANGES), false, ranges);
    }
}

void read_location_ranges(struct dwarf_decoder *decoder, const struct attribute_value *value,
                          struct address_ranges *ranges)
{
    ranges->count = 0;
    if (value_is_block(value))
        decoder_note(decoder, ARRAY_PUSH(*ranges, (struct address_range){0, UINT64_MAX,
                                                                         value_block(value)}));
    else if (value)
        read_list_of(decoder, value, true, ranges);
}

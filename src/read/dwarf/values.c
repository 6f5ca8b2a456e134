/* The values of attributes, in all of their forms. */
#include "read/dwarf/entries.h"

static bool take_block(struct cursor *in, uint64_t size, struct attribute_value *value)
{
    struct cursor block = take_bytes(in, size);
    value->bytes = block.at;
    value->number = block.size;
    return !in->is_short;
}

/* 0 for a form that is no number of a fixed size. */
static size_t fixed_size(const struct dwarf_unit_header *unit, uint32_t form)
{
    static const uint8_t sizes[] = {
        [FORM_DATA1] = 1,  [FORM_FLAG] = 1,     [FORM_REF1] = 1,     [FORM_STRX1] = 1,
        [FORM_ADDRX1] = 1, [FORM_DATA2] = 2,    [FORM_REF2] = 2,     [FORM_STRX2] = 2,
        [FORM_ADDRX2] = 2, [FORM_STRX3] = 3,    [FORM_ADDRX3] = 3,   [FORM_DATA4] = 4,
        [FORM_REF4] = 4,   [FORM_REF_SUP4] = 4, [FORM_STRX4] = 4,    [FORM_ADDRX4] = 4,
        [FORM_DATA8] = 8,  [FORM_REF8] = 8,     [FORM_REF_SIG8] = 8, [FORM_REF_SUP8] = 8};
    if (form < COUNT_OF(sizes) && sizes[form])
        return sizes[form];
    if (form == FORM_ADDR || (form == FORM_REF_ADDR && unit->version == 2))
        return unit->address_size;
    bool is_offset = form == FORM_STRP || form == FORM_LINE_STRP || form == FORM_STRP_SUP ||
                     form == FORM_SEC_OFFSET || form == FORM_REF_ADDR;
    return is_offset ? unit->offset_size : 0;
}

bool take_value(const struct dwarf_unit_header *unit, struct cursor *in, uint32_t form,
                struct attribute_value *value)
{
    if (form == FORM_INDIRECT)
        form = (uint32_t)take_uleb(in);
    *value = (struct attribute_value){.unit = unit, .form = form};
    switch (form) {
    case FORM_STRING: {
        struct text text = take_string(in);
        value->bytes = (const uint8_t *)text.at;
        value->number = text.size;
        break;
    }
    case FORM_BLOCK1:
        return take_block(in, take8(in), value);
    case FORM_BLOCK2:
        return take_block(in, take16(in), value);
    case FORM_BLOCK4:
        return take_block(in, take32(in), value);
    case FORM_BLOCK:
    case FORM_EXPRLOC:
        return take_block(in, take_uleb(in), value);
    case FORM_DATA16:
        return take_block(in, 16, value);
    case FORM_SDATA:
        value->number = (uint64_t)take_sleb(in);
        break;
    case FORM_UDATA:
    case FORM_REF_UDATA:
    case FORM_STRX:
    case FORM_ADDRX:
    case FORM_LOCLISTX:
    case FORM_RNGLISTX:
        value->number = take_uleb(in);
        break;
    case FORM_FLAG_PRESENT:
    case FORM_IMPLICIT_CONST:
        value->number = true;
        break;
    default: {
        size_t size = fixed_size(unit, form);
        value->number = take(in, size);
        return size && !in->is_short;
    }
    }
    return !in->is_short;
}

bool value_is_constant(const struct attribute_value *value)
{
    return value &&
           (value->form == FORM_DATA1 || value->form == FORM_DATA2 || value->form == FORM_DATA4 ||
            value->form == FORM_DATA8 || value->form == FORM_SDATA || value->form == FORM_UDATA ||
            value->form == FORM_IMPLICIT_CONST);
}

bool value_is_block(const struct attribute_value *value)
{
    return value && value->bytes && value->form != FORM_STRING;
}

uint64_t value_number(const struct attribute_value *value)
{
    return value && !value->bytes ? value->number : 0;
}

uint32_t value_reference(const struct attribute_value *value)
{
    if (!value || value->form < FORM_REF_ADDR || value->form > FORM_REF_UDATA)
        return 0;
    uint64_t offset = value->number + (value->form == FORM_REF_ADDR ? 0 : value->unit->offset);
    return offset <= UINT32_MAX ? (uint32_t)offset : 0;
}

struct cursor value_block(const struct attribute_value *value)
{
    return value_is_block(value) ? cursor_over(value->bytes, (size_t)value->number)
                                 : cursor_over(NULL, 0);
}

uint64_t read_table_row(struct dwarf_decoder *decoder, enum dwarf_section_id section, uint64_t base,
                        uint64_t index, size_t size)
{
    struct cursor in = decoder_bytes(decoder, section, base + index * size, size);
    uint64_t row = take(&in, size);
    if (in.is_short)
        decoder_damaged(decoder, section, base, "an index lies outside its table");
    return row;
}

/* Its length is not known beforehand, so this asks for ever more bytes. */
static struct text string_at(struct dwarf_decoder *decoder, enum dwarf_section_id section,
                             uint64_t offset)
{
    for (uint64_t size = 256;; size *= 16) {
        struct cursor in = decoder_bytes(decoder, section, offset, size);
        if (!in.size)
            decoder_damaged(decoder, section, offset, "a string lies outside its section");
        struct text text = take_string(&in);
        if (text.size < size)
            return decoder_spend(decoder, text.size / 16) ? text : text_of("");
    }
}

struct text value_string(struct dwarf_decoder *decoder, const struct attribute_value *value)
{
    uint32_t form = value ? value->form : 0;
    if (form == FORM_STRING)
        return cursor_text(cursor_over(value->bytes, (size_t)value->number));
    if (form == FORM_STRP || form == FORM_LINE_STRP)
        return string_at(decoder, form == FORM_STRP ? DEBUG_STR : DEBUG_LINE_STR, value->number);
    if (form == FORM_STRX || (form >= FORM_STRX1 && form <= FORM_STRX4))
        return string_at(decoder, DEBUG_STR,
                         read_table_row(decoder, DEBUG_STR_OFFSETS, value->unit->str_offsets_base,
                                        value->number, value->unit->offset_size));
    return text_of("");
}

uint64_t value_address(struct dwarf_decoder *decoder, const struct attribute_value *value)
{
    uint32_t form = value ? value->form : 0;
    if (form == FORM_ADDRX || (form >= FORM_ADDRX1 && form <= FORM_ADDRX4))
        return read_table_row(decoder, DEBUG_ADDR, value->unit->addr_base, value->number,
                              value->unit->address_size);
    return form == FORM_ADDR ? value->number : 0;
}

#include "read/dwarf/entries.h"

struct attribute_form {
    uint32_t slot, form;
    int64_t implicit_value;
};

struct abbreviation {
    uint32_t code, tag;
    uint32_t first_form, form_count;
    bool has_children;
};

struct abbreviation_table {
    uint32_t first, count;
};

void decoder_start(struct dwarf_decoder *decoder, struct dwarf_file *file, m2d_report *report)
{
    enum { BUDGET_FACTOR = 64, LEAST_BUDGET = 1 << 20 };
    *decoder = (struct dwarf_decoder){
        .file = file, .report = report, .budget = LEAST_BUDGET + BUDGET_FACTOR * file->total_size};
}

bool decoder_end(struct dwarf_decoder *decoder)
{
    FOR_EACH (owned_unit_header, unit, decoder->units)
        free(*unit);
    free(decoder->units.items);
    free(decoder->tables.items);
    free(decoder->abbreviations.items);
    free(decoder->forms.items);
    free(decoder->unit_numbers.slots);
    free(decoder->table_numbers.slots);
    return !decoder->has_failed;
}

bool decoder_damaged(struct dwarf_decoder *decoder, enum dwarf_section_id section, uint64_t offset,
                     const char *fault)
{
    if (!decoder->has_failed)
        dwarf_file_damaged(decoder->file, section, offset, fault, decoder->report);
    return decoder_note(decoder, false);
}

bool decoder_spend(struct dwarf_decoder *decoder, uint64_t work)
{
    if (work > decoder->budget)
        return decoder_damaged(decoder, DEBUG_INFO, 0,
                               "its offsets lead to the same bytes again and again");
    decoder->budget -= work;
    return !decoder->has_failed;
}

struct cursor decoder_bytes(struct dwarf_decoder *decoder, enum dwarf_section_id section,
                            uint64_t offset, uint64_t size)
{
    struct cursor bytes = cursor_at(cursor_over(NULL, 0), 1);
    if (!decoder->has_failed)
        decoder_note(decoder, dwarf_file_bytes(decoder->file, section, offset, size, &bytes,
                                               decoder->report));
    return bytes;
}

static enum slot slot_of(uint64_t attribute)
{
    static const struct {
        uint16_t attribute;
        uint8_t slot;
    } slots[] = {
        {AT_NAME, SLOT_NAME},
        {AT_TYPE, SLOT_TYPE},
        {AT_LOW_PC, SLOT_LOW_PC},
        {AT_CALL_RETURN_PC, SLOT_LOW_PC},
        {AT_HIGH_PC, SLOT_HIGH_PC},
        {AT_RANGES, SLOT_RANGES},
        {AT_ABSTRACT_ORIGIN, SLOT_ORIGIN},
        {AT_SPECIFICATION, SLOT_ORIGIN},
        {AT_CALL_ORIGIN, SLOT_ORIGIN},
        {AT_LOCATION, SLOT_LOCATION},
        {AT_FRAME_BASE, SLOT_FRAME_BASE},
        {AT_CONST_VALUE, SLOT_CONST_VALUE},
        {AT_CALL_FILE, SLOT_CALL_FILE},
        {AT_CALL_LINE, SLOT_CALL_LINE},
        {AT_CALL_VALUE, SLOT_CALL_VALUE},
        {AT_GNU_CALL_SITE_VALUE, SLOT_CALL_VALUE},
        {AT_BYTE_SIZE, SLOT_BYTE_SIZE},
        {AT_ENCODING, SLOT_ENCODING},
        {AT_DECLARATION, SLOT_DECLARATION},
        {AT_DATA_MEMBER_LOCATION, SLOT_MEMBER_LOCATION},
        {AT_BIT_SIZE, SLOT_BIT_SIZE},
        {AT_BIT_OFFSET, SLOT_BIT_OFFSET},
        {AT_DATA_BIT_OFFSET, SLOT_DATA_BIT_OFFSET},
        {AT_DATA_LOCATION, SLOT_DATA_LOCATION},
        {AT_LOWER_BOUND, SLOT_LOWER_BOUND},
        {AT_UPPER_BOUND, SLOT_UPPER_BOUND},
        {AT_COUNT, SLOT_ELEMENT_COUNT},
        {AT_STMT_LIST, SLOT_STMT_LIST},
        {AT_COMP_DIR, SLOT_COMP_DIR},
        {AT_PRODUCER, SLOT_PRODUCER},
        {AT_LANGUAGE, SLOT_LANGUAGE},
        {AT_STR_OFFSETS_BASE, SLOT_STR_OFFSETS_BASE},
        {AT_ADDR_BASE, SLOT_ADDR_BASE},
        {AT_RNGLISTS_BASE, SLOT_RNGLISTS_BASE},
        {AT_LOCLISTS_BASE, SLOT_LOCLISTS_BASE},
    };
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (slots[i].attribute == attribute)
            return slots[i].slot;
    return SLOT_IGNORED;
}

/* False at the end of the table. */
static bool read_abbreviation(struct dwarf_decoder *decoder, uint64_t *offset)
{
    enum { LONGEST = 4096 };
    struct cursor in = decoder_bytes(decoder, DEBUG_ABBREV, *offset, LONGEST);
    const uint8_t *start = in.at;
    struct abbreviation abbreviation = {.code = (uint32_t)take_uleb(&in),
                                        .first_form = (uint32_t)decoder->forms.count};
    if (!abbreviation.code)
        return false;
    abbreviation.tag = (uint32_t)take_uleb(&in);
    abbreviation.has_children = take8(&in);
    for (;; abbreviation.form_count++) {
        uint64_t attribute = take_uleb(&in), form = take_uleb(&in);
        if (!attribute && !form)
            break;
        struct attribute_form pair = {slot_of(attribute), (uint32_t)form,
                                      form == FORM_IMPLICIT_CONST ? take_sleb(&in) : 0};
        if (!decoder_note(decoder, ARRAY_PUSH(decoder->forms, pair)))
            return false;
    }
    if (in.is_short)
        return decoder_damaged(decoder, DEBUG_ABBREV, *offset, "an abbreviation has no end");
    *offset += (uint64_t)(in.at - start);
    /* It takes more memory than its bytes do, so it costs more. */
    return decoder_spend(decoder, 16 * (uint64_t)(in.at - start)) &&
           decoder_note(decoder, ARRAY_PUSH(decoder->abbreviations, abbreviation));
}

static bool find_abbreviations(struct dwarf_decoder *decoder, uint64_t offset,
                               struct dwarf_unit_header *unit)
{
    uint32_t *number =
        ARRAY_RESERVE(decoder->tables, 1) ? number_map_at(&decoder->table_numbers, offset) : NULL;
    if (!number)
        return decoder_note(decoder, false);
    if (*number == NONE) {
        struct abbreviation_table table = {.first = (uint32_t)decoder->abbreviations.count};
        while (read_abbreviation(decoder, &offset))
            table.count++;
        if (table.count)
            decoder_note(decoder, sort_by_key(decoder->abbreviations.items + table.first,
                                              table.count, sizeof(struct abbreviation)));
        *number = (uint32_t)decoder->tables.count;
        decoder->tables.items[decoder->tables.count++] = table;
    }
    unit->first_abbreviation = decoder->tables.items[*number].first;
    unit->abbreviation_count = decoder->tables.items[*number].count;
    return !decoder->has_failed;
}

/* Compilers number them from 1 up. */
static const struct abbreviation *abbreviation_of(const struct dwarf_decoder *decoder,
                                                  const struct dwarf_unit_header *unit,
                                                  uint64_t code)
{
    if (!unit->abbreviation_count)
        return NULL;
    const struct abbreviation *table = decoder->abbreviations.items + unit->first_abbreviation;
    uint32_t index =
        code <= unit->abbreviation_count && table[code - 1].code == code
            ? (uint32_t)code - 1
            : find_by_key(table, unit->abbreviation_count, sizeof *table, (uint32_t)code);
    return index != NONE && table[index].code == code ? &table[index] : NULL;
}

static uint32_t offset_in_section(const struct dwarf_unit_header *unit, const struct cursor *in)
{
    return unit->offset + (uint32_t)(in->at - unit->bytes.at);
}

bool take_entry(struct dwarf_decoder *decoder, const struct dwarf_unit_header *unit,
                struct cursor *in, struct dwarf_entry *entry)
{
    const uint8_t *start = in->at;
    entry->unit = unit;
    entry->offset = offset_in_section(unit, in);
    entry->filled = 0;
    /* Some compilers leave out the zeros that would end the unit's open lists. */
    uint64_t code = in->size && !decoder->has_failed ? take_uleb(in) : 0;
    if (!code)
        return false;
    const struct abbreviation *abbreviation = abbreviation_of(decoder, unit, code);
    if (!abbreviation)
        return decoder_damaged(decoder, DEBUG_INFO, entry->offset,
                               "an entry has an unknown abbreviation");
    entry->tag = abbreviation->tag;
    entry->has_children = abbreviation->has_children;
    for (uint32_t i = 0; i < abbreviation->form_count; i++) {
        const struct attribute_form *pair = &decoder->forms.items[abbreviation->first_form + i];
        struct attribute_value *value = &entry->values[pair->slot];
        if (!take_value(unit, in, pair->form, value))
            return decoder_damaged(decoder, DEBUG_INFO, entry->offset,
                                   "an entry is cut short, or has an unknown form");
        if (pair->form == FORM_IMPLICIT_CONST)
            value->number = (uint64_t)pair->implicit_value;
        entry->filled |= 1U << pair->slot;
    }
    return decoder_spend(decoder, abbreviation->form_count + (uint64_t)(in->at - start));
}

void skip_children(struct dwarf_decoder *decoder, const struct dwarf_entry *entry,
                   struct cursor *in)
{
    struct dwarf_entry inner;
    for (size_t open_lists = entry->has_children; open_lists && in->size && !decoder->has_failed;) {
        if (take_entry(decoder, entry->unit, in, &inner))
            open_lists += inner.has_children;
        else
            open_lists--;
    }
}

/* The tables that DWARF 5's strings and addresses lie in are named by the root entry itself. */
static void learn_from_root(struct dwarf_decoder *decoder, struct dwarf_unit_header *unit)
{
    struct dwarf_entry root;
    struct cursor in = cursor_at(unit->bytes, unit->root_offset - unit->offset);
    if (!take_entry(decoder, unit, &in, &root))
        return;
    unit->str_offsets_base = value_number(value_of(&root, SLOT_STR_OFFSETS_BASE));
    unit->addr_base = value_number(value_of(&root, SLOT_ADDR_BASE));
    unit->rnglists_base = value_number(value_of(&root, SLOT_RNGLISTS_BASE));
    unit->loclists_base = value_number(value_of(&root, SLOT_LOCLISTS_BASE));
    unit->base_address = value_address(decoder, value_of(&root, SLOT_LOW_PC));
    unit->is_pascal = value_number(value_of(&root, SLOT_LANGUAGE)) == LANG_PASCAL83;
    struct text producer = value_string(decoder, value_of(&root, SLOT_PRODUCER));
    unit->producer = text_starts(producer, "map2dwarf")     ? PRODUCER_MAP2DWARF
                     : text_starts(producer, "Free Pascal") ? PRODUCER_FREE_PASCAL
                                                            : PRODUCER_OTHER;
}

static bool read_unit_header(struct dwarf_decoder *decoder, struct unit_extent extent,
                             struct dwarf_unit_header *unit)
{
    struct cursor in = decoder_bytes(decoder, DEBUG_INFO, extent.start, extent.end - extent.start);
    *unit = (struct dwarf_unit_header){.offset = extent.start, .bytes = in};
    take_initial_length(&in, &unit->offset_size);
    uint16_t version = take16(&in);
    uint8_t kind = version >= 5 ? take8(&in) : UT_COMPILE;
    unit->address_size = version >= 5 ? take8(&in) : 0;
    uint64_t abbreviations_at = take(&in, unit->offset_size);
    if (version < 5)
        unit->address_size = take8(&in);
    if (kind != UT_COMPILE && kind != UT_PARTIAL)
        skip(&in, 8); /* a type's signature, or the id of a split unit */
    if (kind == UT_TYPE || kind == UT_SPLIT_TYPE)
        skip(&in, unit->offset_size); /* the offset of that type */
    if (in.is_short || version < 2 || version > 5 ||
        (unit->address_size != 4 && unit->address_size != 8))
        return decoder_damaged(decoder, DEBUG_INFO, extent.start,
                               "a unit's header is not that of DWARF 2 to 5");
    unit->version = (uint8_t)version;
    unit->root_offset = offset_in_section(unit, &in);
    if (find_abbreviations(decoder, abbreviations_at, unit))
        learn_from_root(decoder, unit);
    return !decoder->has_failed;
}

/* NULL on failure. The header lasts as long as the decoder. */
static const struct dwarf_unit_header *unit_numbered(struct dwarf_decoder *decoder, size_t index)
{
    uint32_t *number =
        ARRAY_RESERVE(decoder->units, 1) ? number_map_at(&decoder->unit_numbers, index) : NULL;
    if (number && *number != NONE)
        return decoder->has_failed ? NULL : decoder->units.items[*number];
    struct dwarf_unit_header *unit = number ? array_new(1, sizeof *unit) : NULL;
    if (!unit) {
        decoder->has_failed = true;
        return NULL;
    }
    *number = (uint32_t)decoder->units.count;
    decoder->units.items[decoder->units.count++] = unit;
    return read_unit_header(decoder, decoder->file->units.items[index], unit) ? unit : NULL;
}

static bool read_in_unit(struct dwarf_decoder *decoder, const struct dwarf_unit_header *unit,
                         uint32_t offset, struct dwarf_entry *entry, struct cursor *children)
{
    struct cursor in = cursor_at(unit->bytes, offset - unit->offset);
    bool is_read = take_entry(decoder, unit, &in, entry);
    if (children)
        *children = is_read && entry->has_children ? in : take_bytes(&in, 0);
    return is_read;
}

bool read_root_entry(struct dwarf_decoder *decoder, size_t index, struct dwarf_entry *entry,
                     struct cursor *children)
{
    const struct dwarf_unit_header *unit = unit_numbered(decoder, index);
    return unit && read_in_unit(decoder, unit, unit->root_offset, entry, children);
}

bool read_entry_at(struct dwarf_decoder *decoder, uint32_t offset, struct dwarf_entry *entry,
                   struct cursor *children)
{
    uint32_t index = offset ? ARRAY_FIND(decoder->file->units, offset) : NONE;
    const struct dwarf_unit_header *unit = index == NONE ? NULL : unit_numbered(decoder, index);
    return unit && offset >= unit->root_offset &&
           read_in_unit(decoder, unit, offset, entry, children);
}

void inherit_from_origins(struct dwarf_decoder *decoder, struct dwarf_entry *entry)
{
    static const enum slot inherited[] = {SLOT_NAME, SLOT_TYPE, SLOT_CONST_VALUE};
    struct dwarf_entry origin;
    uint32_t offset = value_reference(value_of(entry, SLOT_ORIGIN));
    for (unsigned depth = 0;
         depth < MAX_REFERENCE_DEPTH && read_entry_at(decoder, offset, &origin, NULL); depth++) {
        for (size_t i = 0; i < COUNT_OF(inherited); i++) {
            if (entry_has(entry, inherited[i]) || !entry_has(&origin, inherited[i]))
                continue;
            entry->values[inherited[i]] = origin.values[inherited[i]];
            entry->filled |= 1U << inherited[i];
        }
        offset = value_reference(value_of(&origin, SLOT_ORIGIN));
    }
}

/* A compilation unit: its lines, and the routines and globals that lie anywhere in its tree. */
#include "base/path.h"
#include "read/dwarf/reader.h"

static void read_global(struct dwarf_reader *reader, struct dwarf_entry *entry)
{
    struct model *model = reader->model;
    uint64_t rva = dwarf_fixed_address(reader, entry) - model->layout.base;
    if (!section_at(&model->layout, rva))
        return;
    struct variable variable = {(uint32_t)rva, reader->unit_number, dwarf_full_name(reader, entry),
                                0};
    if (reader->detail == DETAIL_ALL) {
        inherit_from_origins(&reader->decoder, entry);
        variable.type = dwarf_type_of(reader, entry);
    }
    decoder_note(&reader->decoder, !variable.name.size || ARRAY_PUSH(model->variables, variable));
}

/* Takes the entry's children. */
static void read_definition(struct dwarf_reader *reader, struct dwarf_entry *entry,
                            struct cursor *children)
{
    if (entry->tag == TAG_SUBPROGRAM) {
        dwarf_read_routine(reader, entry, children);
        return;
    }
    if (entry->tag == TAG_VARIABLE)
        read_global(reader, entry);
    skip_children(&reader->decoder, entry, children);
}

static bool gives_its_name(uint32_t tag)
{
    return tag == TAG_NAMESPACE || tag == TAG_CLASS_TYPE || tag == TAG_STRUCTURE_TYPE ||
           tag == TAG_UNION_TYPE || tag == TAG_SUBPROGRAM;
}

/* A static member of a C++ class is declared as a member, and defined as a variable. */
static bool may_be_origin(const struct dwarf_entry *entry)
{
    return entry->tag == TAG_VARIABLE || entry->tag == TAG_ENUMERATION_TYPE ||
           entry->tag == TAG_TYPEDEF ||
           (entry->tag == TAG_MEMBER && entry_has(entry, SLOT_DECLARATION));
}

/* Lists the names and the definitions among some entries and below them. `parent` is an index in
 * `named`, or NONE. */
static void survey(struct dwarf_reader *reader, struct cursor *in, uint32_t parent, bool is_local,
                   unsigned depth)
{
    struct dwarf_decoder *decoder = &reader->decoder;
    struct dwarf_entry entry;
    while (take_entry(decoder, reader->unit, in, &entry)) {
        bool is_routine = entry.tag == TAG_SUBPROGRAM, is_scope = gives_its_name(entry.tag);
        if (depth == MAX_ENTRY_DEPTH)
            decoder_damaged(decoder, DEBUG_INFO, entry.offset,
                            "its entries nest deeper than the limit of 256");
        if (is_scope || (!is_local && may_be_origin(&entry))) {
            struct named_entry named = {entry.offset, parent, 0,
                                        value_string(decoder, value_of(&entry, SLOT_NAME))};
            if (!named.name.size || reader->unit->producer != PRODUCER_FREE_PASCAL)
                named.origin = value_reference(value_of(&entry, SLOT_ORIGIN));
            bool is_definition =
                is_routine ? entry_has(&entry, SLOT_LOW_PC) || entry_has(&entry, SLOT_RANGES)
                           : entry_has(&entry, SLOT_LOCATION);
            decoder_note(decoder,
                         ARRAY_PUSH(reader->named, named) &&
                             (!is_definition || ARRAY_PUSH(reader->definitions, entry.offset)));
        }
        if (entry.has_children && (is_scope || entry.tag == TAG_LEXICAL_BLOCK))
            survey(reader, in, is_scope ? (uint32_t)reader->named.count - 1 : parent,
                   is_local || is_routine, depth + 1);
        else
            skip_children(decoder, &entry, in);
    }
}

/* A definition may come before its declaration, so other compilers' units are surveyed first. In
 * our own, each name is whole and nothing nests. */
static void read_definitions(struct dwarf_reader *reader, struct cursor children)
{
    struct dwarf_entry entry;
    reader->named.count = reader->definitions.count = 0;
    if (reader->unit->producer == PRODUCER_MAP2DWARF) {
        while (take_entry(&reader->decoder, reader->unit, &children, &entry))
            read_definition(reader, &entry, &children);
        return;
    }
    survey(reader, &children, NONE, false, 0);
    FOR_EACH (const uint32_t, offset, reader->definitions)
        if (read_entry_at(&reader->decoder, *offset, &entry, &children))
            read_definition(reader, &entry, &children);
}

void dwarf_read_unit(struct dwarf_reader *reader, size_t index)
{
    struct dwarf_decoder *decoder = &reader->decoder;
    struct dwarf_entry root;
    struct cursor children;
    if (!read_root_entry(decoder, index, &root, &children))
        return;
    reader->unit = root.unit;
    reader->is_own |= root.unit->producer == PRODUCER_MAP2DWARF;
    reader->names.encoding =
        root.unit->producer == PRODUCER_MAP2DWARF ? NULL : decoder->file->source->encoding;
    struct text name = unit_name_of_file(value_string(decoder, value_of(&root, SLOT_NAME)));
    reader->unit_name = name.size ? name : text_of("unnamed");
    name = reader->unit_name;
    if (!dwarf_decode(reader, &name))
        return;
    reader->unit_number =
        model_add_unit(reader->model, name, root.unit->is_pascal ? LANGUAGE_PASCAL : LANGUAGE_CXX);
    if (!decoder_note(decoder, reader->unit_number != NONE))
        return;

    size_t routines_before = reader->model->routines.count;
    dwarf_read_lines(reader, &root);
    read_definitions(reader, children);
    dwarf_finish_types(reader);
    bool states_ranges = decoder->file->units.items[index].is_in_aranges ||
                         entry_has(&root, SLOT_HIGH_PC) || entry_has(&root, SLOT_RANGES);
    reader->is_from_free_pascal |= root.unit->producer == PRODUCER_FREE_PASCAL;
    for (size_t i = routines_before; i < reader->model->routines.count; i++) {
        struct routine *routine = &reader->model->routines.items[i];
        routine->is_in_compilers_dwarf = root.unit->producer != PRODUCER_MAP2DWARF;
        decoder_note(decoder,
                     states_ranges ||
                         ARRAY_PUSH(reader->unstated_code,
                                    (struct unit_span){decoder->file->units.items[index].start,
                                                       span_of(routine)}));
    }
}

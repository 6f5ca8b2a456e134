/* A routine's entry and those within it: blocks, inlined calls, variables and calls. */
#include "read/dwarf/reader.h"

struct routine_walk {
    struct dwarf_reader *reader;
    struct scopes *scopes;
    struct cursor *in;
    uint32_t root; /* 0 until something needs it */
};

/* Scope 0 stands for the root. Returns 0 on failure. */
static uint32_t real_scope(struct routine_walk *walk, uint32_t scope)
{
    if (!scope && !walk->root) {
        walk->root = scopes_add(walk->scopes, (struct scope){.kind = SCOPE_ROUTINE});
        decoder_note(&walk->reader->decoder, walk->root != 0);
    }
    return scope ? scope : walk->root;
}

static void read_local(struct routine_walk *walk, uint32_t scope, struct dwarf_entry *entry)
{
    struct dwarf_reader *reader = walk->reader;
    if (entry_has(entry, SLOT_DECLARATION))
        return;
    inherit_from_origins(&reader->decoder, entry);
    struct local local = {.scope = real_scope(walk, scope),
                          .type = dwarf_type_of(reader, entry),
                          .is_parameter = entry->tag == TAG_FORMAL_PARAMETER,
                          .name = dwarf_own_name(reader, entry)};
    if ((local.name.size || local.is_parameter) && local.scope &&
        decoder_note(&reader->decoder, scopes_add_local(walk->scopes, local)))
        dwarf_add_locations(reader, entry);
}

/* Takes the entry's children. */
static void read_call(struct routine_walk *walk, const struct dwarf_entry *entry)
{
    struct dwarf_reader *reader = walk->reader;
    const struct layout *layout = &reader->model->layout;
    uint64_t address = value_address(&reader->decoder, value_of(entry, SLOT_LOW_PC));
    bool is_of_use = entry_has(entry, SLOT_ORIGIN) && is_live_code(layout, address - 1);
    struct call call = {.return_rva = address - layout->base,
                        .first_argument = (uint32_t)walk->scopes->locations.count};
    struct dwarf_entry parameter;
    while (entry->has_children && take_entry(&reader->decoder, entry->unit, walk->in, &parameter)) {
        call.argument_count +=
            is_of_use && dwarf_add_argument(reader, &parameter, (uint32_t)call.return_rva);
        skip_children(&reader->decoder, &parameter, walk->in);
    }
    if (call.argument_count) {
        call.callee = dwarf_full_name(reader, entry);
        decoder_note(&reader->decoder, ARRAY_PUSH(walk->scopes->calls, call));
    }
}

/* Returns the new scope, or 0 if the entry has no code. */
static uint32_t open_scope(struct routine_walk *walk, uint32_t parent,
                           const struct dwarf_entry *entry)
{
    struct dwarf_reader *reader = walk->reader;
    const struct layout *layout = &reader->model->layout;
    read_code_ranges(&reader->decoder, entry, &reader->ranges);
    if (!reader->ranges.count)
        return 0;
    struct scope scope = {.kind = SCOPE_BLOCK, .parent = real_scope(walk, parent)};
    if (entry->tag == TAG_INLINED_SUBROUTINE) {
        uint32_t file = dwarf_file_number(reader, value_number(value_of(entry, SLOT_CALL_FILE)));
        scope.kind = SCOPE_INLINED;
        scope.name = dwarf_full_name(reader, entry);
        scope.call_line =
            file == NONE ? 0 : (uint32_t)value_number(value_of(entry, SLOT_CALL_LINE));
        scope.call_file = scope.call_line ? file : 0;
    }
    uint32_t number = scope.parent ? scopes_add(walk->scopes, scope) : 0;
    FOR_EACH (const struct address_range, range, reader->ranges)
        if (decoder_note(&reader->decoder, number) && is_live_code(layout, range->start))
            decoder_note(&reader->decoder,
                         scopes_add_span(walk->scopes, span_of_range(layout, range)));
    return number;
}

/* Routines and types that lie within this one are skipped: the unit lists them by themselves. */
static void read_children(struct routine_walk *walk, uint32_t scope, unsigned depth)
{
    struct dwarf_reader *reader = walk->reader;
    bool wants_all = reader->detail == DETAIL_ALL;
    struct dwarf_entry entry;
    while (take_entry(&reader->decoder, reader->unit, walk->in, &entry)) {
        uint32_t tag = entry.tag, inner = scope;
        if (depth == MAX_ENTRY_DEPTH)
            decoder_damaged(&reader->decoder, DEBUG_INFO, entry.offset,
                            "its entries nest deeper than the limit of 256");
        if (wants_all && (tag == TAG_CALL_SITE || tag == TAG_GNU_CALL_SITE)) {
            read_call(walk, &entry);
            continue;
        }
        if (wants_all && (tag == TAG_FORMAL_PARAMETER || tag == TAG_VARIABLE))
            read_local(walk, scope, &entry);
        bool enters = tag == TAG_LEXICAL_BLOCK;
        if (tag == TAG_INLINED_SUBROUTINE || (wants_all && enters))
            enters = (inner = open_scope(walk, scope, &entry));
        if (enters && entry.has_children)
            read_children(walk, inner, depth + 1);
        else
            skip_children(&reader->decoder, &entry, walk->in);
    }
}

/* Adds a routine for each piece of its code. */
static void add_pieces(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    struct model *model = reader->model;
    struct text name = {0};
    read_code_ranges(&reader->decoder, entry, &reader->ranges);
    FOR_EACH (const struct address_range, range, reader->ranges) {
        if (!is_live_code(&model->layout, range->start)) {
            reader->dropped.symbols++;
            continue;
        }
        struct span span = span_of_range(&model->layout, range);
        name = name.at ? name : dwarf_full_name(reader, entry);
        struct routine routine = {.start = span.start,
                                  .size = span.end - span.start,
                                  .name = name,
                                  .naming = NAMING_DERIVED};
        decoder_note(&reader->decoder,
                     !name.size || (model_add_range(model, reader->unit_number, routine.start,
                                                    routine.size) &&
                                    ARRAY_PUSH(model->routines, routine)));
    }
}

void dwarf_read_routine(struct dwarf_reader *reader, struct dwarf_entry *entry,
                        struct cursor *children)
{
    struct model *model = reader->model;
    struct routine_walk walk = {reader, &model->scopes, children, 0};
    size_t first_piece = model->routines.count;
    add_pieces(reader, entry);
    if (first_piece == model->routines.count) {
        skip_children(&reader->decoder, entry, children);
        return;
    }
    if (reader->detail == DETAIL_ALL) {
        inherit_from_origins(&reader->decoder, entry);
        uint32_t result_type = dwarf_type_of(reader, entry);
        if (result_type && real_scope(&walk, 0))
            model->scopes.items[walk.root - 1].result_type = result_type;
        dwarf_read_frame_base(reader, entry);
    }
    if (entry->has_children)
        read_children(&walk, 0, 0);
    for (size_t i = first_piece; i < model->routines.count; i++)
        model->routines.items[i].scope = walk.root;
}

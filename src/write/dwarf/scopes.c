/* The parameters, variables, blocks and inlined calls of a routine, with their lists of locations
 * and ranges. Addresses in a list count from the start of its unit. */
#include "formats/dwarf_expression.h"
#include "write/dwarf/dwarf.h"

struct scope_writer {
    struct dwarf *dwarf;
    const struct model *model;
    const struct range *unit;
    struct span routine; /* nothing may reach outside it */
    struct buffer *out;
};

static bool is_within(struct span span, struct span routine)
{
    span = span_overlap(span, routine);
    return span.start < span.end;
}

/* A block is worth an entry if it has code in this routine, and something to show. */
static bool is_written(const struct scopes *scopes, const struct scope *scope, struct span routine)
{
    bool has_code = false;
    FOR_EACH (const struct span, span, spans_of(scopes, scope))
        has_code |= is_within(*span, routine);
    return has_code && (scope->kind == SCOPE_INLINED || scope->local_count || scope->inner_count);
}

static bool has_children(const struct scopes *scopes, const struct scope *scope,
                         struct span routine)
{
    FOR_EACH_CHILD (child, scope)
        if (is_written(scopes, child, routine))
            return true;
    return scope->local_count;
}

bool dwarf_has_children(const struct model *model, const struct routine *routine)
{
    return has_children(&model->scopes, scope_of(model, routine), span_of(routine));
}

static bool can_be_written(const struct scope_writer *writer, const struct location *location)
{
    return is_within((struct span){location->start, location->end}, writer->routine) &&
           location->register_number != REGISTER_BORLAND_FRAME &&
           (location->kind != LOCATION_EXPRESSION ||
            (location->expression_size <= UINT8_MAX &&
             expression_is_self_contained(expression_of(&writer->model->scopes, location),
                                          address_size(&writer->model->layout))));
}

static void put_expression(const struct scopes *scopes, const struct location *location,
                           size_t length_size, struct buffer *out)
{
    size_t length = begin_length(out, length_size);
    if (location->kind == LOCATION_EXPRESSION) {
        put_text(out, cursor_text(expression_of(scopes, location)));
    } else if (location->kind == LOCATION_CONSTANT) {
        put_number(out, OP_CONSTS, 1);
        put_sleb(out, location->value);
        put_number(out, OP_STACK_VALUE, 1);
    } else if (location->kind == LOCATION_REGISTER) {
        put_register_operation(out, location->register_number);
    } else {
        put_offset_operations(out, location->register_number == REGISTER_CFA,
                              location->register_number, location->value);
    }
    end_length(out, length, length_size);
}

static void put_pair(const struct scope_writer *writer, struct span span, struct buffer *list)
{
    span = span_overlap(span, writer->routine);
    put_number(list, span.start - writer->unit->start, address_size(&writer->model->layout));
    put_number(list, span.end - writer->unit->start, address_size(&writer->model->layout));
}

static void add_location(const struct scope_writer *writer, struct locations locations,
                         struct entry *entry)
{
    const struct scopes *scopes = &writer->model->scopes;
    struct buffer *list = &writer->dwarf->location_lists;
    size_t list_at = list->count;
    FOR_EACH (const struct location, location, locations) {
        if (!can_be_written(writer, location))
            continue;
        if (locations.count == 1 && holds_throughout(location)) {
            entry_attribute(entry, AT_LOCATION, FORM_BLOCK1);
            put_expression(scopes, location, 1, entry->out);
            return;
        }
        put_pair(writer, (struct span){location->start, location->end}, list);
        put_expression(scopes, location, 2, list);
    }
    if (list->count == list_at)
        return;
    put_zeros(list, 2 * address_size(&writer->model->layout));
    entry_fixed(entry, AT_LOCATION, FORM_DATA4, list->offset + list_at, 4);
}

static void put_local(const struct scope_writer *writer, const struct local *local)
{
    struct entry entry;
    entry_begin(&entry, local->is_parameter ? TAG_FORMAL_PARAMETER : TAG_VARIABLE, false,
                writer->out);
    entry_string(&entry, AT_NAME, local->name.size ? local->name : text_of("unnamed"));
    entry_type(&entry, writer->dwarf, local->type);
    add_location(writer, locations_of(&writer->model->scopes, local), &entry);
    entry_end(&entry, &writer->dwarf->shapes);
}

static void add_code(const struct scope_writer *writer, struct spans spans, struct entry *entry)
{
    struct buffer *list = &writer->dwarf->range_lists;
    if (spans.count == 1) {
        entry_code(entry, writer->model, span_overlap(*spans.items, writer->routine));
        return;
    }
    entry_fixed(entry, AT_RANGES, FORM_DATA4, buffer_position(list), 4);
    FOR_EACH (const struct span, span, spans)
        if (is_within(*span, writer->routine))
            put_pair(writer, *span, list);
    put_zeros(list, 2 * address_size(&writer->model->layout));
}

static void put_children(const struct scope_writer *writer, const struct scope *parent)
{
    const struct scopes *scopes = &writer->model->scopes;
    FOR_EACH (const struct local, local, locals_of(scopes, parent))
        put_local(writer, local);
    FOR_EACH_CHILD (scope, parent) {
        if (!is_written(scopes, scope, writer->routine))
            continue;
        struct entry entry;
        bool is_parent = has_children(scopes, scope, writer->routine);
        entry_begin(&entry,
                    scope->kind == SCOPE_INLINED ? TAG_INLINED_SUBROUTINE : TAG_LEXICAL_BLOCK,
                    is_parent, writer->out);
        entry_name(&entry, scope->name);
        add_code(writer, spans_of(scopes, scope), &entry);
        if (scope->call_line) {
            entry_unsigned(&entry, AT_CALL_FILE, writer->dwarf->files.places[scope->call_file] + 1);
            entry_unsigned(&entry, AT_CALL_LINE, scope->call_line);
        }
        entry_end(&entry, &writer->dwarf->shapes);
        if (is_parent)
            put_children(writer, scope);
    }
    put_number(writer->out, 0, 1); /* no more children */
}

void dwarf_put_children(struct dwarf *dwarf, const struct range *unit,
                        const struct routine *routine, struct buffer *out)
{
    struct scope_writer writer = {dwarf, dwarf->model, unit, span_of(routine), out};
    put_children(&writer, scope_of(dwarf->model, routine));
}

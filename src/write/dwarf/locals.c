/* The parameters, variables and blocks of a routine, and .debug_loc for those that move about. */
#include "write/dwarf/abbreviations.h"
#include "write/dwarf/constants.h"
#include "write/dwarf/dwarf.h"

static void put_expression(const struct place *place, size_t length_size, struct buffer *out)
{
    size_t length = begin_length(out, length_size);
    put(out, place->holder == IN_FRAME ? OP_FBREG : OP_REG0 + place->holder, 1);
    if (place->holder == IN_FRAME)
        put_sleb(out, place->offset);
    end_length(out, length, length_size);
}

static bool has_list(const struct local *local)
{
    return local->has_ranges && local->place_count;
}

/* Its addresses count from the start of the unit, which is the unit's base address. */
static void put_list(const struct model *model, const struct range *range,
                     const struct routine *routine, const struct local *local, struct buffer *out)
{
    size_t width = address_size(&model->layout);
    for (uint32_t i = 0; i < local->place_count; i++) {
        const struct place *place = &model->scopes.places.items[local->first_place + i];
        uint32_t end = MIN(place->end, routine_end(routine));
        if (place->start >= end)
            continue;
        put(out, place->start - range->start, width);
        put(out, end - range->start, width);
        put_expression(place, 2, out);
    }
    put_zeros(out, 2 * width);
}

void dwarf_write_locations(void *context, struct buffer *out)
{
    struct dwarf *dwarf = context;
    const struct model *model = dwarf->model;
    uint64_t start = buffer_position(out);
    if (!model->scopes.locals.count)
        return;
    FOR_EACH (const struct dwarf_unit, unit, dwarf->units) {
        FOR_EACH (const struct routine, routine, routines_of(model, unit->range)) {
            const struct scope *scope = scope_of(model, routine);
            for (uint32_t i = scope ? scope->first_local : 0;
                 scope && i < scope->first_local + scope->local_count; i++) {
                dwarf->list_offsets[i] = (uint32_t)(buffer_position(out) - start);
                if (has_list(&model->scopes.locals.items[i]))
                    put_list(model, unit->range, routine, &model->scopes.locals.items[i], out);
            }
        }
        buffer_drain(out);
    }
}

static void put_variable(const struct dwarf *dwarf, uint32_t index, struct buffer *out)
{
    const struct local *local = &dwarf->model->scopes.locals.items[index];
    unsigned located = has_list(local) ? LOCAL_HAS_LIST : local->place_count ? LOCAL_HAS_PLACE : 0;
    put(out,
        SHAPE_LOCAL + (located | (local->kind == LOCAL_PARAMETER ? LOCAL_IS_PARAMETER : 0) |
                       (local->type ? LOCAL_HAS_TYPE : 0)),
        1);
    put_string(out, local->name.size ? local->name : text_of("unnamed"));
    dwarf_put_type_reference(dwarf, local->type, out);
    if (located == LOCAL_HAS_LIST)
        put(out, dwarf->list_offsets[index], 4);
    else if (located)
        put_expression(&dwarf->model->scopes.places.items[local->first_place], 1, out);
}

/* Writes up to the end of the block, and returns the index after it. A block within it must lie in
 * `start` to `end`, after the one before. One that does not is left out with its variables. */
static uint32_t put_block(const struct dwarf *dwarf, uint32_t next, uint32_t last, uint32_t start,
                          uint32_t end, struct buffer *out)
{
    const struct model *model = dwarf->model;
    while (next < last && model->scopes.locals.items[next].kind != LOCAL_BLOCK_END) {
        const struct local *local = &model->scopes.locals.items[next++];
        if (local->kind != LOCAL_BLOCK_START) {
            put_variable(dwarf, next - 1, out);
            continue;
        }
        size_t before = out->count;
        uint32_t inner_start = MAX(local->start, start), inner_end = MIN(local->end, end);
        put(out, SHAPE_BLOCK, 1);
        put_address(out, model, inner_start);
        put_address(out, model, inner_end);
        size_t children = out->count;
        next = put_block(dwarf, next, last, inner_start, inner_end, out);
        if (inner_start >= inner_end || out->count == children) {
            out->count = before;
        } else {
            put(out, SHAPE_END, 1);
            start = inner_end;
        }
    }
    return next + 1;
}

bool dwarf_put_locals(const struct dwarf *dwarf, const struct routine *routine, struct buffer *out)
{
    const struct scope *scope = scope_of(dwarf->model, routine);
    size_t before = out->count;
    put(out, 2, 1);
    put(out, OP_BREG0 + scope->frame_register, 1);
    put_sleb(out, 0);
    size_t children = out->count;
    put_block(dwarf, scope->first_local, scope->first_local + scope->local_count, routine->start,
              routine_end(routine), out);
    bool has_children = out->count > children;
    put(out, SHAPE_END, 1);
    out->count = has_children ? out->count : before;
    return has_children;
}

/* .debug_info: units, and in each a flat list of routines and variables under their full names. */
#include "write/dwarf/abbreviations.h"
#include "write/dwarf/constants.h"
#include "write/dwarf/dwarf.h"

static void put_unit_entry(const struct dwarf *dwarf, const struct dwarf_unit *unit,
                           struct buffer *out)
{
    const struct model *model = dwarf->model;
    const struct unit *owner = &model->units.items[unit->range->unit];
    put(out, dwarf->folder ? SHAPE_UNIT_IN_FOLDER : SHAPE_UNIT, 1);
    put_string(out, unit->file == NONE ? owner->name : model->files.items[unit->file]);
    put_string(out, text_of("map2dwarf " M2D_VERSION));
    put(out, owner->language == LANGUAGE_PASCAL ? LANG_PASCAL83 : LANG_CXX, 1);
    put_address(out, model, unit->range->start);
    put_address(out, model, unit->range->end);
    put(out, unit->line_offset, 4);
    if (dwarf->folder)
        put_string(out, text_of(dwarf->folder));
}

static void put_routine(const struct dwarf *dwarf, const struct routine *routine,
                        enum language language, struct buffer *out)
{
    const struct model *model = dwarf->model;
    const struct scope *scope = scope_of(model, routine);
    size_t shape_at = out->count;
    unsigned variant = language == LANGUAGE_CXX ? ROUTINE_IS_CXX : 0;
    put(out, SHAPE_ROUTINE + variant, 1);
    put_string(out, routine->name);
    put(out, true, 1);
    put_address(out, model, routine->start);
    put_address(out, model, routine_end(routine));
    /* In C++, gdb demangles only a linkage name, and respells any other. */
    if (language == LANGUAGE_CXX)
        put_string(out, routine->name);
    if (!scope)
        return;
    dwarf_put_type_reference(dwarf, scope->result_type, out);
    variant |= (scope->result_type ? ROUTINE_HAS_TYPE : 0) |
               (dwarf_put_locals(dwarf, routine, out) ? ROUTINE_HAS_LOCALS : 0);
    buffer_patch(out, shape_at, SHAPE_ROUTINE + variant, 1);
}

static void put_globals(const struct dwarf *dwarf, const struct unit *unit, struct buffer *out)
{
    const struct model *model = dwarf->model;
    FOR_EACH (const struct variable, variable, variables_of(model, unit)) {
        put(out, variable->type ? SHAPE_TYPED_GLOBAL : SHAPE_GLOBAL, 1);
        put_string(out, variable->name);
        put(out, true, 1);
        put(out, 1 + address_size(&model->layout), 1);
        put(out, OP_ADDR, 1);
        put_address(out, model, variable->rva);
        dwarf_put_type_reference(dwarf, variable->type, out);
    }
}

/* The first range of a unit that has routines, which takes its variables. NULL if it has none. */
static const struct range *home_of(const struct model *model, const struct unit *unit)
{
    for (uint32_t i = unit->first_range; i != NONE; i = model->ranges.items[i].next_of_unit)
        if (model->ranges.items[i].routine_count)
            return &model->ranges.items[i];
    return NULL;
}

static void put_unit(struct dwarf *dwarf, const struct dwarf_unit *unit, const struct range **homes,
                     struct buffer *out)
{
    const struct model *model = dwarf->model;
    uint64_t start = buffer_position(out);
    size_t length = begin_length(out, 4);
    put(out, DWARF_VERSION, 2);
    put(out, 0, 4); /* the offset of the abbreviations */
    put(out, address_size(&model->layout), 1);
    put_unit_entry(dwarf, unit, out);
    if (unit == dwarf->units.items)
        dwarf_put_types(dwarf, start, out);
    FOR_EACH (const struct routine, routine, routines_of(model, unit->range))
        put_routine(dwarf, routine, model->units.items[unit->range->unit].language, out);
    if (homes[unit->range->unit] == unit->range)
        put_globals(dwarf, &model->units.items[unit->range->unit], out);
    /* Sentry refuses a unit with no code, so the variables of such units go into the first. */
    for (size_t i = 0; unit == dwarf->units.items && i < model->units.count; i++)
        if (!homes[i])
            put_globals(dwarf, &model->units.items[i], out);
    put(out, SHAPE_END, 1);
    end_length(out, length, 4);
}

void dwarf_write_info(void *context, struct buffer *out)
{
    struct dwarf *dwarf = context;
    const struct model *model = dwarf->model;
    const struct range **homes = array_new(model->units.count, sizeof(const struct range *));
    if (!homes) {
        out->has_failed = true;
        return;
    }
    for (size_t i = 0; i < model->units.count; i++)
        homes[i] = home_of(model, &model->units.items[i]);
    uint64_t start = buffer_position(out);
    FOR_EACH (struct dwarf_unit, unit, dwarf->units) {
        unit->info_offset = (uint32_t)(buffer_position(out) - start);
        put_unit(dwarf, unit, homes, out);
        buffer_drain(out);
    }
    free(homes);
}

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

static void put_routine(const struct model *model, const struct routine *routine,
                        enum language language, struct buffer *out)
{
    /* In C++, gdb demangles only a linkage name, and respells any other. */
    put(out, language == LANGUAGE_CXX ? SHAPE_CXX_ROUTINE : SHAPE_ROUTINE, 1);
    if (language == LANGUAGE_CXX)
        put_string(out, routine->name);
    put_string(out, routine->name);
    put(out, true, 1);
    put_address(out, model, routine->start);
    put_address(out, model, routine_end(routine));
}

static void put_globals(const struct model *model, const struct unit *unit, struct buffer *out)
{
    FOR_EACH (const struct variable, variable, variables_of(model, unit)) {
        put(out, SHAPE_GLOBAL, 1);
        put_string(out, variable->name);
        put(out, true, 1);
        put(out, 1 + address_size(&model->layout), 1);
        put(out, OP_ADDR, 1);
        put_address(out, model, variable->rva);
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

static void put_unit(const struct dwarf *dwarf, const struct dwarf_unit *unit,
                     const struct range **homes, struct buffer *out)
{
    const struct model *model = dwarf->model;
    size_t length = begin_length(out, 4);
    put(out, DWARF_VERSION, 2);
    put(out, 0, 4); /* the offset of the abbreviations */
    put(out, address_size(&model->layout), 1);
    put_unit_entry(dwarf, unit, out);
    FOR_EACH (const struct routine, routine, routines_of(model, unit->range))
        put_routine(model, routine, model->units.items[unit->range->unit].language, out);
    if (homes[unit->range->unit] == unit->range)
        put_globals(model, &model->units.items[unit->range->unit], out);
    /* Sentry refuses a unit with no code, so the variables of such units go into the first. */
    for (size_t i = 0; unit == dwarf->units.items && i < model->units.count; i++)
        if (!homes[i])
            put_globals(model, &model->units.items[i], out);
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

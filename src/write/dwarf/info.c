/* .debug_info: units, and in each a flat list of routines and variables under their full names. */
#include "formats/dwarf.h"
#include "write/dwarf/dwarf.h"

static void put_unit_entry(struct dwarf *dwarf, const struct dwarf_unit *unit, struct buffer *out)
{
    const struct model *model = dwarf->model;
    const struct unit *owner = &model->units.items[unit->range->unit];
    struct entry entry;
    entry_begin(&entry, TAG_COMPILE_UNIT, true, out);
    entry_string(&entry, AT_NAME,
                 unit->file == NONE ? owner->name : model->files.items[unit->file]);
    entry_string(&entry, AT_PRODUCER, text_of("map2dwarf " M2D_VERSION));
    entry_fixed(&entry, AT_LANGUAGE, FORM_DATA1,
                owner->language == LANGUAGE_PASCAL ? LANG_PASCAL83 : LANG_CXX, 1);
    entry_code(&entry, model, (struct span){unit->range->start, unit->range->end});
    entry_fixed(&entry, AT_STMT_LIST, FORM_DATA4, unit->line_offset, 4);
    if (dwarf->folder)
        entry_string(&entry, AT_COMP_DIR, text_of(dwarf->folder));
    entry_end(&entry, &dwarf->shapes);
}

/* gdb's index holds `Unit.Write(Integer)` whole, so `break Unit.Write` finds the unit only through
 * an entry of that name. The entry has no code, so other readers pass over it. */
static void put_name_for_overloads(struct dwarf *dwarf, struct text name, struct buffer *out)
{
    const char *parameters = text_ends(name, ")") ? text_find(name, "(") : NULL;
    if (!parameters || parameters == name.at)
        return;
    struct entry entry;
    entry_begin(&entry, TAG_SUBPROGRAM, false, out);
    entry_string(&entry, AT_NAME, text_between(name.at, parameters));
    entry_flag(&entry, AT_EXTERNAL);
    entry_end(&entry, &dwarf->shapes);
}

static void put_routine(struct dwarf *dwarf, const struct range *range,
                        const struct routine *routine, struct buffer *out)
{
    const struct model *model = dwarf->model;
    const struct scope *root = scope_of(model, routine);
    bool has_children = root && dwarf_has_children(model, routine);
    struct entry entry;
    entry_begin(&entry, TAG_SUBPROGRAM, has_children, out);
    entry_string(&entry, AT_NAME, routine->name);
    entry_flag(&entry, AT_EXTERNAL);
    entry_code(&entry, model, span_of(routine));
    /* In C++, gdb demangles only a linkage name, and respells any other. */
    if (model->units.items[range->unit].language == LANGUAGE_CXX)
        entry_string(&entry, AT_MIPS_LINKAGE_NAME, routine->name);
    if (root)
        entry_type(&entry, dwarf, root->result_type);
    entry_end(&entry, &dwarf->shapes);
    if (has_children)
        dwarf_put_children(dwarf, range, routine, out);
    if (model->units.items[range->unit].language != LANGUAGE_CXX)
        put_name_for_overloads(dwarf, routine->name, out);
}

static void put_global(struct dwarf *dwarf, const struct variable *variable, struct text name,
                       struct buffer *out)
{
    struct entry entry;
    entry_begin(&entry, TAG_VARIABLE, false, out);
    entry_string(&entry, AT_NAME, name);
    entry_flag(&entry, AT_EXTERNAL);
    entry_fixed(&entry, AT_LOCATION, FORM_BLOCK1, 1 + address_size(&dwarf->model->layout), 1);
    put_number(out, OP_ADDR, 1);
    put_address(out, dwarf->model, variable->rva);
    if (variable->type)
        entry_type(&entry, dwarf, variable->type);
    else
        entry_fixed(&entry, AT_TYPE, FORM_REF_ADDR, dwarf->unknown_type_offset, 4);
    entry_end(&entry, &dwarf->shapes);
}

/* A global also goes by its bare name, which needs no quotes in gdb. */
static void put_globals(struct dwarf *dwarf, const struct unit *unit, struct buffer *out)
{
    FOR_EACH (const struct variable, variable, variables_of(dwarf->model, unit)) {
        struct text bare =
            text_after(variable->name, MIN(unit->name.size + 1, variable->name.size));
        put_global(dwarf, variable, variable->name, out);
        if (unit->language == LANGUAGE_PASCAL && text_has_prefix(variable->name, unit->name) &&
            bare.size && bare.at[-1] == '.' && !text_find(bare, "."))
            put_global(dwarf, variable, bare, out);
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
    uint64_t section_start = buffer_position(out) - unit->info_offset;
    size_t length = begin_length(out, 4);
    put_number(out, DWARF_VERSION, 2);
    put_number(out, dwarf->abbreviations_offset, 4);
    put_number(out, address_size(&model->layout), 1);
    put_unit_entry(dwarf, unit, out);
    if (model->scopes.count) { /* inlined calls name their files as the unit's line program does */
        file_table_clear(&dwarf->files);
        file_table_add(&dwarf->files, model, unit->range);
    }
    if (unit == dwarf->units.items)
        dwarf_put_types(dwarf, section_start, out);
    FOR_EACH (const struct routine, routine, routines_of(model, unit->range))
        put_routine(dwarf, unit->range, routine, out);
    if (homes[unit->range->unit] == unit->range)
        put_globals(dwarf, &model->units.items[unit->range->unit], out);
    /* Sentry refuses a unit with no code, so the variables of such units go into the first. */
    for (size_t i = 0; unit == dwarf->units.items && i < model->units.count; i++)
        if (!homes[i])
            put_globals(dwarf, &model->units.items[i], out);
    put_number(out, 0, 1); /* no more children */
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
    uint64_t start = dwarf_begin_section(dwarf, ".debug_info", out);
    FOR_EACH (struct dwarf_unit, unit, dwarf->units) {
        unit->info_offset = (uint32_t)(buffer_position(out) - start);
        put_unit(dwarf, unit, homes, out);
        buffer_drain(out);
    }
    free(homes);
}

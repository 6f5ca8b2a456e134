#include "write/dwarf/dwarf.h"

const struct dwarf_section DWARF_SECTIONS[DWARF_SECTION_COUNT] = {
    {".debug_abbrev", dwarf_write_abbreviations}, {".debug_line", dwarf_write_lines},
    {".debug_loc", dwarf_write_locations},        {".debug_info", dwarf_write_info},
    {".debug_aranges", dwarf_write_ranges},
};

bool dwarf_plan(struct dwarf *dwarf, const struct model *model)
{
    *dwarf = (struct dwarf){.model = model};
    FOR_EACH (const struct range, range, model->ranges)
        if (range->routine_count &&
            !ARRAY_PUSH(dwarf->units, (struct dwarf_unit){range, NONE, NONE, NONE}))
            return false;
    dwarf->list_offsets = array_new(model->scopes.locals.count, sizeof *dwarf->list_offsets);
    return dwarf->list_offsets && dwarf_plan_types(dwarf);
}

void dwarf_free(struct dwarf *dwarf)
{
    free(dwarf->units.items);
    free(dwarf->type_offsets);
    free(dwarf->list_offsets);
}

uint64_t dwarf_least_size(const struct model *model)
{
    uint64_t size = 0;
    FOR_EACH (const struct routine, routine, model->routines)
        size += routine->name.size + 3 + 2 * address_size(&model->layout) + routine->line_count;
    return size;
}

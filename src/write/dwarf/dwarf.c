#include "write/dwarf/dwarf.h"

#include "write/dwarf/frames.h"

static void write_abbreviations(void *dwarf, struct buffer *out)
{
    put_abbreviations(&((struct dwarf *)dwarf)->shapes, out);
}

static void put_gathered(const struct buffer *gathered, struct buffer *out)
{
    put_text(out, buffer_text(gathered));
    out->has_failed |= gathered->has_failed;
}

static void write_location_lists(void *dwarf, struct buffer *out)
{
    put_gathered(&((struct dwarf *)dwarf)->location_lists, out);
}

static void write_frames(void *dwarf, struct buffer *out)
{
    const struct model *model = ((struct dwarf *)dwarf)->model;
    put_call_frames(&model->layout, &model->frames, DEBUG_FRAME, 0, out);
}

static void write_range_lists(void *dwarf, struct buffer *out)
{
    put_gathered(&((struct dwarf *)dwarf)->range_lists, out);
}

const struct dwarf_section DWARF_SECTIONS[DWARF_SECTION_COUNT] = {
    {".debug_line", dwarf_write_lines},     {".debug_info", dwarf_write_info},
    {".debug_abbrev", write_abbreviations}, {".debug_loc", write_location_lists},
    {".debug_ranges", write_range_lists},   {".debug_aranges", dwarf_write_aranges},
    {".debug_frame", write_frames},
};

bool dwarf_plan(struct dwarf *dwarf, const struct model *model)
{
    *dwarf = (struct dwarf){.model = model};
    FOR_EACH (const struct range, range, model->ranges)
        if (range->routine_count &&
            !ARRAY_PUSH(dwarf->units, (struct dwarf_unit){range, NONE, NONE, NONE}))
            return false;
    return file_table_new(&dwarf->files, model) && dwarf_plan_types(dwarf);
}

void dwarf_free(struct dwarf *dwarf)
{
    free(dwarf->units.items);
    free(dwarf->type_offsets);
    names_free(&dwarf->shapes.all);
    file_table_free(&dwarf->files);
    buffer_close(&dwarf->location_lists);
    buffer_close(&dwarf->range_lists);
}

uint64_t dwarf_least_size(const struct model *model)
{
    uint64_t size = 0;
    FOR_EACH (const struct routine, routine, model->routines)
        size += routine->name.size + 3 + 2 * address_size(&model->layout) + routine->line_count;
    return size;
}

#include "write/dwarf/dwarf.h"

#include "model/remainder.h"
#include "write/dwarf/frames.h"

uint64_t dwarf_begin_section(const struct dwarf *dwarf, const char *name, struct buffer *out)
{
    uint64_t start = buffer_position(out);
    struct view kept = kept_section(dwarf->kept, name);
    if (kept.size && strcmp(name, ".debug_line") == 0)
        dwarf_put_kept_lines(&kept, out);
    else
        out->has_failed |= !view_copy(&kept, out, NULL);
    return start;
}

static void write_abbreviations(void *dwarf, struct buffer *out)
{
    dwarf_begin_section(dwarf, ".debug_abbrev", out);
    put_abbreviations(&((struct dwarf *)dwarf)->shapes, out);
}

static void put_gathered(const struct buffer *gathered, struct buffer *out)
{
    put_text(out, buffer_text(gathered));
    out->has_failed |= gathered->has_failed;
}

static void write_location_lists(void *dwarf, struct buffer *out)
{
    dwarf_begin_section(dwarf, ".debug_loc", out);
    put_gathered(&((struct dwarf *)dwarf)->location_lists, out);
}

static void write_frames(void *context, struct buffer *out)
{
    const struct dwarf *dwarf = context;
    uint64_t start = dwarf_begin_section(dwarf, ".debug_frame", out);
    put_call_frames(&dwarf->whole->layout, &dwarf->whole->frames, DEBUG_FRAME,
                    buffer_position(out) - start, dwarf->kept ? &dwarf->kept->framed : NULL, out);
}

static void write_range_lists(void *dwarf, struct buffer *out)
{
    dwarf_begin_section(dwarf, ".debug_ranges", out);
    put_gathered(&((struct dwarf *)dwarf)->range_lists, out);
}

const struct dwarf_section DWARF_SECTIONS[DWARF_SECTION_COUNT] = {
    {".debug_line", dwarf_write_lines},     {".debug_info", dwarf_write_info},
    {".debug_abbrev", write_abbreviations}, {".debug_loc", write_location_lists},
    {".debug_ranges", write_range_lists},   {".debug_aranges", dwarf_write_aranges},
    {".debug_frame", write_frames},
};

bool dwarf_plan(struct dwarf *dwarf, const struct model *model, const struct kept_debug *kept)
{
    *dwarf =
        (struct dwarf){.model = model,
                       .whole = model,
                       .kept = kept,
                       .location_lists.offset = kept_section(kept, ".debug_loc").size,
                       .range_lists.offset = kept_section(kept, ".debug_ranges").size,
                       .abbreviations_offset = (uint32_t)kept_section(kept, ".debug_abbrev").size};
    if (kept && kept->source->kind == &DWARF_SOURCE) {
        if (!model_remainder(model, &dwarf->remainder))
            return false;
        model = dwarf->model = &dwarf->remainder;
    }
    FOR_EACH (const struct range, range, model->ranges)
        if (range->routine_count &&
            !ARRAY_PUSH(dwarf->units, (struct dwarf_unit){range, NONE, NONE, NONE}))
            return false;
    return file_table_new(&dwarf->files, model) && dwarf_plan_types(dwarf);
}

void dwarf_free(struct dwarf *dwarf)
{
    remainder_free(&dwarf->remainder);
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

/* .debug_aranges: which unit covers an address. */
#include "formats/dwarf.h"
#include "write/dwarf/dwarf.h"

static void put_set(const struct model *model, const struct unit_span *spans, size_t count,
                    struct buffer *out)
{
    size_t width = address_size(&model->layout), length = begin_length(out, 4);
    put_number(out, ARANGES_VERSION, 2);
    put_number(out, spans->unit_offset, 4);
    put_number(out, width, 1);
    put_number(out, 0, 1); /* no segments */
    put_zeros(out, 4);     /* the pairs are aligned to their size */
    for (size_t i = 0; i < count; i++) {
        put_address(out, model, spans[i].code.start);
        put_number(out, spans[i].code.end - spans[i].code.start, width);
    }
    put_zeros(out, 2 * width);
    end_length(out, length, 4);
    buffer_drain(out);
}

void dwarf_write_aranges(void *context, struct buffer *out)
{
    const struct dwarf *dwarf = context;
    struct unit_spans unstated =
        dwarf->kept ? dwarf->kept->source->unstated_code : (struct unit_spans){0};
    dwarf_begin_section(dwarf, ".debug_aranges", out);
    for (size_t first = 0, end = 0; first < unstated.count; first = end) {
        while (end < unstated.count &&
               unstated.items[end].unit_offset == unstated.items[first].unit_offset)
            end++;
        put_set(dwarf->model, &unstated.items[first], end - first, out);
    }
    FOR_EACH (const struct dwarf_unit, unit, dwarf->units)
        put_set(dwarf->model,
                &(struct unit_span){unit->info_offset, {unit->range->start, unit->range->end}}, 1,
                out);
}

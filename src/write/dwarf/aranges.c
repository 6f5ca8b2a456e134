/* .debug_aranges: which unit covers an address. */
#include "formats/dwarf.h"
#include "write/dwarf/dwarf.h"

void dwarf_write_aranges(void *context, struct buffer *out)
{
    const struct dwarf *dwarf = context;
    size_t width = address_size(&dwarf->model->layout);
    FOR_EACH (const struct dwarf_unit, unit, dwarf->units) {
        size_t length = begin_length(out, 4);
        put_number(out, ARANGES_VERSION, 2);
        put_number(out, unit->info_offset, 4);
        put_number(out, width, 1);
        put_number(out, 0, 1); /* no segments */
        put_zeros(out, 4);     /* the pairs are aligned to their size */
        put_address(out, dwarf->model, unit->range->start);
        put_number(out, unit->range->end - unit->range->start, width);
        put_zeros(out, 2 * width);
        end_length(out, length, 4);
        buffer_drain(out);
    }
}

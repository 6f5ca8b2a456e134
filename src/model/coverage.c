#include "model/coverage.h"

uint64_t layout_code_bytes(const struct layout *layout)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct section, section, *layout)
        bytes += section_is_code(section) ? section->size : 0;
    return bytes;
}

static void add_routine(const struct model *model, const struct routine *routine,
                        struct coverage *coverage)
{
    struct lines lines = lines_of(model, routine);
    coverage->named_bytes += routine->size;
    for (size_t i = 0; i < lines.count; i++)
        if (line_in(lines, i).number)
            coverage->line_bytes +=
                (i + 1 < lines.count ? lines.items[i + 1].rva : routine_end(routine)) -
                lines.items[i].rva;
}

struct coverage unit_coverage(const struct model *model, const struct unit *unit)
{
    struct coverage coverage = {0};
    for (uint32_t i = unit->first_range; i != NONE; i = model->ranges.items[i].next_of_unit)
        FOR_EACH (const struct routine, routine, routines_of(model, &model->ranges.items[i]))
            add_routine(model, routine, &coverage);
    return coverage;
}

struct coverage model_coverage(const struct model *model)
{
    struct coverage coverage = {0};
    FOR_EACH (const struct routine, routine, model->routines)
        add_routine(model, routine, &coverage);
    return coverage;
}

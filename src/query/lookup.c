/* From an address to a routine, a file and a line. */
#include "query/program.h"

bool m2d_has_routines(const m2d_program *program)
{
    return program->model.routines.count;
}

uint64_t m2d_base(const m2d_program *program)
{
    return program->model.layout.base;
}

bool m2d_segment_rva(const m2d_program *program, uint32_t segment, uint64_t *rva)
{
    FOR_EACH (const struct segment, known, program->model.segments) {
        if (known->label == segment) {
            *rva = known->rva;
            return true;
        }
    }
    return false;
}

/* Delphi 2 to 7 give two stretches one number, and count offsets in both from the first. */
bool m2d_segment_holds(const m2d_program *program, uint32_t segment, uint64_t offset)
{
    uint64_t start;
    if (offset > UINT32_MAX || !m2d_segment_rva(program, segment, &start))
        return false;
    FOR_EACH (const struct segment, known, program->model.segments)
        if (known->label == segment && start + offset - known->rva < known->size)
            return true;
    return false;
}

m2d_place m2d_lookup(const m2d_program *program, uint64_t rva)
{
    const struct model *model = &program->model;
    const struct routine *routine =
        rva <= UINT32_MAX ? model_routine_at(model, (uint32_t)rva) : NULL;
    if (!routine)
        return (m2d_place){0};
    const struct line *line = model_line_at(model, routine, (uint32_t)rva);
    return (m2d_place){routine->name.at, (uint32_t)rva - routine->start,
                       line ? model->files.items[line->file].at : NULL, line ? line->number : 0};
}

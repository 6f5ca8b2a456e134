/* From an address to a routine, a file and a line. */
#include "query/program.h"

bool m2d_has_routines(const m2d_program *program)
{
    return program->parts ? parts_have_code(program->parts) : program->model.routines.count > 0;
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

static void set_line(const struct model *model, uint32_t file, uint32_t line, m2d_place *place)
{
    place->file = line ? model->files.items[file].at : NULL;
    place->line = line;
}

size_t m2d_lookup_frames(const m2d_program *program, uint64_t rva, m2d_place *frames, size_t room)
{
    const struct model *model = program_model_at(program, rva);
    const struct routine *routine = model ? model_routine_at(model, (uint32_t)rva) : NULL;
    if (!routine)
        return 0;
    size_t count = 0;
    m2d_place frame = {.routine = routine->name.at, .offset = (uint32_t)rva - routine->start};
    for (const struct scope *scope = scope_of(model, routine);
         scope && (scope = scope_child_at(&model->scopes, scope, (uint32_t)rva));) {
        if (scope->kind != SCOPE_INLINED)
            continue;
        set_line(model, scope->call_file, scope->call_line, &frame);
        if (count++ < room)
            frames[count - 1] = frame;
        frame = (m2d_place){.routine = scope->name.at};
    }
    struct line line = model_line_at(model, routine, (uint32_t)rva);
    set_line(model, line.file, line.number, &frame);
    if (count < room)
        frames[count] = frame;
    return count + 1;
}

m2d_place m2d_lookup(const m2d_program *program, uint64_t rva)
{
    m2d_place place = {0};
    m2d_lookup_frames(program, rva, &place, 1);
    return place;
}

bool m2d_check_reading(const m2d_program *program, m2d_report *report)
{
    return !program->parts || parts_take_faults(program->parts, report);
}

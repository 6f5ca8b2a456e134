/* Which of a program's code has frames. */
#include "query/program.h"

/* Sorted, and joined where they touch. */
static bool list_framed(m2d_program *program, struct span_list *framed, m2d_report *report)
{
    struct source *source = program->source;
    if (program->is_image && !code_find_functions(&program->code, report))
        return false;
    FOR_EACH (const struct runtime_function, function, program->code.functions)
        if (!ARRAY_PUSH(*framed, (struct span){function->start, function->end}))
            return false;
    if ((source && source->kind->list_framed &&
         !source->kind->list_framed(source, framed, report)) ||
        !ARRAY_SORT(*framed))
        return false;
    size_t kept = 0;
    FOR_EACH (const struct span, span, *framed) {
        if (kept && span->start <= framed->items[kept - 1].end)
            framed->items[kept - 1].end = MAX(framed->items[kept - 1].end, span->end);
        else if (span->start < span->end)
            framed->items[kept++] = *span;
    }
    framed->count = kept;
    return true;
}

/* What follows a routine's last frame and last line is padding or data, and is not reported. */
static void tell_gaps(const struct model *model, const struct routine *routine,
                      const struct span_list *framed,
                      void (*on_gap)(const m2d_gap *gap, void *context), void *context)
{
    struct lines lines = lines_of(model, routine);
    uint32_t at = routine->start, end = routine_end(routine),
             last_code = lines.count ? lines.items[lines.count - 1].rva : at;
    uint32_t next = ARRAY_FIND(*framed, at) + 1;
    for (at = next ? MAX(at, framed->items[next - 1].end) : at; at < end;
         at = framed->items[next++].end) {
        bool has_more = next < framed->count && framed->items[next].start < end;
        if (has_more || at <= last_code)
            on_gap(&(m2d_gap){routine->name.at, at - routine->start, at,
                              (has_more ? framed->items[next].start : end) - at},
                   context);
        if (!has_more)
            return;
    }
}

bool m2d_frames(m2d_program *program, uint64_t *framed_bytes,
                void (*on_gap)(const m2d_gap *gap, void *context), void *context,
                m2d_report *report)
{
    struct span_list framed = {0};
    bool succeeded = list_framed(program, &framed, report);
    *framed_bytes = 0;
    FOR_EACH (const struct span, span, framed)
        *framed_bytes += span->end - span->start;
    const struct model *model =
        program->parts && on_gap ? parts_whole_model(program->parts) : &program->model;
    /* On Win64 a routine with no unwind data is a leaf, which needs none. */
    if (succeeded && on_gap && model && framed.count && !model->layout.is64)
        FOR_EACH (const struct routine, routine, model->routines)
            tell_gaps(model, routine, &framed, on_gap, context);
    free(framed.items);
    return report_conclude(report, succeeded);
}

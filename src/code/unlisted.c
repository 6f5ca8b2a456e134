/* Gives a name to each routine that the source leaves out, so that its samples are not charged to
 * the routine before it. */

#include "code/passes.h"
#include "model/insert.h"

/* `next` is the index of a routine that starts no later. It moves on, for the next question. */
static bool is_listed(const struct model *model, uint32_t rva, size_t *next)
{
    while (*next < model->routines.count && model->routines.items[*next].start < rva)
        ++*next;
    return *next < model->routines.count && model->routines.items[*next].start == rva;
}

/* An entry that goes on from another's prologue is for a part of that routine. */
static bool is_own_routine(const struct code *code, const struct runtime_function *function)
{
    struct prologue prologue;
    const struct section *section = section_at(&code->image->layout, function->start);
    return function->start < function->end && section && section_is_code(section) &&
           win64_read_prologue(code->image, function->unwind_info, &prologue) &&
           !prologue.is_chained;
}

bool add_unlisted_routines(struct model *model, struct code *code, m2d_report *report)
{
    if (!code_find_functions(code, report))
        return false;
    struct span_list unlisted = {0};
    size_t next = 0;
    bool succeeded = true;
    FOR_EACH (const struct runtime_function, function, code->functions)
        if (succeeded && !is_listed(model, function->start, &next) &&
            is_own_routine(code, function))
            succeeded = ARRAY_PUSH(unlisted, (struct span){function->start, function->end});
    FOR_EACH (const struct procedure, procedure, code->survey.procedures)
        if (succeeded && !procedure->is_listed && procedure->is_apart &&
            (procedure->is_convincing || (procedure->is_called && procedure->is_closed)) &&
            !win64_function_at(&code->functions, procedure->start))
            succeeded = ARRAY_PUSH(unlisted, (struct span){procedure->start, procedure->end});
    succeeded = succeeded && ARRAY_SORT(unlisted) && model_insert_routines(model, &unlisted);
    free(unlisted.items);
    return succeeded;
}

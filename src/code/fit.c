#include "code/fit.h"

#include "code/prologues.h"

/* In the right image, nearly every routine with an exact size begins or ends as one does. */
static bool check_outlines(struct source *source, const struct model *model,
                           const struct code *code)
{
    enum { TOLERATED_ONE_IN = 10 };
    uint64_t odd = source->routines_outside_code, all = odd;
    FOR_EACH (const struct routine, routine, model->routines) {
        if (routine->naming == NAMING_MADE_UP)
            continue;
        all++;
        odd += !looks_like_routine(code_at(code, routine->start, routine->size));
    }
    return odd <= all / TOLERATED_ONE_IN ||
           source_mismatch(
               source, &source->fault,
               "%" PRIu64 " of its %" PRIu64 " routines are not where the image has one", odd, all);
}

/* Listed routines that start in the middle of what the image shows to be another. */
struct misplaced {
    uint64_t count;
    uint32_t first, first_within; /* its start, and that of the routine which it lies in */
};

static void note_misplaced(struct misplaced *misplaced, uint32_t start, uint32_t within)
{
    if (!misplaced->count++)
        *misplaced = (struct misplaced){1, start, within};
}

/* Assembler code can have a second entry, so one such routine proves nothing, nor do a few in a
 * large program. */
static bool judge(struct source *source, const struct model *model, struct misplaced misplaced)
{
    enum { TOLERATED_ONE_IN = 2000 };
    if (misplaced.count <= 1 + model->routines.count / TOLERATED_ONE_IN)
        return true;
    const struct routine *routine = model_routine_at(model, misplaced.first);
    return source_mismatch(
        source, &source->fault,
        "%" PRIu64 " of its routines start in the middle of the image's, as %.*s at RVA %#" PRIx32
        " does in the one at %#" PRIx32,
        misplaced.count, TEXT_ARGS(routine->name), misplaced.first, misplaced.first_within);
}

/* Where a source is stale, calls lead to code that it does not list, and that code runs on through
 * the start of what it does list. */
static struct misplaced misplaced_by_calls(const struct code *code)
{
    struct misplaced misplaced = {0};
    FOR_EACH (const struct procedure, procedure, code->survey.procedures)
        if (procedure->is_called && procedure->overruns)
            note_misplaced(&misplaced, procedure->end, procedure->start);
    return misplaced;
}

/* Win64's unwind data says where routines start and end. */
static struct misplaced misplaced_by_unwind_data(const struct model *model, const struct code *code)
{
    struct misplaced misplaced = {0};
    uint32_t next = 0;
    FOR_EACH (const struct runtime_function, function, code->functions) {
        while (next < model->routines.count && model->routines.items[next].start < function->start)
            next++;
        const struct routine *routine =
            next < model->routines.count ? &model->routines.items[next] : NULL;
        if (routine && routine->start > function->start && routine->start < function->end &&
            routine->naming != NAMING_MADE_UP)
            note_misplaced(&misplaced, routine->start, function->start);
    }
    return misplaced;
}

bool check_fit(struct source *source, const struct model *model, struct code *code)
{
    /* What lies within the image, or has its id, belongs to it. */
    if (!source->image || source->origin == ORIGIN_EMBEDDED || source->origin == ORIGIN_LINKED)
        return true;
    if (source->kind == &TD32_SOURCE &&
        !(code_load(code, &source->fault) && check_outlines(source, model, code)))
        return false;
    return code_find_functions(code, &source->fault) &&
           judge(source, model, misplaced_by_unwind_data(model, code)) &&
           code_survey(code, model, &source->fault) &&
           judge(source, model, misplaced_by_calls(code));
}

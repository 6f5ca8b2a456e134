#include "code/fit.h"

#include <inttypes.h>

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

bool check_fit(struct source *source, const struct model *model)
{
    if (source->kind != &TD32_SOURCE || !source->image || source->origin == ORIGIN_EMBEDDED)
        return true;
    struct code code;
    bool fits =
        code_load(&code, source->image, &source->fault) && check_outlines(source, model, &code);
    code_free(&code);
    return fits;
}

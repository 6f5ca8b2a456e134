#include "model/remainder.h"

/* Routines in a row make one range, which no described routine lies in. */
static bool add_routines(const struct model *model, const struct range *range,
                         struct model *remainder)
{
    bool is_in_range = false;
    FOR_EACH (const struct routine, routine, routines_of(model, range)) {
        if (!routine->is_in_compilers_dwarf) {
            if (!ARRAY_PUSH(remainder->routines, *routine) ||
                (!is_in_range &&
                 !ARRAY_PUSH(remainder->ranges,
                             (struct range){.start = routine->start, .unit = range->unit})))
                return false;
            remainder->ranges.items[remainder->ranges.count - 1].end = routine_end(routine);
        }
        is_in_range = !routine->is_in_compilers_dwarf;
    }
    return true;
}

bool model_remainder(const struct model *model, struct model *remainder)
{
    *remainder = (struct model){.layout = model->layout,
                                .types = model->types,
                                .scopes = model->scopes,
                                .lines = model->lines,
                                .files = model->files};
    FOR_EACH (const struct range, range, model->ranges)
        if (!add_routines(model, range, remainder))
            return false;
    /* A global has a type only from the compiler. */
    FOR_EACH (const struct variable, variable, model->variables)
        if (!variable->type && !ARRAY_PUSH(remainder->variables, *variable))
            return false;
    return ARRAY_APPEND(remainder->units, model->units) &&
           model_link(remainder, &(struct dropped){0});
}

void remainder_free(struct model *remainder)
{
    free(remainder->units.items);
    free(remainder->ranges.items);
    free(remainder->routines.items);
    free(remainder->variables.items);
}

/* The rules that hold for every source: order, sizes, no overlaps. */
#include "model/finish.h"

#include "model/indices.h"

/* Ranges of one unit that lie closer than this are parted only by padding. */
enum { MAX_PADDING = 64 };

bool model_settle_ranges(struct model *model)
{
    if (!ARRAY_SORT(model->ranges))
        return false;
    size_t kept = 0;
    FOR_EACH (const struct range, range, model->ranges) {
        struct range *last = kept ? &model->ranges.items[kept - 1] : NULL;
        if (last && last->unit == range->unit && range->start < last->end) {
            last->end = MAX(last->end, range->end);
            continue;
        }
        if (last && last->start == range->start) {
            if (range->end > last->end)
                *last = *range;
            continue;
        }
        if (last)
            last->end = MIN(last->end, range->start);
        model->ranges.items[kept++] = *range;
    }
    model->ranges.count = kept;
    return true;
}

/* Of the entries at one address, the first with a name stands for all. Returns the index after
 * them. */
static size_t choose_among_aliases(struct model *model, size_t first, struct routine *chosen,
                                   struct dropped *dropped)
{
    const struct routine *all = model->routines.items;
    size_t next = first + 1;
    *chosen = all[first];
    for (; next < model->routines.count && all[next].start == chosen->start; next++) {
        uint32_t size = MAX(chosen->size, all[next].size);
        if (!chosen->name.size)
            *chosen = all[next];
        else
            dropped->aliases += all[next].name.size != 0;
        chosen->size = size;
    }
    return next;
}

static bool size_routines(struct model *model, struct fences *fences, struct dropped *dropped)
{
    const struct range *range = NULL;
    size_t kept = 0;
    for (size_t next = 0; next < model->routines.count;) {
        struct routine routine;
        next = choose_among_aliases(model, next, &routine, dropped);
        range = model_range_at(model, routine.start, range);
        if (!range) {
            dropped->symbols++;
        } else if (!routine.name.size) {
            if (!ARRAY_PUSH(*fences, routine.start))
                return false;
        } else {
            uint32_t end = range->end;
            if (next < model->routines.count)
                end = MIN(end, model->routines.items[next].start);
            if (!routine.size || routine.size > end - routine.start)
                routine.size = end - routine.start;
            model->routines.items[kept++] = routine;
        }
    }
    model->routines.count = kept;
    return true;
}

static void join_ranges(struct model *model)
{
    size_t kept = 0;
    FOR_EACH (const struct range, range, model->ranges) {
        struct range *last = kept ? &model->ranges.items[kept - 1] : NULL;
        if (last && last->unit == range->unit && range->start - last->end < MAX_PADDING &&
            section_at(&model->layout, last->start) == section_at(&model->layout, range->start))
            last->end = range->end;
        else
            model->ranges.items[kept++] = *range;
    }
    model->ranges.count = kept;
}

static void link_ranges(struct model *model)
{
    uint32_t routine = (uint32_t)model->routines.count;
    for (uint32_t i = (uint32_t)model->ranges.count; i--;) {
        struct range *range = &model->ranges.items[i];
        struct unit *unit = &model->units.items[range->unit];
        uint32_t end = routine;
        while (routine && model->routines.items[routine - 1].start >= range->start)
            routine--;
        range->first_routine = routine;
        range->routine_count = end - routine;
        range->next_of_unit = unit->first_range;
        unit->first_range = i;
    }
}

/* Sorts by address, drops what lies outside the image or repeats, and then groups by unit. */
static bool link_variables(struct model *model, struct dropped *dropped)
{
    struct variable *grouped = array_new(model->variables.count, sizeof *grouped);
    if (!grouped || !ARRAY_SORT(model->variables)) {
        free(grouped);
        return false;
    }
    size_t kept = 0;
    FOR_EACH (const struct variable, variable, model->variables) {
        if (!section_at(&model->layout, variable->rva) || !variable->name.size) {
            dropped->symbols++;
        } else if (kept && model->variables.items[kept - 1].rva == variable->rva) {
            struct variable *first = &model->variables.items[kept - 1];
            first->type = first->type ? first->type : variable->type;
            dropped->aliases++;
        } else {
            model->units.items[variable->unit].variable_count++;
            model->variables.items[kept++] = *variable;
        }
    }
    model->variables.count = model->variables.capacity = kept;
    uint32_t first = 0;
    FOR_EACH (struct unit, unit, model->units) {
        unit->first_variable = first;
        first += unit->variable_count;
        unit->variable_count = 0;
    }
    FOR_EACH (const struct variable, variable, model->variables) {
        struct unit *unit = &model->units.items[variable->unit];
        grouped[unit->first_variable + unit->variable_count++] = *variable;
    }
    free(model->variables.items);
    model->variables.items = grouped;
    return true;
}

bool model_link(struct model *model, struct dropped *dropped)
{
    FOR_EACH (struct unit, unit, model->units) {
        unit->first_range = NONE;
        unit->variable_count = 0;
    }
    link_ranges(model);
    return link_variables(model, dropped);
}

/* A source with no segment numbers of its own takes those of the sections. */
static bool number_segments(struct model *model)
{
    if (model->segments.count)
        return true;
    for (uint32_t i = 0; i < model->layout.count; i++) {
        const struct section *section = &model->layout.items[i];
        if (!ARRAY_PUSH(model->segments, (struct segment){i + 1, section->rva, section->size}))
            return false;
    }
    return true;
}

bool model_link_ranges(struct model *model)
{
    if (!model_settle_ranges(model))
        return false;
    join_ranges(model);
    return model_link(model, &(struct dropped){0});
}

static bool finish_types(struct model *model)
{
    uint32_t *numbers = NULL;
    if (!model->types.count)
        return true;
    bool succeeded = types_settle(&model->types) && types_share(&model->types, &numbers);
    if (succeeded)
        model_renumber(model, &(struct renumbering){.tables[INDEX_TYPE] = numbers});
    free(numbers);
    return succeeded;
}

bool model_finish(struct model *model, struct dropped *dropped)
{
    struct fences fences = {0};
    bool succeeded = number_segments(model) && model_settle_ranges(model) &&
                     ARRAY_SORT(model->routines) && size_routines(model, &fences, dropped) &&
                     model_attach_lines(model, &fences, dropped);
    succeeded = succeeded && ARRAY_APPEND(model->fences, fences) && ARRAY_SORT(model->fences) &&
                ARRAY_SORT(model->name_hints);
    free(fences.items);
    ARRAY_TRIM(model->routines);
    ARRAY_TRIM(model->lines);
    if (succeeded)
        join_ranges(model);
    return succeeded && model_link(model, dropped) && scopes_settle(&model->scopes) &&
           finish_types(model);
}

/* Makes one model of several. */

#include "model/agreement.h"
#include "model/model.h"

/* The numbers that the other model's units and files have in this one. */
struct renumbering {
    uint32_t *units, *files;
};

static bool renumber(struct model *model, struct model *other, struct renumbering *numbers)
{
    numbers->units = array_new(other->units.count, sizeof(uint32_t));
    numbers->files = array_new(other->files.count, sizeof(uint32_t));
    bool succeeded = numbers->units && numbers->files;
    for (size_t i = 0; succeeded && i < other->units.count; i++)
        succeeded = (numbers->units[i] = model_add_unit(model, other->units.items[i].name,
                                                        other->units.items[i].language)) != NONE;
    for (size_t i = 0; succeeded && i < other->files.count; i++)
        succeeded = (numbers->files[i] = names_add(&model->files, other->files.items[i])) != NONE;
    pool_adopt(&model->pool, &other->pool);
    return succeeded;
}

static bool append_variables(struct model *model, const struct model *other,
                             const struct renumbering *numbers)
{
    if (!ARRAY_RESERVE(model->variables, other->variables.count))
        return false;
    FOR_EACH (const struct variable, variable, other->variables)
        model->variables.items[model->variables.count++] = (struct variable){
            .rva = variable->rva, .unit = numbers->units[variable->unit], .name = variable->name};
    return true;
}

static bool append_all(struct model *model, const struct model *other,
                       const struct renumbering *numbers)
{
    if (!ARRAY_RESERVE(model->ranges, other->ranges.count) ||
        !ARRAY_RESERVE(model->routines, other->routines.count) ||
        !ARRAY_RESERVE(model->lines, other->lines.count))
        return false;
    FOR_EACH (const struct range, range, other->ranges)
        model->ranges.items[model->ranges.count++] = (struct range){
            .start = range->start, .end = range->end, .unit = numbers->units[range->unit]};
    FOR_EACH (const struct routine, routine, other->routines)
        model->routines.items[model->routines.count++] = *routine;
    FOR_EACH (const struct line, line, other->lines)
        model->lines.items[model->lines.count++] =
            (struct line){line->rva, line->number, numbers->files[line->file]};
    return append_variables(model, other, numbers);
}

bool model_append(struct model *model, struct model *other)
{
    struct renumbering numbers;
    bool succeeded = renumber(model, other, &numbers) && append_all(model, other, &numbers);
    free(numbers.units);
    free(numbers.files);
    return succeeded;
}

/* What a merge adds. It is kept apart until the end, so that the model can still be asked. */
struct additions {
    ARRAY(struct range) ranges;
    ARRAY(struct routine) routines;
    ARRAY(struct line) lines;
};

static bool take_lines(struct additions *added, struct lines lines, const uint32_t *files)
{
    if (!ARRAY_RESERVE(added->lines, lines.count))
        return false;
    FOR_EACH (const struct line, line, lines)
        added->lines.items[added->lines.count++] =
            (struct line){line->rva, line->number, files ? files[line->file] : line->file};
    return true;
}

static bool merge_routine(struct model *model, const struct model *other,
                          const struct routine *theirs, const struct renumbering *numbers,
                          uint32_t unit, struct additions *added)
{
    const struct routine *found = model_routine_at(model, theirs->start);
    struct routine *ours = found && found->start == theirs->start
                               ? &model->routines.items[found - model->routines.items]
                               : NULL;
    bool is_declared = theirs->naming == NAMING_DECLARED;
    /* A map that contradicts an exact source is wrong there, though it was not found to be stale.
     */
    if (is_declared && found && found->naming != NAMING_MADE_UP &&
        !(ours && names_agree(theirs->name, ours->name)))
        return true;
    if (ours && theirs->naming < ours->naming) {
        ours->name = theirs->name;
        ours->naming = theirs->naming;
    }
    /* Delphi's finally handlers follow a routine's exact end, and only the map counts them in. */
    if (ours && is_declared)
        ours->size = MAX(ours->size, theirs->size);
    if (!(found && found->line_count) &&
        !take_lines(added, lines_of(other, theirs), numbers->files))
        return false;
    const struct range *range = model_range_at(model, theirs->start, NULL);
    if (!ARRAY_PUSH(added->ranges, (struct range){.start = theirs->start,
                                                  .end = routine_end(theirs),
                                                  .unit = range ? range->unit : unit}))
        return false;
    return ours || (found && theirs->naming == NAMING_MADE_UP) ||
           ARRAY_PUSH(added->routines, (struct routine){.start = theirs->start,
                                                        .size = theirs->size,
                                                        .name = theirs->name,
                                                        .naming = theirs->naming});
}

static bool gather_additions(struct model *model, const struct model *other,
                             const struct renumbering *numbers, struct additions *added)
{
    FOR_EACH (const struct routine, routine, model->routines)
        if (!take_lines(added, lines_of(model, routine), NULL))
            return false;
    FOR_EACH (const struct range, range, other->ranges)
        FOR_EACH (const struct routine, routine, routines_of(other, range))
            if (!merge_routine(model, other, routine, numbers, numbers->units[range->unit], added))
                return false;
    return true;
}

static bool apply_additions(struct model *model, struct additions *added)
{
    if (!ARRAY_RESERVE(model->ranges, added->ranges.count) ||
        !ARRAY_RESERVE(model->routines, added->routines.count))
        return false;
    size_t kept = 0;
    FOR_EACH (struct routine, routine, model->routines) {
        routine->line_count = 0;
        if (routine->naming != NAMING_MADE_UP || !kept ||
            routine->start >= routine_end(&model->routines.items[kept - 1]))
            model->routines.items[kept++] = *routine;
    }
    model->routines.count = kept;
    FOR_EACH (const struct range, range, added->ranges)
        model->ranges.items[model->ranges.count++] = *range;
    FOR_EACH (const struct routine, routine, added->routines)
        model->routines.items[model->routines.count++] = *routine;
    free(model->lines.items);
    model->lines.items = added->lines.items;
    model->lines.count = model->lines.capacity = added->lines.count;
    added->lines.items = NULL;
    return true;
}

/* A map's segment numbers are the ones that users know. */
static bool take_segments(struct model *model, const struct model *other)
{
    bool succeeded = true;
    model->segments.count = 0;
    FOR_EACH (const struct segment, segment, other->segments)
        succeeded = succeeded && ARRAY_PUSH(model->segments, *segment);
    return succeeded;
}

bool model_merge(struct model *model, struct model *other)
{
    struct renumbering numbers;
    struct additions added = {0};
    bool succeeded = renumber(model, other, &numbers) &&
                     gather_additions(model, other, &numbers, &added) &&
                     apply_additions(model, &added) && append_variables(model, other, &numbers) &&
                     take_segments(model, other) && model_finish(model, &(struct dropped){0});
    free(numbers.units);
    free(numbers.files);
    free(added.ranges.items);
    free(added.routines.items);
    free(added.lines.items);
    return succeeded;
}

bool model_rename_files(struct model *model, const struct text *paths)
{
    struct names files = {0};
    uint32_t *numbers = array_new(model->files.count, sizeof *numbers);
    bool succeeded = numbers;
    for (size_t i = 0; succeeded && i < model->files.count; i++)
        succeeded = (numbers[i] = names_add(&files, paths[i])) != NONE;
    if (succeeded && files.count < model->files.count)
        FOR_EACH (struct line, line, model->lines)
            line->file = numbers[line->file];
    names_free(succeeded ? &model->files : &files);
    if (succeeded)
        model->files = files;
    free(numbers);
    return succeeded;
}

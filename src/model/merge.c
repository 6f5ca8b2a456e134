/* Makes one model of several. */
#include "model/agreement.h"
#include "model/indices.h"

/* Moves into `model` all that routines and variables refer to: units, files, types, scopes and
 * names. The other's ranges, routines, lines and variables then hold the indices of `model`. */
static bool adopt_referents(struct model *model, struct model *other)
{
    uint32_t *units = array_new(other->units.count, sizeof *units);
    uint32_t *files = array_new(other->files.count, sizeof *files);
    bool succeeded = units && files;
    for (size_t i = 0; succeeded && i < other->units.count; i++)
        succeeded = (units[i] = model_add_unit(model, other->units.items[i].name,
                                               other->units.items[i].language)) != NONE;
    for (size_t i = 0; succeeded && i < other->files.count; i++)
        succeeded = (files[i] = names_add(&model->files, other->files.items[i])) != NONE;
    struct scopes *ours = &model->scopes, *theirs = &other->scopes;
    struct renumbering renumbering = {
        .tables = {[INDEX_UNIT] = units, [INDEX_FILE] = files},
        .shifts = {[INDEX_TYPE] = (uint32_t)model->types.count,
                   [INDEX_MEMBER] = (uint32_t)model->types.members.count,
                   [INDEX_SCOPE] = (uint32_t)ours->count,
                   [INDEX_SPAN] = (uint32_t)ours->spans.count,
                   [INDEX_LOCATION] = (uint32_t)ours->locations.count,
                   [INDEX_EXPRESSION] = (uint32_t)ours->expressions.count}};
    if (succeeded)
        model_renumber(other, &renumbering);
    free(units);
    free(files);
    pool_adopt(&model->pool, &other->pool);
    return succeeded && line_table_adopt_pages(&model->lines, &other->lines) &&
           ARRAY_APPEND(model->types, other->types) &&
           ARRAY_APPEND(model->types.members, other->types.members) &&
           ARRAY_APPEND(model->name_hints, other->name_hints) && ARRAY_APPEND(*ours, *theirs) &&
           ARRAY_APPEND(ours->spans, theirs->spans) && ARRAY_APPEND(ours->locals, theirs->locals) &&
           ARRAY_APPEND(ours->locations, theirs->locations) &&
           ARRAY_APPEND(ours->calls, theirs->calls) &&
           ARRAY_APPEND(ours->expressions, theirs->expressions);
}

bool model_append(struct model *model, struct model *other)
{
    return adopt_referents(model, other) && ARRAY_APPEND(model->ranges, other->ranges) &&
           ARRAY_APPEND(model->routines, other->routines) &&
           ARRAY_APPEND(model->lines, other->lines) &&
           ARRAY_APPEND(model->variables, other->variables);
}

/* What a merge adds. It is kept apart until the end, so that the model can still be asked. */
struct additions {
    ARRAY(struct range) ranges;
    ARRAY(struct routine) routines;
    ARRAY(struct line_row) lines; /* of both models */
};

/* Two sources have a routine at one address. Ours takes what is better in theirs. */
static bool improve_routine(struct pool *pool, struct routine *ours, const struct routine *theirs)
{
    if (theirs->naming < ours->naming) {
        ours->name = theirs->name;
        ours->naming = theirs->naming;
    } else if (theirs->naming == NAMING_CASELESS && ours->naming == NAMING_DERIVED &&
               text_find(theirs->name, ".") && !text_starts(theirs->name, "_Z")) {
        /* The mangled name tells overloads apart, and has the outer routines. */
        char *name = pool_take(pool, theirs->name.size);
        if (!name)
            return false;
        memcpy(name, theirs->name.at, theirs->name.size);
        copy_letter_case(name, theirs->name.size, ours->name);
        ours->name = (struct text){name, theirs->name.size};
    }
    /* Delphi's finally handlers follow a routine's exact end, and only the map counts them in. */
    if (theirs->naming == NAMING_DECLARED)
        ours->size = MAX(ours->size, theirs->size);
    if (!ours->scope)
        ours->scope = theirs->scope;
    return true;
}

static bool merge_routine(struct model *model, const struct model *other,
                          const struct routine *theirs, uint32_t unit, struct additions *added)
{
    const struct routine *covering = model_routine_at(model, theirs->start);
    bool is_same = covering && covering->start == theirs->start;
    /* A map that contradicts an exact source is wrong there, though it was not found to be
     * stale. */
    if (theirs->naming == NAMING_DECLARED && covering && covering->naming != NAMING_MADE_UP &&
        !(is_same && names_agree(theirs->name, covering->name)))
        return true;
    if (is_same &&
        !improve_routine(&model->pool, &model->routines.items[covering - model->routines.items],
                         theirs))
        return false;
    if (!(covering && covering->line_count) && !ARRAY_APPEND(added->lines, lines_of(other, theirs)))
        return false;
    const struct range *range = model_range_at(model, theirs->start, NULL);
    if (!ARRAY_PUSH(added->ranges, (struct range){.start = theirs->start,
                                                  .end = routine_end(theirs),
                                                  .unit = range ? range->unit : unit}))
        return false;
    return is_same || (covering && theirs->naming == NAMING_MADE_UP) ||
           ARRAY_PUSH(added->routines, *theirs);
}

static bool gather_additions(struct model *model, const struct model *other,
                             struct additions *added)
{
    FOR_EACH (const struct routine, routine, model->routines)
        if (!ARRAY_APPEND(added->lines, lines_of(model, routine)))
            return false;
    FOR_EACH (const struct range, range, other->ranges)
        FOR_EACH (const struct routine, routine, routines_of(other, range))
            if (!merge_routine(model, other, routine, range->unit, added))
                return false;
    return true;
}

static bool apply_additions(struct model *model, const struct additions *added)
{
    /* A routine that was made up for stray lines gives way to one that has grown over it. */
    size_t kept = 0;
    FOR_EACH (const struct routine, routine, model->routines)
        if (routine->naming != NAMING_MADE_UP || !kept ||
            routine->start >= routine_end(&model->routines.items[kept - 1]))
            model->routines.items[kept++] = *routine;
    model->routines.count = kept;
    model->lines.count = 0;
    if (!ARRAY_APPEND(model->ranges, added->ranges) ||
        !ARRAY_APPEND(model->routines, added->routines))
        return false;
    FOR_EACH (struct routine, routine, model->routines)
        routine->line_count = 0;
    return ARRAY_APPEND(model->lines, added->lines);
}

bool model_merge(struct model *model, struct model *other)
{
    struct additions added = {0};
    model->segments.count = 0; /* a map's segment numbers are the ones that users know */
    bool succeeded =
        adopt_referents(model, other) && gather_additions(model, other, &added) &&
        apply_additions(model, &added) && ARRAY_APPEND(model->variables, other->variables) &&
        ARRAY_APPEND(model->segments, other->segments) &&
        ARRAY_APPEND(model->fences, other->fences) && model_finish(model, &(struct dropped){0});
    free(added.ranges.items);
    free(added.routines.items);
    free(added.lines.items);
    return succeeded;
}

bool model_rename_files(struct model *model, const struct text *paths,
                        const struct file_facts *facts)
{
    struct names files = {0};
    uint32_t *numbers = array_new(model->files.count, sizeof *numbers);
    struct file_facts *kept_facts = array_zeroed(model->files.count, sizeof *kept_facts);
    bool succeeded = numbers && kept_facts;
    for (size_t i = 0; succeeded && i < model->files.count; i++) {
        succeeded = (numbers[i] = names_add(&files, paths[i])) != NONE;
        if (succeeded && facts[i].is_as_asked)
            kept_facts[numbers[i]] = facts[i];
    }
    if (succeeded && files.count < model->files.count)
        model_renumber(model, &(struct renumbering){.tables[INDEX_FILE] = numbers});
    names_free(succeeded ? &model->files : &files);
    free(succeeded ? model->file_facts : kept_facts);
    if (succeeded) {
        model->files = files;
        model->file_facts = kept_facts;
    }
    free(numbers);
    return succeeded;
}

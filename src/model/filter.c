#include "model/filter.h"

enum { INCLUDED = 1, EXCLUDED = 2 };

static uint32_t segment_label(struct text pattern)
{
    char digits[5] = {0};
    if (pattern.size != 4 || !is_digit(*pattern.at))
        return NONE;
    memcpy(digits, pattern.at, 4);
    return strspn(digits, "0123456789ABCDEFabcdef") == 4 ? (uint32_t)strtoul(digits, NULL, 16)
                                                         : NONE;
}

/* Up to the next separator that is not within a [set]. */
static size_t pattern_size(const char *list)
{
    size_t size = strcspn(list, ";,[");
    while (list[size] == '[') {
        size_t set_size = strcspn(list + size, "];");
        size += list[size + set_size] == ']' ? set_size : 1;
        size += strcspn(list + size, ";,[");
    }
    return size;
}

bool filter_add(struct filter *filter, const char *list, bool includes)
{
    for (size_t size; *list; list += size + (list[size] != '\0')) {
        size = pattern_size(list);
        struct text text = text_trim((struct text){list, size});
        if (text.size &&
            !ARRAY_PUSH(*filter, (struct pattern){text, segment_label(text), includes, false}))
            return false;
        filter->has_includes |= includes && text.size;
    }
    return true;
}

static uint8_t mark(struct pattern *pattern)
{
    atomic_store_explicit(&pattern->has_matched, true, memory_order_relaxed);
    return pattern->includes ? INCLUDED : EXCLUDED;
}

static uint8_t judge_unit(struct filter *filter, const struct unit *unit)
{
    uint8_t verdict = 0;
    FOR_EACH (struct pattern, pattern, *filter)
        if (pattern->segment == NONE && text_matches(unit->name, pattern->text, true))
            verdict |= mark(pattern);
    return verdict;
}

static uint8_t judge_segment(struct filter *filter, const struct segment *segment)
{
    uint8_t verdict = 0;
    FOR_EACH (struct pattern, pattern, *filter)
        if (pattern->segment == segment->label)
            verdict |= mark(pattern);
    return verdict;
}

/* `verdicts` has those of the units, and then those of the segments. */
static bool is_kept(const struct model *model, const struct filter *filter, const uint8_t *verdicts,
                    uint32_t unit, uint32_t rva)
{
    unsigned verdict = verdicts[unit] | (filter->has_includes ? 0 : INCLUDED);
    for (size_t i = 0; i < model->segments.count; i++)
        if (rva - model->segments.items[i].rva < model->segments.items[i].size)
            verdict |= verdicts[model->units.count + i];
    return verdict == INCLUDED;
}

static void keep_chosen(struct model *model, const struct filter *filter, const uint8_t *verdicts)
{
    size_t ranges = 0, routines = 0, variables = 0;
    FOR_EACH (const struct range, range, model->ranges) {
        if (!is_kept(model, filter, verdicts, range->unit, range->start))
            continue;
        FOR_EACH (const struct routine, routine, routines_of(model, range))
            model->routines.items[routines++] = *routine;
        model->ranges.items[ranges++] = *range;
    }
    FOR_EACH (const struct variable, variable, model->variables)
        if (is_kept(model, filter, verdicts, variable->unit, variable->rva))
            model->variables.items[variables++] = *variable;
    model->ranges.count = ranges;
    model->routines.count = routines;
    model->variables.count = variables;
}

bool model_filter(struct model *model, struct filter *filter)
{
    if (!filter->count)
        return true;
    uint8_t *verdicts = array_zeroed(model->units.count + model->segments.count + 1, 1);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < model->units.count; i++)
        verdicts[i] = judge_unit(filter, &model->units.items[i]);
    for (size_t i = 0; i < model->segments.count; i++)
        verdicts[model->units.count + i] = judge_segment(filter, &model->segments.items[i]);
    keep_chosen(model, filter, verdicts);
    free(verdicts);
    return model_link(model, &(struct dropped){0});
}

void filter_warn_of_unmatched(const struct filter *filter, m2d_report *report)
{
    FOR_EACH (const struct pattern, pattern, *filter)
        if (!pattern->has_matched)
            NOTE(
                report, M2D_WARNING, NULL, "--%s \"%.*s\" matches no %s\n%s",
                pattern->includes ? "include" : "exclude", TEXT_ARGS(pattern->text),
                pattern->segment == NONE ? "unit" : "segment",
                "A pattern matches a whole name, as System.* does, or is a segment's four digits.");
}

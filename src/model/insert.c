#include "model/insert.h"

#include "model/finish.h"

/* For code that lies in no unit of the source. */
static const char UNKNOWN_UNIT[] = "unknown";

/* Moves the host's lines from the routine's start on to the routine. */
static void split(const struct model *model, struct routine *host, struct routine *routine)
{
    struct lines lines = lines_of(model, host);
    uint32_t kept = lines.count ? ARRAY_FIND(lines, routine->start - 1) + 1 : 0;
    uint32_t host_end = routine_end(host);
    routine->first_line = host->first_line + kept;
    routine->line_count = host->line_count - kept;
    routine->size = routine->line_count ? host_end - routine->start
                                        : MIN(routine->size, host_end - routine->start);
    host->line_count = kept;
    host->size = routine->start - host->start;
}

/* Clips the routine to the range that it lies in, or makes it one. `ranges` has the model's own. */
static bool give_unit(struct model *model, size_t range_count, struct routine *routine)
{
    uint32_t index =
        find_by_key(model->ranges.items, range_count, sizeof(struct range), routine->start);
    const struct range *range = index == NONE ? NULL : &model->ranges.items[index];
    bool is_within = range && routine->start < range->end;
    uint32_t end = is_within ? range->end : section_end(section_at(&model->layout, routine->start));
    if (!is_within && index + 1 < range_count)
        // NOLINTNEXTLINE(*NullDereference): there is a next range
        end = MIN(end, model->ranges.items[index + 1].start);
    routine->size = MIN(routine->size, end - routine->start);
    uint32_t unit =
        is_within ? range->unit : model_add_unit(model, text_of(UNKNOWN_UNIT), LANGUAGE_PASCAL);
    return unit != NONE && name_unnamed_routine(model, unit, routine) &&
           (is_within || model_add_range(model, unit, routine->start, routine->size));
}

bool model_insert_routines(struct model *model, const struct span_list *spans)
{
    if (!spans->count)
        return true;
    size_t old_count = model->routines.count, range_count = model->ranges.count, count = 0,
           next = 0;
    /* The routines move up to make room, and are merged back down. */
    if (!ARRAY_RESERVE(model->routines, spans->count))
        return false;
    struct routine *all = model->routines.items,
                   *old = memmove(all + spans->count, all, old_count * sizeof *all);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < spans->count; i++) {
        struct span span = spans->items[i];
        while (next < old_count && old[next].start <= span.start)
            all[count++] = old[next++];
        struct routine *host =
            count && routine_end(&all[count - 1]) > span.start ? &all[count - 1] : NULL;
        uint32_t fence = ARRAY_FIND(model->fences, span.start);
        if (span.start >= span.end || (fence != NONE && model->fences.items[fence] == span.start) ||
            (host && (host->start == span.start || host->scope)))
            continue;
        uint32_t end = next < old_count ? MIN(span.end, old[next].start) : span.end;
        if (i + 1 < spans->count && spans->items[i + 1].start > span.start)
            end = MIN(end, spans->items[i + 1].start);
        struct routine routine = {.start = span.start, .size = end - span.start};
        if (host)
            split(model, host, &routine);
        succeeded = give_unit(model, range_count, &routine);
        all[count++] = routine;
    }
    while (next < old_count)
        all[count++] = old[next++];
    model->routines.count = count;
    return succeeded && model_link_ranges(model);
}

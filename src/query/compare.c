#include "query/compare.h"

#include "base/path.h"

static const struct routine *routine_starting(const struct model *model, uint32_t rva)
{
    const struct routine *routine = model_routine_at(model, rva);
    return routine && routine->start == rva ? routine : NULL;
}

static bool has_name(const struct model *source, const struct routine *written,
                     struct buffer *scratch)
{
    const struct routine *routine = routine_starting(source, written->start);
    if (!routine || routine->naming == NAMING_MADE_UP || text_equal(routine->name, written->name))
        return routine;
    scratch->count = 0;
    put_short_name(source, routine->name, scratch);
    return text_equal(buffer_text(scratch), written->name);
}

/* --source-dir changes the folders of a file, and its letter case. */
static bool is_same_line(const struct model *a, const struct line *first, const struct model *b,
                         const struct line *second)
{
    return first && second && first->number == second->number &&
           text_equal_nocase(source_path_name(a->files.items[first->file]),
                             source_path_name(b->files.items[second->file]));
}

static const struct line *line_at(const struct model *model, uint32_t rva)
{
    const struct routine *routine = model_routine_at(model, rva);
    return routine ? model_line_at(model, routine, rva) : NULL;
}

/* The first row of the map's routine that no source has as it was written, or NULL. */
static const struct line *differing_line(const struct model *written,
                                         const struct routine *counterpart,
                                         const struct model *sources, size_t count,
                                         const struct routine *routine)
{
    struct lines theirs = lines_of(written, counterpart), ours = lines_of(sources, routine);
    for (size_t row = 0; row < ours.count; row++) {
        const struct line *line = &ours.items[row];
        const struct line *actual = row < theirs.count && theirs.items[row].rva == line->rva
                                        ? &theirs.items[row]
                                        : line_at(written, line->rva);
        bool agrees = is_same_line(written, actual, sources, line);
        for (size_t i = 1; i < count && !agrees; i++)
            agrees = is_same_line(written, actual, &sources[i], line_at(&sources[i], line->rva));
        if (!agrees)
            return line;
    }
    return NULL;
}

/* --include and --exclude leave out whole ranges. */
static bool is_left_out(const struct model *written, const struct model *map,
                        const struct range *range)
{
    FOR_EACH (const struct routine, routine, routines_of(map, range))
        if (model_routine_at(written, routine->start))
            return false;
    return true;
}

bool compare_with_map(const struct model *written, const struct model *sources, size_t count,
                      struct comparison *comparison)
{
    struct buffer scratch = {0}, *words = &comparison->first_difference;
    const struct range *range = NULL;
    bool is_range_left_out = false;
    FOR_EACH (const struct routine, routine, sources->routines) {
        if (!range || routine->start >= range->end) {
            range = model_range_at(sources, routine->start, NULL);
            is_range_left_out = is_left_out(written, sources, range);
        }
        const struct routine *counterpart = routine_starting(written, routine->start);
        const struct line *line = NULL;
        if (!counterpart && (routine->naming == NAMING_MADE_UP || is_range_left_out)) {
            comparison->left_out++;
            continue;
        }
        bool is_named = false;
        for (size_t i = 0; counterpart && i < count && !is_named; i++)
            is_named = has_name(&sources[i], counterpart, &scratch);
        if (is_named && !(line = differing_line(written, counterpart, sources, count, routine))) {
            comparison->agreeing++;
        } else if (!comparison->differing++) {
            put_printf(words, "at RVA %#" PRIx32 " the map has ",
                       line ? line->rva : routine->start);
            if (line)
                put_printf(words, "line %" PRIu32 " of %.*s", line->number,
                           TEXT_ARGS(sources->files.items[line->file]));
            else
                put_printf(words, "%.*s, not %.200s", TEXT_ARGS(routine->name),
                           counterpart ? counterpart->name.at : "the middle of another routine");
        }
    }
    return buffer_close(&scratch) && !words->has_failed;
}

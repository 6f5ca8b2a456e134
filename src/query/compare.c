#include "query/compare.h"

#include "base/path.h"
#include "model/agreement.h"
#include "model/naming.h"
#include "write/pdb/spelling.h"

static const struct routine *routine_starting(const struct model *model, uint32_t rva)
{
    const struct routine *routine = model_routine_at(model, rva);
    return routine && routine->start == rva ? routine : NULL;
}

/* Earlier releases wrote a name as the source has it. */
static bool is_spelling_of(struct text written, struct text listed)
{
    struct buffer in_pdb = {0};
    bool is_same =
        is_clearer_form_of(written, listed) ||
        (put_pdb_spelling(listed, &in_pdb) && is_clearer_form_of(written, buffer_text(&in_pdb)));
    buffer_close(&in_pdb);
    return is_same;
}

static bool has_name(const struct model *source, const struct routine *written,
                     struct buffer *scratch)
{
    const struct routine *routine = routine_starting(source, written->start);
    if (!routine || routine->naming == NAMING_MADE_UP || written->is_in_compilers_dwarf ||
        text_equal(routine->name, written->name) || is_spelling_of(written->name, routine->name))
        return routine;
    /* A routine can have several mangled names, and the compiler's own information yet another. */
    if (routine->naming == NAMING_CASELESS &&
        (!text_find(routine->name, ".") || names_agree(routine->name, written->name) ||
         text_find(written->name, "$")))
        return true;
    scratch->count = 0;
    put_short_name(source, routine->name, scratch);
    put_number(scratch, 0, 1);
    return !scratch->has_failed && is_spelling_of(written->name, text_of(buffer_text(scratch).at));
}

/* --source-dir changes the folders of a file, and its letter case. */
static bool is_same_line(const struct model *a, struct line first, const struct model *b,
                         struct line second)
{
    return first.number == second.number &&
           (!first.number || text_equal(a->files.items[first.file], b->files.items[second.file]) ||
            text_equal_nocase(source_path_name(a->files.items[first.file]),
                              source_path_name(b->files.items[second.file])));
}

static struct line line_at(const struct model *model, uint32_t rva)
{
    const struct routine *routine = model_routine_at(model, rva);
    return routine ? model_line_at(model, routine, rva) : (struct line){0};
}

/* Sets the first row of the map's routine that no source has as it was written. False if there is
 * none. */
static bool find_differing_line(const struct model *written, const struct routine *counterpart,
                                const struct model *sources, size_t count,
                                const struct routine *routine, struct line *line)
{
    struct lines theirs = lines_of(written, counterpart), ours = lines_of(sources, routine);
    struct line agreed[2] = {
        {.file = NONE}}; /* the last two that did, whose files need not be compared again */
    for (size_t row = 0; row < ours.count; row++) {
        *line = line_in(ours, row);
        struct line actual = row < theirs.count && theirs.items[row].rva == line->rva
                                 ? line_in(theirs, row)
                                 : line_at(written, line->rva);
        if (actual.number == line->number && actual.file == agreed[0].file &&
            line->file == agreed[1].file)
            continue;
        bool agrees = is_same_line(written, actual, sources, *line);
        if (agrees && actual.number) {
            agreed[0] = actual;
            agreed[1] = *line;
        }
        for (size_t i = 1; i < count && !agrees; i++)
            agrees = actual.number &&
                     is_same_line(written, actual, &sources[i], line_at(&sources[i], line->rva));
        if (!agrees)
            return true;
    }
    return false;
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
        struct line line;
        if (!counterpart && (routine->naming == NAMING_MADE_UP || is_range_left_out)) {
            comparison->left_out++;
            continue;
        }
        bool is_named = false;
        for (size_t i = 0; counterpart && i < count && !is_named; i++)
            is_named = has_name(&sources[i], counterpart, &scratch);
        if (is_named &&
            !find_differing_line(written, counterpart, sources, count, routine, &line)) {
            comparison->agreeing++;
        } else if (!comparison->differing++) {
            put_printf(words, "at RVA %#" PRIx32 " the map has ",
                       is_named ? line.rva : routine->start);
            if (is_named)
                put_printf(words, "line %" PRIu32 " of %.*s", line.number,
                           TEXT_ARGS(sources->files.items[line.file]));
            else
                put_printf(words, "%.*s, not %.200s", TEXT_ARGS(routine->name),
                           counterpart ? counterpart->name.at : "the middle of another routine");
        }
    }
    return buffer_close(&scratch) && !words->has_failed;
}

/* Gives each routine its lines, without sorting them all.
 *
 * Sources list lines by file, so the array as a whole is out of order, but nearly every routine's
 * rows form one rising run. Those stay where they are. Only the strays (a second run, a step
 * backwards, a row in no routine) are sorted, and merged in at the end of the array. */
#include <stdio.h>

#include "model/finish.h"

struct strays {
    struct line_row *items;
    size_t count, capacity;
};

/* Otherwise the row only says that lines end there. */
static bool has_number(const struct model *model, struct line_row row)
{
    return row.place % LINES_IN_A_PAGE || line_of_row(model->lines.pages.items, row).number;
}

static bool holds(const struct routine *routine, uint32_t rva)
{
    return rva - routine->start < routine->size;
}

/* The next run nearly always belongs to the next routine, or to one nearby. */
static struct routine *routine_near(struct model *model, size_t *near, uint32_t rva)
{
    struct routine *all = model->routines.items;
    enum { NEARBY = 64 };
    size_t count = model->routines.count, first = *near + 1;
    if (first < count && holds(&all[first], rva))
        return &all[*near = first];
    first = *near - MIN(*near, (size_t)NEARBY);
    uint32_t index =
        count ? find_by_key(all + first, MIN(count - first, (size_t)2 * NEARBY), sizeof *all, rva)
              : NONE;
    const struct routine *routine = index != NONE && holds(&all[first + index], rva)
                                        ? &all[first + index]
                                        : model_routine_at(model, rva);
    return routine ? &all[*near = (size_t)(routine - all)] : NULL;
}

/* Of several rows at one address, the last is the one that owns the code. */
static bool keep_runs(struct model *model, struct strays *strays)
{
    struct line_row *lines = model->lines.items;
    size_t count = model->lines.count, kept = 0, near = 0;
    for (size_t next = 0; next < count;) {
        struct routine *routine = routine_near(model, &near, lines[next].rva);
        /* A row that ends lines must not end those of the next routine, on which it often falls.
         * Compacting has not yet reached the row before it, or has left it as it was. */
        if (routine && !has_number(model, lines[next]) &&
            !(next && holds(routine, lines[next - 1].rva))) {
            next++;
            continue;
        }
        if (!routine || routine->line_count) {
            if (!ARRAY_PUSH(*strays, lines[next]))
                return false;
            next++;
            continue;
        }
        uint32_t last = lines[next].rva, end = routine_end(routine);
        routine->first_line = (uint32_t)kept;
        lines[kept++] = lines[next++];
        for (; next < count && lines[next].rva - last < end - last; next++) {
            kept -= lines[next].rva == last;
            last = lines[next].rva;
            lines[kept++] = lines[next];
        }
        routine->line_count = (uint32_t)kept - routine->first_line;
    }
    model->lines.count = kept;
    return true;
}

/* Moves the routine's run, merged with the strays that lie in it, to the end of the array. */
static bool absorb(struct model *model, struct routine *routine, const struct strays *strays,
                   size_t *next)
{
    size_t end = *next;
    while (end < strays->count && holds(routine, strays->items[end].rva))
        end++;
    if (!ARRAY_RESERVE(model->lines, routine->line_count + end - *next))
        return false;
    struct line_row *lines = model->lines.items;
    size_t own = routine->first_line, own_end = own + routine->line_count;
    size_t first = model->lines.count, count = first;
    while (own < own_end || *next < end) {
        bool takes_own =
            *next == end || (own < own_end && lines[own].rva <= strays->items[*next].rva);
        struct line_row line = takes_own ? lines[own++] : strays->items[(*next)++];
        if (count == first || lines[count - 1].rva != line.rva)
            lines[count++] = line;
        else if (has_number(model, line))
            lines[count - 1] = line;
    }
    model->lines.count = count;
    routine->first_line = (uint32_t)first;
    routine->line_count = (uint32_t)(count - first);
    return true;
}

/* `named` is the number of routines that the source gave, which are still in order. */
static struct routine *add_unnamed(struct model *model, size_t named, const struct fences *fences,
                                   const struct range *range, uint32_t start)
{
    uint32_t end = range->end, fence = ARRAY_FIND(*fences, start) + 1;
    uint32_t following =
        find_by_key(model->routines.items, named, sizeof(struct routine), start) + 1;
    if (fence < fences->count)
        end = MIN(end, fences->items[fence]);
    if (following < named)
        end = MIN(end, model->routines.items[following].start);
    struct routine routine = {.start = start, .size = end - start};
    bool is_added =
        name_unnamed_routine(model, range->unit, &routine) && ARRAY_PUSH(model->routines, routine);
    return is_added ? &model->routines.items[model->routines.count - 1] : NULL;
}

static bool place_strays(struct model *model, const struct strays *strays,
                         const struct fences *fences, struct dropped *dropped)
{
    size_t named = model->routines.count;
    for (size_t next = 0; next < strays->count;) {
        struct line_row line = strays->items[next];
        uint32_t index =
            find_by_key(model->routines.items, named, sizeof(struct routine), line.rva);
        struct routine *routine = index == NONE ? NULL : &model->routines.items[index];
        if (!routine || !holds(routine, line.rva)) {
            const struct range *range = model_range_at(model, line.rva, NULL);
            if (!has_number(model, line) || !range ||
                !section_is_code(section_at(&model->layout, line.rva))) {
                dropped->lines += has_number(model, line);
                next++;
                continue;
            }
            routine = add_unnamed(model, named, fences, range, line.rva);
        }
        if (!routine || !absorb(model, routine, strays, &next))
            return false;
    }
    return named == model->routines.count || ARRAY_SORT(model->routines);
}

/* In DWARF, an empty name would end the list of files. */
static void drop_lines_without_file(struct model *model, struct dropped *dropped)
{
    uint32_t nameless = names_find(&model->files, text_of(""));
    if (nameless == NONE)
        return;
    size_t kept = 0;
    FOR_EACH (const struct line_row, line, model->lines)
        if (line_of_row(model->lines.pages.items, *line).file != nameless)
            model->lines.items[kept++] = *line;
    dropped->lines += model->lines.count - kept;
    model->lines.count = kept;
}

bool model_attach_lines(struct model *model, const struct fences *fences, struct dropped *dropped)
{
    struct strays strays = {0};
    line_table_settle(&model->lines);
    drop_lines_without_file(model, dropped);
    bool succeeded = keep_runs(model, &strays) && ARRAY_SORT(strays) &&
                     place_strays(model, &strays, fences, dropped);
    free(strays.items);
    return succeeded;
}

bool name_unnamed_routine(struct model *model, uint32_t unit, struct routine *routine)
{
    char *name =
        string_printf("%s.unnamed_%" PRIX32, model->units.items[unit].name.at, routine->start);
    routine->name = text_of(name ? name : "");
    routine->naming = NAMING_MADE_UP;
    bool is_named = name && pool_keep(&model->pool, &routine->name);
    free(name);
    return is_named;
}

#include "code/painting.h"

bool painting_begin(struct painting *painting, uint32_t start, uint32_t end)
{
    /* Most pieces are small, and clearing a fixed size takes no call. */
    enum { FEWEST_WORDS = 8 };
    size_t words = MAX((end - start) / 64 + 1, (uint32_t)FEWEST_WORDS);
    painting->start = start;
    painting->end = end;
    runs_clear(&painting->runs);
    painting->bytes.count = painting->rows_in_bytes = 0;
    if (!ARRAY_RESERVE(painting->reached, words) || !ARRAY_RESERVE(painting->entries, words))
        return false;
    memset(painting->reached.items, 0, FEWEST_WORDS * sizeof(uint64_t));
    memset(painting->entries.items, 0, FEWEST_WORDS * sizeof(uint64_t));
    if (words > FEWEST_WORDS) {
        memset(painting->reached.items, 0, words * sizeof(uint64_t));
        memset(painting->entries.items, 0, words * sizeof(uint64_t));
    }
    return true;
}

void painting_free(struct painting *painting)
{
    runs_free(&painting->runs);
    free(painting->reached.items);
    free(painting->entries.items);
    free(painting->bytes.items);
}

/* Brings the bytes up to date with the runs. */
static bool paint_bytes(struct painting *painting)
{
    size_t size = painting->end - painting->start;
    if (!painting->bytes.count) {
        if (!ARRAY_RESERVE(painting->bytes, size))
            return false;
        memset(painting->bytes.items, 0, size * sizeof *painting->bytes.items);
        painting->bytes.count = size;
    }
    while (painting->rows_in_bytes < painting->runs.rows.count) {
        const struct run_row *row = &painting->runs.rows.items[painting->rows_in_bytes++];
        FOR_EACH_RUN (run, painting->runs, row) {
            for (uint32_t at = run->start;
                 run->kind != PAINT_NONE && at < run_end(&painting->runs, row, run); at++) {
                uint32_t *paint = &painting->bytes.items[at - painting->start];
                *paint = *paint == PAINT_NONE || *paint == run->kind ? run->kind : PAINT_DISPUTED;
            }
        }
    }
    return true;
}

uint32_t painting_first_paint(struct painting *painting, uint32_t start, uint32_t end)
{
    start = painting_next(painting, start, end, true);
    if (start < end && paint_bytes(painting))
        for (uint32_t at = start; at < end; at++)
            if (painting->bytes.items[at - painting->start] != PAINT_NONE)
                return painting->bytes.items[at - painting->start];
    return PAINT_NONE;
}

/* Rows are nearly in order, so each is moved back to its place. False if that takes long, or if
 * two overlap. */
static bool order_rows(struct painting *painting)
{
    struct run_row *rows = painting->runs.rows.items;
    size_t count = painting->runs.rows.count, moves_left = 16 * count;
    for (size_t i = 1; i < count; i++) {
        if (rows[i - 1].end <= rows[i].start)
            continue;
        struct run_row row = rows[i];
        size_t place = i;
        for (; place && moves_left && rows[place - 1].start >= row.end; place--, moves_left--)
            rows[place] = rows[place - 1];
        rows[place] = row;
        if (place && rows[place - 1].end > row.start)
            return false;
    }
    return true;
}

bool painting_settle(struct painting *painting)
{
    if (!painting->bytes.count && order_rows(painting))
        return true;
    if (!paint_bytes(painting))
        return false;
    runs_clear(&painting->runs);
    for (uint32_t start = painting->start, end;
         (start = painting_next(painting, start, painting->end, true)) < painting->end;
         start = end) {
        uint32_t paint = painting->bytes.items[start - painting->start];
        for (end = start + 1;
             end < painting->end && painting->bytes.items[end - painting->start] == paint &&
             !painting_is_blank(painting, end) && !painting_is_entry(painting, end);)
            end++;
        if (!runs_begin(&painting->runs, start, paint, true))
            return false;
        runs_end(&painting->runs, end);
    }
    return true;
}

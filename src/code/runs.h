/* Code, divided into runs: instructions in a row that have one frame. The data of a `case`
 * statement is a run too. */
#ifndef CODE_RUNS_H
#define CODE_RUNS_H

#include "base/array.h"

/* It ends where the next one of its row starts, and is never empty. */
struct run {
    uint32_t start;
    uint32_t kind; /* in a walk the number of its first state, and in a painting its paint */
};

/* Runs that follow one another in the code. It may be empty. */
struct run_row {
    uint32_t start, end;
    uint32_t first_run, end_run;
};

struct runs {
    struct run *items;
    size_t count, capacity;
    ARRAY(struct run_row) rows;
};

static inline uint32_t run_end(const struct runs *runs, const struct run_row *row,
                               const struct run *run)
{
    return run + 1 < runs->items + row->end_run ? run[1].start : row->end;
}

#define FOR_EACH_RUN(run, runs, row)                                                               \
    for (struct run *run = (runs).items + (row)->first_run,                                        \
                    *run##_limit = (runs).items + (row)->end_run;                                  \
         run < run##_limit; run++)

static inline struct run_row *last_row(const struct runs *runs)
{
    return &runs->rows.items[runs->rows.count - 1];
}

/* Begins a run, and with `starts_row` a row for it. False when memory runs out. */
static inline bool runs_begin(struct runs *runs, uint32_t start, uint32_t kind, bool starts_row)
{
    if (!ARRAY_RESERVE(*runs, 1) || !ARRAY_RESERVE(runs->rows, 1))
        return false;
    struct run_row *row = &runs->rows.items[runs->rows.count];
    row->start = start;
    row->first_run = (uint32_t)runs->count;
    runs->rows.count += starts_row;
    runs->items[runs->count++] = (struct run){start, kind};
    return true;
}

/* Must follow each runs_begin, and any runs that were added after it. Drops the last run if that
 * would be empty. */
static inline void runs_end(struct runs *runs, uint32_t end)
{
    runs->count -= runs->items[runs->count - 1].start >= end;
    last_row(runs)->end = end;
    last_row(runs)->end_run = (uint32_t)runs->count;
}

static inline void runs_clear(struct runs *runs)
{
    runs->count = runs->rows.count = 0;
}

static inline void runs_free(struct runs *runs)
{
    free(runs->items);
    free(runs->rows.items);
}

#endif

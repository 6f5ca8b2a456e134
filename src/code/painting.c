#include "code/painting.h"

bool painting_begin(struct painting *painting, uint32_t start, uint32_t end)
{
    /* Most pieces are small, and clearing a fixed size takes no call. */
    enum { FEWEST_WORDS = 8 };
    size_t words = MAX((end - start) / 64 + 1, (uint32_t)FEWEST_WORDS);
    painting->start = start;
    painting->end = end;
    painting->strokes.count = painting->bytes.count = painting->strokes_in_bytes = 0;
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
    free(painting->strokes.items);
    free(painting->reached.items);
    free(painting->entries.items);
    free(painting->bytes.items);
}

/* Brings the bytes up to date with the strokes. */
static bool paint_bytes(struct painting *painting)
{
    size_t size = painting->end - painting->start;
    if (!painting->bytes.count) {
        if (!ARRAY_RESERVE(painting->bytes, size))
            return false;
        memset(painting->bytes.items, 0, size * sizeof *painting->bytes.items);
        painting->bytes.count = size;
    }
    while (painting->strokes_in_bytes < painting->strokes.count) {
        struct stroke stroke = painting->strokes.items[painting->strokes_in_bytes++];
        for (uint32_t at = stroke.start; stroke.paint != PAINT_NONE && at < stroke.end; at++) {
            uint32_t *paint = &painting->bytes.items[at - painting->start];
            *paint = *paint == PAINT_NONE || *paint == stroke.paint ? stroke.paint : PAINT_DISPUTED;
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

/* Strokes are nearly in order, so each is moved back to its place. False if that takes long, or if
 * two overlap. */
static bool order_strokes(struct painting *painting)
{
    struct stroke *strokes = painting->strokes.items;
    size_t count = painting->strokes.count, moves_left = 16 * count;
    for (size_t i = 1; i < count; i++) {
        if (strokes[i - 1].end <= strokes[i].start)
            continue;
        struct stroke stroke = strokes[i];
        size_t place = i;
        for (; place && moves_left && strokes[place - 1].start >= stroke.end; place--, moves_left--)
            strokes[place] = strokes[place - 1];
        strokes[place] = stroke;
        if (place && strokes[place - 1].end > stroke.start)
            return false;
    }
    return true;
}

bool painting_settle(struct painting *painting)
{
    if (!painting->bytes.count && order_strokes(painting))
        return true;
    if (!paint_bytes(painting))
        return false;
    painting->strokes.count = 0;
    for (uint32_t start = painting->start, end;
         (start = painting_next(painting, start, painting->end, true)) < painting->end;
         start = end) {
        uint32_t paint = painting->bytes.items[start - painting->start];
        for (end = start + 1;
             end < painting->end && painting->bytes.items[end - painting->start] == paint &&
             !painting_is_blank(painting, end) && !painting_is_entry(painting, end);)
            end++;
        if (!ARRAY_PUSH(painting->strokes, (struct stroke){start, end, paint}))
            return false;
    }
    return true;
}

/* What the walks through one piece have found: which of its bytes are code, and the rule of each.
 *
 * Walks lay down rows of runs, and nearly always these only have to be put in order. Where they
 * overlap, each byte is painted, so that it shows whether the walks agree. */
#ifndef CODE_PAINTING_H
#define CODE_PAINTING_H

#include "code/runs.h"

/* Other paints are those of rules. */
enum {
    PAINT_NONE,     /* code, but no walk has given it a rule */
    PAINT_DISPUTED, /* walks disagree, or one does not know */
};

static inline uint32_t paint_of_rule(uint32_t number, bool is_from_ebp)
{
    return (number + 1) << 1 | is_from_ebp;
}

static inline bool paint_is_rule(uint32_t paint)
{
    return paint > PAINT_DISPUTED;
}

static inline uint32_t paint_rule_number(uint32_t paint)
{
    return (paint >> 1) - 1;
}

static inline bool paint_is_from_ebp(uint32_t paint)
{
    return paint & 1;
}

/* For one thread. Zero to start. */
struct painting {
    uint32_t start, end;     /* of the piece */
    struct runs runs;        /* A row has only the paints of rules, or only one run. */
    ARRAY(uint64_t) reached; /* a bit for each byte that is in a run */
    ARRAY(uint64_t) entries; /* a bit for each from which a procedure has been walked */
    ARRAY(uint32_t) bytes;   /* each one's paint, once that has been needed; until then empty */
    size_t rows_in_bytes;
};

/* These are false when memory runs out. */
bool painting_begin(struct painting *painting, uint32_t start, uint32_t end);

/* Sorts the rows and mixes those that overlap. Afterwards none has an entry within it. */
bool painting_settle(struct painting *painting);
void painting_free(struct painting *painting);

/* The caller adds the runs. */
static inline void painting_reach(struct painting *painting, uint32_t start, uint32_t end)
{
    uint32_t first = start - painting->start, last = end - 1 - painting->start;
    uint64_t *word = &painting->reached.items[first / 64], bits = UINT64_MAX << first % 64;
    for (; word < &painting->reached.items[last / 64]; bits = UINT64_MAX)
        *word++ |= bits;
    *word |= bits & UINT64_MAX >> (63 - last % 64);
}

static inline void painting_enter(struct painting *painting, uint32_t rva)
{
    uint32_t bit = rva - painting->start;
    painting->entries.items[bit / 64] |= UINT64_C(1) << bit % 64;
    painting->reached.items[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline bool painting_is_entry(const struct painting *painting, uint32_t rva)
{
    return painting->entries.items[(rva - painting->start) / 64] >> (rva - painting->start) % 64 &
           1;
}

/* The first address from `rva` on that has been reached, or that has not. At most `limit`. */
static inline uint32_t painting_next(const struct painting *painting, uint32_t rva, uint32_t limit,
                                     bool is_reached)
{
    while (rva < limit) {
        uint32_t bit = rva - painting->start;
        uint64_t word =
            (painting->reached.items[bit / 64] ^ (is_reached ? 0 : UINT64_MAX)) >> bit % 64;
        if (word)
            return MIN(rva + (uint32_t)__builtin_ctzll(word), limit);
        rva += 64 - bit % 64;
    }
    return limit;
}

/* Whether a byte of the piece has not been reached. False past its end. */
static inline bool painting_is_blank(const struct painting *painting, uint32_t rva)
{
    return rva < painting->end &&
           !(painting->reached.items[(rva - painting->start) / 64] >> (rva - painting->start) % 64 &
             1);
}

/* The paint of the first byte in the range that has any but PAINT_NONE. */
uint32_t painting_first_paint(struct painting *painting, uint32_t start, uint32_t end);

#endif

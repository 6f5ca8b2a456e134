/* The paint of each state's rule. A program has a few hundred rules, and millions of states. */
#ifndef CODE_PALETTE_H
#define CODE_PALETTE_H

#include <pthread.h>

#include "code/painting.h"
#include "code/stack_state.h"

/* The rules of all threads. */
struct shared_rules {
    pthread_mutex_t lock;
    struct frames *frames;
};

/* The fields of a state that its rule follows from, and the paint of that. */
struct known_paint {
    uint64_t saved[2], flags;
    int32_t offset;
    uint32_t paint;
};

enum { KNOWN_PAINT_BITS = 12 };

/* For one thread. free(known) releases it. */
struct palette {
    struct shared_rules *rules;
    struct known_paint *known; /* the latest of those with each hash */
};

/* Sets `known`. False when memory runs out. */
bool palette_start(struct palette *palette);

/* For a state in which the kept registers that have a bit in `lost` count as gone. */
uint32_t palette_mix(struct palette *palette, const struct stack_state *state, unsigned lost);

static inline uint32_t palette_paint(struct palette *palette, const struct stack_state *state)
{
    int32_t offset = stack_rule_offset(state);
    uint64_t first = load64(state->saved), second = load64(state->saved + 2),
             flags = load64(&state->intact) | stack_saved_registers(state);
    uint64_t hash = (first * 0x9E3779B97F4A7C15U + second * 0xD6E8FEB86659FD93U) +
                    (flags + ((uint64_t)offset << 12)) * 0xBF58476D1CE4E5B9U;
    struct known_paint *known =
        &palette->known[(hash ^ hash >> 29) * 0x9E3779B97F4A7C15U >> (64 - KNOWN_PAINT_BITS)];
    if ((known->saved[0] ^ first) | (known->saved[1] ^ second) | (known->flags ^ flags) |
        (uint32_t)(known->offset ^ offset))
        *known =
            (struct known_paint){{first, second}, flags, offset, palette_mix(palette, state, 0)};
    return known->paint;
}

#endif

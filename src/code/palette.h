/* The paint of each state's rule. A program has a few hundred rules, and thousands of states. */
#ifndef CODE_PALETTE_H
#define CODE_PALETTE_H

#include <pthread.h>

#include "code/painting.h"
#include "code/states.h"

/* The rules of all threads. */
struct shared_rules {
    pthread_mutex_t lock;
    struct frames *frames;
};

/* For a state in which the kept registers that have a bit in `lost` count as gone. */
uint32_t palette_mix(struct shared_rules *rules, const struct stack_state *state, unsigned lost);

static inline uint32_t palette_paint(struct shared_rules *rules, struct states *states,
                                     unsigned number)
{
    if (states->paints[number] == NONE)
        states->paints[number] = palette_mix(rules, &states->items[number], 0);
    return states->paints[number];
}

#endif

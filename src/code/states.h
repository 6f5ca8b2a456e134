/* Numbers the stack's states. A program has millions of instructions and only thousands of states,
 * so a walk carries a number, and looks up what most instructions turn it into. */
#ifndef CODE_STATES_H
#define CODE_STATES_H

#include "code/stack_state.h"

/* States have the numbers from ENTRY_NUMBER up to STATE_LIMIT. One number stands for all hasty
 * states that cannot go on. */
enum { ENTRY_NUMBER = 2, HASTY_ENTRY_NUMBER, HASTE_HAS_FAILED, STATE_LIMIT = 1 << 14 };

/* What a move makes of a state: one of the first two, or the number of the next state. That has
 * BEGINS_RUN added if it gives another frame. */
enum { SEQUEL_UNKNOWN, SEQUEL_NEEDS_CARE, BEGINS_RUN = STATE_LIMIT };

/* An earlier answer of states_apply or states_meet. */
struct change {
    uint32_t kind;
    int32_t value;
    uint16_t from, to;
};

enum { CHANGE_BITS = 13 };

/* For one thread. */
struct states {
    struct stack_state *items;
    size_t count;
    uint16_t *sequels;      /* by state, and then by move */
    uint32_t *paints;       /* for each state: NONE, until the palette is asked */
    uint16_t *slots;        /* a hash table of the numbers */
    struct change *changes; /* the latest of those with each hash */
    bool has_overflowed;
};

/* False when memory runs out. */
bool states_start(struct states *states);
void states_free(struct states *states);

/* Forgets all states but those that have a name. */
void states_clear(struct states *states);

/* With no number left, it sets has_overflowed and gives ENTRY_NUMBER. */
uint16_t states_number(struct states *states, const struct stack_state *state);

/* Works out a sequel that is unknown, and enters it. */
unsigned states_learn(struct states *states, unsigned number, unsigned move);

/* Its `to` is 0 unless the change has been asked for before. */
static inline struct change *find_change(struct states *states, unsigned from, uint32_t kind,
                                         int32_t value)
{
    uint64_t hash =
        ((uint64_t)(kind + from * 0x9E3779B9U) << 32 | (uint32_t)value) * 0x9E3779B97F4A7C15U;
    struct change *change = &states->changes[hash >> (64 - CHANGE_BITS)];
    if ((change->from ^ from) | (change->kind ^ kind) | (uint32_t)(change->value ^ value))
        *change = (struct change){kind, value, (uint16_t)from, 0};
    return change;
}

unsigned states_apply_slowly(struct states *states, unsigned number,
                             struct instruction instruction);

/* stack_apply, for numbers. */
static inline unsigned states_apply(struct states *states, unsigned number,
                                    struct instruction instruction)
{
    bool has_value = (instruction.action > ACTION_PUSH_CONSTANT) &
                     (instruction.action != ACTION_SET) &
                     (instruction.action != ACTION_STORE_CONSTANT);
    uint32_t kind = (uint32_t)(instruction.action | instruction.target << 8 |
                               instruction.source << 12 | instruction.written << 16);
    struct change *change = find_change(states, number, kind, instruction.value & -has_value);
    if (!change->to)
        change->to = (uint16_t)states_apply_slowly(states, number, instruction);
    return change->to;
}

/* stack_meet, for numbers. Where exact heights differ, they meet in one that is not exact. */
unsigned states_meet(struct states *states, unsigned number, unsigned other);

#endif

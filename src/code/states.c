#include "code/states.h"

#include "code/moves.h"

enum { SLOT_BITS = 15, SLOT_COUNT = 1 << SLOT_BITS };

bool states_start(struct states *states)
{
    *states = (struct states){
        .items = array_new(STATE_LIMIT, sizeof *states->items),
        .sequels = array_new((size_t)MOVE_COUNT * STATE_LIMIT, sizeof *states->sequels),
        .paints = array_new(STATE_LIMIT, sizeof *states->paints),
        .slots = array_new(SLOT_COUNT, sizeof *states->slots),
        .changes = array_new(1 << CHANGE_BITS, sizeof *states->changes)};
    if (!states->items || !states->sequels || !states->paints || !states->slots || !states->changes)
        return false;
    states_clear(states);
    return true;
}

void states_free(struct states *states)
{
    free(states->items);
    free(states->sequels);
    free(states->paints);
    free(states->slots);
    free(states->changes);
    *states = (struct states){0};
}

static uint16_t add_state(struct states *states, const struct stack_state *state)
{
    states->items[states->count] = *state;
    states->paints[states->count] = NONE;
    memset(states->sequels + states->count * MOVE_COUNT, SEQUEL_UNKNOWN,
           MOVE_COUNT * sizeof *states->sequels);
    return (uint16_t)states->count++;
}

void states_clear(struct states *states)
{
    memset(states->slots, 0, SLOT_COUNT * sizeof *states->slots);
    memset(states->changes, 0, sizeof *states->changes << CHANGE_BITS);
    states->count = ENTRY_NUMBER;
    states->has_overflowed = false;
    struct stack_state hasty = ENTRY_STATE;
    hasty.is_hasty = true;
    states_number(states, &ENTRY_STATE);
    states_number(states, &hasty);
    add_state(states, &hasty); /* as HASTE_HAS_FAILED */
}

static size_t first_slot(const struct stack_state *state)
{
    uint64_t sum = 0, factor = 0x9E3779B97F4A7C15U;
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *state; at += sizeof sum, factor *= 0xD6E8FEB86659FD93U)
        sum += load64((const uint8_t *)state + at) * factor;
    return (size_t)((sum ^ sum >> 32) * factor >> (64 - SLOT_BITS));
}

/* A hasty state keeps too little to follow a routine that loses a register, or that lends its frame
 * pointer to something else. */
static bool haste_fails(const struct stack_state *state)
{
    return state->is_hasty &&
           (stack_lost_registers(state) || (state->frame && !state->is_framed && !state->is_exact));
}

uint16_t states_number(struct states *states, const struct stack_state *state)
{
    if (haste_fails(state))
        return HASTE_HAS_FAILED;
    struct stack_state plain = *state;
    stack_drop_the_meaningless(&plain);
    size_t slot = first_slot(&plain);
    for (; states->slots[slot]; slot = (slot + 1) % SLOT_COUNT)
        if (stack_equal(&states->items[states->slots[slot]], &plain))
            return states->slots[slot];
    if (states->count == STATE_LIMIT) {
        states->has_overflowed = true;
        return ENTRY_NUMBER;
    }
    return states->slots[slot] = add_state(states, &plain);
}

/* Whether one run can stand for both. */
static bool look_alike(const struct stack_state *a, const struct stack_state *b)
{
    struct frame_rule of_a, of_b;
    return stack_rule(a, &of_a) == stack_rule(b, &of_b) && memcmp(&of_a, &of_b, sizeof of_a) == 0 &&
           a->is_framed == b->is_framed && a->is_in_prologue == b->is_in_prologue;
}

unsigned states_learn(struct states *states, unsigned number, unsigned move)
{
    struct stack_state next = states->items[number];
    unsigned sequel = SEQUEL_NEEDS_CARE;
    if (move_apply(&next, move) && !haste_fails(&next))
        sequel = states_number(states, &next) |
                 (look_alike(&states->items[number], &next) ? 0 : BEGINS_RUN);
    states->sequels[(size_t)number * MOVE_COUNT + move] = (uint16_t)sequel;
    return sequel;
}

unsigned states_apply_slowly(struct states *states, unsigned number, struct instruction instruction)
{
    struct stack_state state = states->items[number];
    stack_apply(&state, instruction);
    return states_number(states, &state);
}

unsigned states_meet(struct states *states, unsigned number, unsigned other)
{
    struct change *change = find_change(states, number, ACTION_UNKNOWN, (int32_t)other);
    if (!change->to) {
        struct stack_state state = states->items[number];
        state.is_exact &= !stack_heights_differ(&state, &states->items[other]);
        stack_meet(&state, &states->items[other]);
        change->to = states_number(states, &state);
    }
    return change->to;
}

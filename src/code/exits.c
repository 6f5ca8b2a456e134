/* The ways out of a procedure, and what each tells of it. */
#include "code/path.h"

static void note_exit(struct walk *walk, enum ending ending, uint32_t detail)
{
    struct procedure *procedure = &walk->result.procedure;
    bool is_other_return = ending == ENDING_RETURNS && procedure->ending == ENDING_RETURNS &&
                           detail != procedure->detail;
    if (is_other_return)
        ending = ENDING_UNKNOWN;
    /* All ways out pop the same, and a return says how much. */
    if (ending == ENDING_RETURNS || !walk->result.exits ||
        (ending != ENDING_UNKNOWN && procedure->ending == ENDING_UNKNOWN)) {
        procedure->ending = (uint8_t)ending;
        procedure->detail = detail;
    } else if (is_other_return) {
        procedure->ending = ENDING_UNKNOWN;
    }
    walk->result.exits |= 1U << ending;
    walk->result.is_balanced |= ending != ENDING_UNKNOWN;
}

/* For a way out at which the stack must be as on entry. */
static void check_balance(struct walk *walk, const struct stack_state *state)
{
    if (state->is_exact ? is_as_on_entry(state) : walk->result.has_gaps_in_knowledge)
        return;
    if (!state->is_exact || state->depends_on_flag ||
        !correct_a_guess(walk, state->last_guess, 0, state->height - ENTRY_HEIGHT))
        conclude(walk, WALK_OPEN);
}

void walk_depart(struct walk *walk, const struct path *path, uint32_t rva,
                 const struct stack_state *state)
{
    bool is_start = is_known_start(walk->known, rva);
    walk->result.procedure.is_convincing |= is_start && rva != walk->code.end;
    if (!lies_in_code(walk->known, rva)) {
        blame_last_call(walk, last_call_of(walk, path), WALK_FAULT);
    } else if (is_as_on_entry(state)) {
        note_exit(walk, ENDING_JUMPS, rva);
        walk_noting(walk, is_start || ARRAY_PUSH(walk->callees, (struct callee){rva, true}));
    } else if (state->return_shift) {
        note_exit(walk, ENDING_UNKNOWN, 0);
    } else if (!is_start || state->is_framed || !state->is_exact ||
               !correct_a_guess(walk, state->last_guess, 0, state->height - ENTRY_HEIGHT)) {
        note_exit(walk, ENDING_UNKNOWN, 0);
        if (!state->last_guess && (state->is_exact || state->is_framed))
            walk_noting(walk, ARRAY_PUSH(walk->departures, (struct arrival){rva, *state}));
    }
}

void note_return(struct walk *walk, uint16_t pops)
{
    note_exit(walk, ENDING_RETURNS, pops);
}

void take_return(struct walk *walk, const struct path *path, uint16_t pops)
{
    const struct stack_state *state = path->state;
    if (state->is_framed) /* the end of a `finally` block */
        return;
    /* Assembler routines jump by pushing an address, or exchanging it with the top of the stack. */
    bool is_after_exchange = memcmp(bytes_at(walk, path->at) - 3, "\x87\x04\x24", 3) == 0;
    if (state->is_exact &&
        (state->height > ENTRY_HEIGHT || (is_after_exchange && state->last_guess)) &&
        (is_after_exchange || is_push(previous_of(walk, path).action))) {
        bool is_balanced = state->height == ENTRY_HEIGHT + 4;
        walk->result.is_balanced |= is_balanced;
        if (!is_balanced &&
            correct_a_guess(walk, state->last_guess, 0, state->height - ENTRY_HEIGHT - 4))
            return;
        note_exit(walk, ENDING_UNKNOWN, 0);
        conclude(walk, state->height < ENTRY_HEIGHT ? WALK_OPEN : WALK_CLOSED);
        return;
    }
    if (state->has_lost_return && (!state->is_exact || state->height >= ENTRY_HEIGHT)) {
        note_exit(walk, ENDING_UNKNOWN, 0); /* it has pushed the return address again */
        return;
    }
    check_balance(walk, state);
    note_return(walk, pops);
}

void take_indirect_jump(struct walk *walk, const struct path *path, struct instruction jump)
{
    struct instruction previous =
        jump.action == ACTION_JUMP_INDIRECT ? previous_of(walk, path) : jump;
    bool has_loaded_entry = previous.action == ACTION_LOAD_TABLE && previous.target == jump.source;
    if (jump.action == ACTION_JUMP_TABLE || has_loaded_entry)
        if (reach_cases(walk, path, (uint32_t)(has_loaded_entry ? previous : jump).value))
            return;
    bool is_to_import = jump.action == ACTION_JUMP_SLOT && is_as_on_entry(path->state);
    walk->result.procedure.is_convincing |=
        is_to_import &&
        section_at(&walk->known->image->layout, rva_of_address(walk, (uint32_t)jump.value));
    if (!path->state->is_framed)
        note_exit(walk, is_to_import ? ENDING_JUMPS_SLOT : ENDING_UNKNOWN,
                  rva_of_address(walk, (uint32_t)jump.value));
}

void run_past_end(struct walk *walk, const struct path *path)
{
    struct instruction previous = previous_of(walk, path);
    walk->result.procedure.overruns |= !is_padding(previous) && previous.action != ACTION_TRAP;
    if (path->at > walk->code.end)
        blame_last_call(walk, last_call_of(walk, path), WALK_FAULT);
    else
        walk_depart(walk, path, path->at, path->state);
}

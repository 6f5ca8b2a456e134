/* What the calls of a walk tell of other code: where routines start, and what imports pop. */
#include "code/path.h"
#include "code/prologues.h"

static const struct stack_state *state_at(const struct walk *walk, uint32_t rva)
{
    return state_numbered(walk, marked_state(*mark_at(walk, rva)));
}

/* Whether code leads from after one call to another with no branch. */
static bool leads_straight(struct walk *walk, uint32_t from, uint32_t to)
{
    enum { FARTHEST = 256 };
    if (to - from > FARTHEST)
        return false;
    struct instruction next = instruction_at(walk, from);
    for (from += next.length;
         from < to && goes_straight_on((next = instruction_at(walk, from)).action);)
        from += next.length;
    return from == to;
}

/* Whether arguments from before an earlier call may still be on the stack. */
static bool may_have_leftovers(struct walk *walk, const uint32_t *call)
{
    enum { MOST_CALLS = 8 };
    for (int i = 0;
         i < MOST_CALLS && call > walk->calls.items && leads_straight(walk, call[-1], *call); i++) {
        const struct stack_state *state = state_at(walk, *--call);
        if (state->height != state->floor)
            return true;
    }
    return false;
}

/* An import pops the same wherever it is called. Most callers push just that much, though
 * some have more on the stack for a call that comes later. */
static void note_usual_pops(struct walk *walk, const uint32_t *at, struct instruction call,
                            uint32_t callee)
{
    struct path path = {.start = *at,
                        .at = *at,
                        .next = *at + call.length,
                        .state = state_at(walk, *at),
                        .has_stored_on_stack = true};
    if (path.state->is_in_prologue || may_have_leftovers(walk, at))
        return;
    struct guess guess = guess_from_context(walk, &path, call);
    if (guess.may_be_inner || guess.precedes_epilogue)
        return;
    uint32_t *count =
        number_map_at(&walk->usual_pops, (uint64_t)callee << 32 | (uint32_t)guess.pops);
    if (walk_noting(walk, count))
        *count = *count == NONE ? 1 : *count + 1;
}

static void note_callee(struct walk *walk, const uint32_t *at)
{
    const struct knowledge *known = walk->known;
    struct instruction call = instruction_at(walk, *at);
    if (call.action == ACTION_CALL_SLOT) {
        uint32_t slot = rva_of_address(walk, (uint32_t)call.value);
        if (is_first_round(known) && number_map_find(&known->import_pops, slot) == NONE)
            note_usual_pops(walk, at, call, slot);
    }
    uint32_t target = *at + call.length + (uint32_t)call.value;
    if (call.action != ACTION_CALL || !lies_in_code(known, target))
        return;
    const struct piece *piece = piece_at(known, target);
    if (is_start_in(known, piece, target))
        walk->result.calls_a_routine = true;
    else
        walk_noting(walk, ARRAY_PUSH(walk->callees, (struct callee){target, false}));
    if (is_first_round(known) && (piece->start != target || may_be_thunk(piece)))
        note_usual_pops(walk, at, call, target);
}

void walk_note_callees(struct walk *walk)
{
    enum { OPCODE_INDIRECT = 0xFF, THROUGH_SLOT = 0x15 };
    bool calls_plain_start = false;
    FOR_EACH (const uint32_t, at, walk->calls) {
        const uint8_t *bytes = bytes_at(walk, *at);
        bool is_plain = (*bytes == OPCODE_CALL) &
                        is_plain_start(walk->known, *at + CALL_SIZE + load32(bytes + 1));
        calls_plain_start |= is_plain;
        if (!(is_plain | ((*bytes == OPCODE_INDIRECT) & (bytes[1] != THROUGH_SLOT))))
            note_callee(walk, at);
    }
    walk->result.calls_a_routine |= calls_plain_start;
    walk->result.procedure.is_convincing |= walk->result.calls_a_routine;
}

/* What a call does to the stack. A callee pops its own arguments, and how many is known only for a
 * direct call of a routine whose code has been walked. */
#include "code/imports.h"
#include "code/path.h"

enum { MAX_CORRECTIONS = 64, LOOKAHEAD = 8 };

void add_correction(struct walk *walk, struct correction correction)
{
    const struct correction *earlier = correction_at(walk, correction.rva);
    if (earlier && earlier->kind == correction.kind) /* from another path of this try */
        conclude(walk, walk->result.verdict == WALK_RETRY ? WALK_RETRY : WALK_OPEN);
    else if (earlier || walk->corrections.count >= MAX_CORRECTIONS)
        conclude(walk, WALK_OPEN);
    else if (walk_noting(walk, ARRAY_PUSH(walk->corrections, correction)))
        conclude(walk, WALK_RETRY);
}

void blame_last_call(struct walk *walk, uint32_t last_call, enum verdict otherwise)
{
    if (last_call)
        add_correction(walk, (struct correction){.rva = last_call, .kind = CALL_NEVER_RETURNS});
    else
        conclude(walk, otherwise);
}

/* How well a guess explains that it should have popped `more`: 0 for not at all. */
static int fitness(const struct guess *guess, int32_t more)
{
    int32_t pops = guess->pops + more;
    if (guess->is_corrected || pops < 0 || pops > guess->most || pops % 4)
        return 0;
    if (pops == guess->usual)
        return 4;
    return guess->pops == guess->usual && !guess->has_stored ? 1 : pops > guess->pushed ? 2 : 3;
}

bool correct_a_guess(struct walk *walk, uint32_t higher, uint32_t lower, int32_t excess)
{
    if (walk->result.verdict == WALK_RETRY) /* this may follow from what has been corrected */
        return true;
    struct guess *best = NULL, *earliest_rival = NULL;
    int best_fitness = 0;
    int32_t best_more = 0;
    /* Back along both paths to where they parted. */
    for (; higher != lower; walk->budget--) {
        uint32_t *later = higher > lower ? &higher : &lower;
        struct guess *guess = &walk->guesses.items[*later - 1];
        int32_t more = later == &higher ? excess : -excess;
        int its_fitness = fitness(guess, more);
        if (its_fitness > best_fitness) {
            best = guess;
            best_fitness = its_fitness;
            best_more = more;
            earliest_rival = NULL;
        } else if (its_fitness && its_fitness == best_fitness && !best->has_stored) {
            /* Room for stored arguments is taken back after each call but the last. */
            earliest_rival = guess;
        }
        *later = guess->earlier;
    }
    if (!best)
        return false;
    add_correction(walk,
                   (struct correction){best->call, CALL_POPS, best->pops + best_more,
                                       earliest_rival && earliest_rival->earlier >= best->earlier});
    /* If another call explains it as well, the height between the two is not known. */
    for (uint32_t number = best->earlier;
         earliest_rival && number && &walk->guesses.items[number - 1] >= earliest_rival;
         number = walk->guesses.items[number - 1].earlier) {
        const struct guess *guess = &walk->guesses.items[number - 1];
        if (!guess->is_corrected)
            add_correction(walk, (struct correction){guess->call, CALL_POPS, guess->pops, true});
    }
    return true;
}

/* Delphi calls a virtual method with `mov edx, [eax]; call [edx+n]`. If it can spare EDX or ECX for
 * that, the arguments have not filled the registers. */
static bool passes_only_registers(struct walk *walk, const struct path *path,
                                  struct instruction call)
{
    if (call.action != ACTION_CALL_INDIRECT || (call.source != X86_EDX && call.source != X86_ECX))
        return false;
    uint32_t load_at = previous_at(walk, path, path->at);
    struct instruction load = instruction_at(walk, load_at);
    return load.action == ACTION_LOAD && load.target == call.source && load.source == X86_EAX &&
           !is_push(action_at(walk, previous_at(walk, path, load_at)));
}

/* What the caller does in the few instructions after a call. */
struct aftermath {
    int64_t released, taken_back; /* bytes of the stack */
    bool pushes_result, reaches_epilogue;
};

static struct aftermath look_ahead(struct walk *walk, uint32_t at, int steps)
{
    struct aftermath after = {0};
    for (bool has_result = true; steps--;) {
        struct instruction next = instruction_at(walk, at);
        at += next.length + (next.action == ACTION_JUMP ? (uint32_t)next.value : 0);
        if (next.action == ACTION_SHRINK && next.value > 0) {
            after.released += next.value;
        } else if (next.action == ACTION_POP && SCRATCH_REGISTERS >> next.target & 1) {
            after.released += 4;
        } else if (next.action != ACTION_JUMP &&
                   (!goes_straight_on(next.action) || next.written >> X86_ESP & 1 ||
                    next.action == ACTION_SET_HANDLER)) {
            after.taken_back = next.action == ACTION_GROW && !after.released ? next.value : 0;
            after.pushes_result = next.action == ACTION_PUSH && has_result &&
                                  (next.source == X86_EAX || next.source == X86_EDX);
            after.reaches_epilogue = next.action == ACTION_POP || next.action == ACTION_RETURN ||
                                     next.action == ACTION_SET_HANDLER;
            break;
        }
        has_result &=
            next.target != X86_EAX || next.source == X86_EAX || next.action == ACTION_PLAIN;
    }
    return after;
}

/* A callee is taken to pop what was pushed for it, but for what its caller then pops itself. GCC
 * and Clang keep room for arguments instead, and take it back after the callee has popped it. */
struct guess guess_from_context(struct walk *walk, const struct path *path, struct instruction call)
{
    const struct stack_state *state = path->state;
    int32_t pushed = state->height - state->floor, lowest = stack_lowest_height(state);
    struct aftermath after =
        look_ahead(walk, path->next, pushed || path->has_stored_on_stack ? LOOKAHEAD : 1);
    if (after.reaches_epilogue) /* which releases the locals too */
        after.released = MAX(0, after.released - (state->floor - lowest));
    int64_t pops = !pushed                                   ? after.taken_back
                   : passes_only_registers(walk, path, call) ? 0
                                                             : pushed - after.released;
    return (struct guess){.call = path->at,
                          .earlier = state->last_guess,
                          .pops = (int32_t)MAX(0, MIN(pops, (int64_t)MAX_HEIGHT)),
                          .pushed = pushed,
                          .most = state->height - lowest,
                          .has_stored = path->has_stored_on_stack && !pushed,
                          .precedes_epilogue = after.reaches_epilogue && pushed,
                          .may_be_inner = after.pushes_result && pops > 0};
}

/* In `push a; push b; call Inner; push eax; call Outer`, the two calls can share the bytes in two
 * ways. If Outer is known to take more than is left for it, Inner has taken too much. */
static void settle_inner_call(struct walk *walk, const struct path *path, struct guess *outer)
{
    struct guess *inner = outer->earlier ? &walk->guesses.items[outer->earlier - 1] : NULL;
    if (!inner || !inner->may_be_inner || inner->call != last_call_of(walk, path))
        return;
    int32_t lacking = outer->usual - outer->pushed;
    inner->is_doubtful = outer->usual < 0;
    if (lacking > 0 && lacking <= inner->pops)
        add_correction(walk,
                       (struct correction){inner->call, CALL_POPS, inner->pops - lacking, false});
}

/* `slot` is the pointer that the call goes through, or NONE. Returns what the call pops. */
static int32_t take_guess(struct walk *walk, struct path *path, struct guess guess, uint32_t slot)
{
    const struct correction *correction = correction_at(walk, path->at);
    guess.usual = slot == NONE ? -1 : (int32_t)number_map_find(&walk->known->usual_pops, slot);
    walk->result.is_provisional |= slot != NONE && guess.pushed && is_first_round(walk->known);
    settle_inner_call(walk, path, &guess);
    if (correction && correction->kind == CALL_POPS) {
        guess.pops = correction->pops;
        guess.is_corrected = true;
        guess.is_doubtful = correction->is_doubtful;
    } else if (guess.usual >= 0 && guess.usual <= guess.most &&
               (guess.may_be_inner || guess.usual > guess.pops || (!guess.usual && guess.pushed))) {
        guess.pops = guess.usual;
    }
    guess.may_be_inner &= guess.pops != guess.usual && !guess.is_corrected;
    if (walk_noting(walk, ARRAY_PUSH(walk->guesses, guess)))
        apply_to_path(walk, path, acting_by(ACTION_GUESS, (int32_t)walk->guesses.count));
    return guess.pops;
}

/* In the first round no callee has been walked. A hasty walk goes on with what the call seems to
 * pop, and its piece is walked again only if that proves wrong. */
static int32_t assume_pops(struct walk *walk, const struct path *path, struct instruction call)
{
    struct assumption assumption = {path->at, path->next + (uint32_t)call.value,
                                    (uint32_t)guess_from_context(walk, path, call).pops};
    walk_noting(walk, ARRAY_PUSH(walk->assumptions, assumption));
    return (int32_t)assumption.pops;
}

/* Returns what it is taken to pop. */
static int32_t take_unknown_call(struct walk *walk, struct path *path, struct instruction call,
                                 enum ending ending, uint32_t slot)
{
    const struct stack_state *state = path->state;
    bool is_unwalked = call.action == ACTION_CALL && ending == ENDING_UNWALKED;
    bool has_pushed = state->height != state->floor;
    if (stack_rests_on_height(state) && !(is_unwalked && is_first_round(walk->known))) {
        walk->result.is_provisional |= is_unwalked;
        struct guess guess = guess_from_context(walk, path, call);
        if (guess.most || guess.pops)
            return take_guess(walk, path, guess, slot);
    } else if (stack_rests_on_height(state) && has_pushed && state->is_hasty) {
        return assume_pops(walk, path, call);
    } else if (has_pushed ||
               (state->is_exact &&
                (path->has_stored_on_stack || action_at(walk, path->next) == ACTION_GROW) &&
                guess_from_context(walk, path, call).pops)) {
        walk->result.has_gaps_in_knowledge |= stack_rests_on_height(state);
        apply_to_path(walk, path, (struct instruction){.action = ACTION_LOSE_HEIGHT});
    }
    return 0;
}

/* Routines with a large frame call a helper that touches each page, with the size in EAX. Some such
 * helpers also move the stack pointer. Returns that size, or 0 for any other call. */
static int32_t probed_size(struct walk *walk, const struct path *path)
{
    enum { LARGEST_FRAME = 1 << 24 };
    if (!path->may_probe || !path->state->is_in_prologue || path->straight_from == path->at)
        return 0;
    struct instruction previous = previous_of(walk, path);
    int32_t size = previous.action == ACTION_SET && previous.target == X86_EAX ? previous.value : 0;
    return size >= PE_PAGE_SIZE / 2 && size < LARGEST_FRAME && size % 4 == 0 &&
                   (uint32_t)size < walk->known->image->layout.base
               ? size
               : 0;
}

/* Applies what the call does to the state. False if it does not return. */
static bool take_pops(struct walk *walk, struct path *path, struct instruction call, int32_t probed)
{
    const struct correction *correction = correction_at(walk, path->at);
    struct outcome callee = {ENDING_UNWALKED, 0};
    if (call.action == ACTION_CALL && !is_first_round(walk->known))
        callee = outcome_of_call(walk->known, path->next + (uint32_t)call.value);
    uint32_t slot = call.action == ACTION_CALL_SLOT ? rva_of_address(walk, (uint32_t)call.value)
                    : callee.ending == ENDING_JUMPS_SLOT ? callee.detail
                                                         : NONE;
    uint32_t pops = call.action == ACTION_CALL_SLOT
                        ? number_map_find(&walk->known->import_pops, slot)
                        : pops_of_outcome(walk->known, callee);
    if ((correction && correction->kind == CALL_NEVER_RETURNS) || callee.ending == ENDING_NEVER ||
        pops == IMPORT_NEVER_RETURNS)
        return false;
    walk->result.is_provisional |= probed && callee.ending == ENDING_UNWALKED;
    bool is_in_prologue = path->state->is_in_prologue;
    if (pops == NONE && probed && callee.ending == ENDING_UNKNOWN) {
        apply_to_path(walk, path, acting_by(ACTION_GROW, probed));
        pops = 0;
    } else if (pops == NONE) {
        pops = (uint32_t)take_unknown_call(walk, path, call, callee.ending, slot);
    }
    apply_to_path(walk, path, acting_by(ACTION_CALL, (int32_t)pops));
    if (probed) { /* The prologue goes on. */
        struct stack_state state = *path->state;
        state.is_in_prologue = is_in_prologue;
        set_state(walk, path, &state);
    }
    return true;
}

bool walk_call(struct walk *walk, struct path *path, struct instruction call)
{
    if (call.action == ACTION_CALL && !call.value) { /* only to learn its own address */
        apply_to_path(walk, path, acting_by(ACTION_DEEPEN, 4));
        return true;
    }
    int32_t probed = call.action == ACTION_CALL ? probed_size(walk, path) : 0;
    path->straight_from = probed ? straight_start(walk, path) : path->next;
    bool returns = take_pops(walk, path, call, probed);
    path->has_stored_on_stack = path->may_probe = false;
    path->careful_call = path->at;
    return walk_noting(walk, ARRAY_PUSH(walk->calls, path->at)) && returns;
}

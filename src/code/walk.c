
#include "code/path.h"
#include "code/prologues.h"

enum { MAX_TRIES = 24, COST_OF_A_TRY = 4, FARTHEST_JUMP_IN_A_LEAF = 1024 };

static uint32_t *mark_at(const struct walk *walk, uint32_t rva)
{
    return &walk->marks.items[rva - walk->code.start];
}

void walk_add_run(struct walk *walk, uint32_t start, uint32_t end, const struct stack_state *state)
{
    walk_noting(walk, ARRAY_PUSH(walk->runs, (struct run){start, end, *state}));
}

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

/* What comes after a call that never returns can be anything. */
static void blame_last_call(struct walk *walk, uint32_t last_call, enum verdict otherwise)
{
    if (last_call)
        add_correction(walk, (struct correction){.rva = last_call, .kind = CALL_NEVER_RETURNS});
    else
        conclude(walk, otherwise);
}

static bool heights_differ(const struct stack_state *a, const struct stack_state *b)
{
    return a->is_exact && b->is_exact &&
           (a->height != b->height || a->depends_on_flag != b->depends_on_flag);
}

static bool frames_differ(const struct stack_state *a, const struct stack_state *b)
{
    return a->is_framed != b->is_framed || (a->is_framed && a->frame != b->frame);
}

/* For two paths to one place, `rva`. False if the later one cannot really lead there. With a frame
 * pointer, heights may differ. */
static bool reconcile(struct walk *walk, const struct stack_state *first, const struct path *path,
                      const struct stack_state *later, uint32_t rva)
{
    const struct correction *correction = correction_at(walk, rva);
    if (!frames_differ(first, later) && (first->is_framed || !heights_differ(first, later) ||
                                         (correction && correction->kind == HEIGHT_VARIES)))
        return true;
    bool can_be_a_guess =
        !frames_differ(first, later) && first->depends_on_flag == later->depends_on_flag;
    if (can_be_a_guess &&
        correct_a_guess(walk, later->last_guess, first->last_guess, later->height - first->height))
        return false;
    if (path->is_just_after_call && rva == path->at)
        return false;
    if (can_be_a_guess && !correction)
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
    else
        blame_last_call(walk, first->is_framed ? path->last_call : 0, WALK_OPEN);
    return false;
}

static void meet(struct stack_state *state, const struct stack_state *other)
{
    state->is_exact &= !heights_differ(state, other);
    stack_meet(state, other);
}

/* The path leads to code that has been walked, with the state that the run has. */
static void rejoin(struct walk *walk, const struct path *path, uint32_t rva,
                   const struct stack_state *state)
{
    const struct stack_state *walked = &walk->runs.items[*mark_at(walk, rva) - 1].state;
    if (!reconcile(walk, walked, path, state, rva))
        return;
    walk->result.lost |= stack_disagreement(walked, state);
    bool has_lost_height = !walked->is_framed && walked->is_exact && !state->is_exact &&
                           !walk->result.has_gaps_in_knowledge;
    if (has_lost_height || heights_differ(walked, state))
        add_correction(walk, (struct correction){.rva = rva, .kind = HEIGHT_VARIES});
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

/* The path goes on in other code. */
static void depart(struct walk *walk, const struct path *path, uint32_t rva,
                   const struct stack_state *state)
{
    bool is_start = is_known_start(walk->known, rva);
    walk->result.procedure.is_convincing |= is_start && rva != walk->code.end;
    if (!lies_in_code(walk->known, rva)) {
        blame_last_call(walk, path->last_call, WALK_FAULT);
    } else if (is_as_on_entry(state)) {
        note_exit(walk, ENDING_JUMPS, rva);
        walk_noting(walk, is_start || ARRAY_PUSH(walk->callees, (struct callee){rva, true}));
    } else if (state->return_shift) {
        note_exit(walk, ENDING_UNKNOWN, 0);
    } else if (!is_start || state->is_framed || !state->is_exact ||
               !correct_a_guess(walk, state->last_guess, 0, state->height - ENTRY_HEIGHT)) {
        note_exit(walk, ENDING_UNKNOWN, 0);
        if (!state->last_guess && (state->is_exact || state->is_framed))
            walk_noting(walk, ARRAY_PUSH(walk->departures, (struct arrival){rva, 0, *state}));
    }
}

void walk_reach(struct walk *walk, const struct path *path, uint32_t rva,
                const struct stack_state *state)
{
    bool is_tail_call = is_as_on_entry(state) && rva != walk->result.procedure.start &&
                        is_known_start(walk->known, rva);
    if (is_tail_call || !lies_in_piece(walk, rva)) {
        depart(walk, path, rva, state);
        return;
    }
    uint32_t *mark = mark_at(walk, rva);
    if (*mark & MARK_AWAITED) {
        struct stack_state *awaited =
            &walk->labels.items[(*mark & ~(uint32_t)MARK_AWAITED) - 1].state;
        if (reconcile(walk, awaited, path, state, rva))
            meet(awaited, state);
    } else if (*mark) {
        rejoin(walk, path, rva, state);
    } else if (walk_noting(walk, ARRAY_PUSH(walk->labels,
                                            (struct arrival){rva, path->last_call, *state}))) {
        *mark = MARK_AWAITED | (uint32_t)walk->labels.count;
    }
}

static void take_return(struct walk *walk, const struct path *path, struct instruction instruction)
{
    const struct stack_state *state = &path->state;
    if (state->is_framed) /* the end of a `finally` block */
        return;
    /* Assembler routines jump by pushing an address, or exchanging it with the top of the stack. */
    bool is_after_exchange = memcmp(bytes_at(walk, path->at) - 3, "\x87\x04\x24", 3) == 0;
    if (state->is_exact && (is_after_exchange || path->last_push_end == path->at) &&
        (state->height > ENTRY_HEIGHT || (is_after_exchange && state->last_guess))) {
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
    note_exit(walk, ENDING_RETURNS, (uint16_t)instruction.value);
}

static void take_indirect_jump(struct walk *walk, const struct path *path, struct instruction jump)
{
    bool has_loaded_entry =
        path->previous.action == ACTION_LOAD_TABLE && path->previous.target == jump.source;
    if (jump.action == ACTION_JUMP_TABLE || has_loaded_entry)
        if (reach_cases(walk, path, (uint32_t)(has_loaded_entry ? path->previous : jump).value))
            return;
    bool is_to_import = jump.action == ACTION_JUMP_SLOT && is_as_on_entry(&path->state);
    walk->result.procedure.is_convincing |=
        is_to_import &&
        section_at(&walk->known->image->layout, rva_of_address(walk, (uint32_t)jump.value));
    if (!path->state.is_framed)
        note_exit(walk, is_to_import ? ENDING_JUMPS_SLOT : ENDING_UNKNOWN,
                  rva_of_address(walk, (uint32_t)jump.value));
}

/* For an instruction that may go elsewhere. False if the path ends with it. */
static bool take_turn(struct walk *walk, struct path *path, struct instruction instruction)
{
    uint32_t target = path->next + (uint32_t)instruction.value;
    switch (instruction.action) {
    case ACTION_BRANCH:
        if (!take_constructor_branch(walk, path, target) &&
            !take_pushing_loop(walk, path, target) && !take_stack_comparison(walk, path, target))
            walk_reach(walk, path, target, &path->state);
        path->may_have_leftovers = false;
        return true;
    case ACTION_JUMP:
        /* Where a piece holds many routines, a far jump with nothing pushed leads to another. */
        if (is_as_on_entry(&path->state) && walk->result.procedure.start != walk->code.start &&
            instruction.length > 2 &&
            (target < walk->result.procedure.start || instruction.value > FARTHEST_JUMP_IN_A_LEAF))
            depart(walk, path, target, &path->state);
        else
            walk_reach(walk, path, target, &path->state);
        return false;
    case ACTION_JUMP_SLOT:
    case ACTION_JUMP_TABLE:
    case ACTION_JUMP_INDIRECT:
        take_indirect_jump(walk, path, instruction);
        return false;
    case ACTION_RETURN:
        take_return(walk, path, instruction);
        return false;
    case ACTION_TRAP:
        return !path->is_just_after_call && path->at != walk->result.procedure.start &&
               instruction_at(walk, path->next).action != ACTION_TRAP &&
               *bytes_at(walk, path->at) == OPCODE_BREAKPOINT;
    case ACTION_INVALID:
        blame_last_call(walk, path->last_call, WALK_FAULT);
        return false;
    default:
        return walk_call(walk, path, instruction);
    }
}

/* For an instruction that goes straight on. True if the state may have changed. */
static inline bool take_step(struct walk *walk, struct path *path, struct instruction instruction)
{
    struct stack_state *state = &path->state;
    bool is_in_epilogue = false;
    if (instruction.action == ACTION_SET) {
        path->constant.in = instruction.target;
        path->constant.value = instruction.value;
        path->constant.set_at = path->at;
    } else if (instruction.written >> path->constant.in & 1 &&
               instruction.action != ACTION_DECREMENT) {
        path->constant.in = NO_REGISTER;
    }
    switch (instruction.action) {
    case ACTION_PUSH_CONSTANT:
        if (path->previous.action == ACTION_SET_HANDLER && path->previous.source != X86_ESP)
            reach_end_of_finally(walk, path, (uint32_t)instruction.value);
        path->pushed_constants[1] = path->pushed_constants[0];
        path->pushed_constants[0] = (uint32_t)instruction.value;
        path->last_push_end = path->next;
        break;
    case ACTION_PUSH_HANDLER:
        reach_handlers(walk, path);
        break;
    case ACTION_PUSH:
        path->last_push_end = path->next;
        break;
    case ACTION_POP:
        is_in_epilogue = state->is_framed && KEPT_REGISTERS >> instruction.target & 1 &&
                         starts_epilogue(walk, path->at);
        break;
    case ACTION_GROW_BY_REGISTER:
        if (instruction.source == path->constant.in && instruction.source != NO_REGISTER)
            instruction =
                (struct instruction){.action = ACTION_GROW, .value = path->constant.value};
        break;
    case ACTION_STORE_CONSTANT:
    case ACTION_STORE:
        if (instruction.target == X86_ESP)
            note_store_on_stack(walk, path, instruction);
        else if (!(state->intact >> instruction.source & 1))
            return false;
        break;
    case ACTION_SET_HANDLER:
        break;
    default:
        if (!(instruction.written & watched_registers(state)) &&
            !(instruction.action == ACTION_COPY &&
              (instruction.source == X86_ESP || state->flag_registers)) &&
            !(instruction.action == ACTION_LOAD && instruction.written & KEPT_REGISTERS))
            return false;
    }
    stack_apply(state, instruction, is_in_epilogue);
    return true;
}

/* Whether a run with the first state can go on where the second holds. */
static inline bool is_same_enough(const struct stack_state *a, const struct stack_state *b)
{
    if (!a->is_framed || a->is_exact || b->is_exact)
        return memcmp(a, b, sizeof *a) == 0;
    return b->is_framed && a->intact == b->intact &&
           memcmp(a->saved, b->saved, sizeof a->saved) == 0;
}

/* Before an instruction that other paths lead to. False if this path ends there. */
static bool join(struct walk *walk, struct path *path, uint32_t mark)
{
    if (!(mark & MARK_AWAITED)) {
        rejoin(walk, path, path->at, &path->state);
        return false;
    }
    struct stack_state awaited = walk->labels.items[(mark & ~(uint32_t)MARK_AWAITED) - 1].state;
    if (!reconcile(walk, &awaited, path, &path->state, path->at))
        return false;
    meet(&awaited, &path->state);
    path->state = awaited;
    path->constant.in = NO_REGISTER;
    path->is_just_after_call = path->may_have_leftovers = false;
    return true;
}

/* False if what follows a call shows that it does not return. */
static bool can_follow_call(const struct walk *walk, uint32_t rva)
{
    return lies_in_piece(walk, rva) && !is_known_start(walk->known, rva) &&
           !sets_up_ebp(cursor_over(bytes_at(walk, rva), EBP_PROLOGUE_SIZE));
}

static void run_past_end(struct walk *walk, const struct path *path)
{
    walk->result.procedure.overruns |=
        !is_padding(path->previous) && path->previous.action != ACTION_TRAP;
    if (path->at > walk->code.end)
        blame_last_call(walk, path->last_call, WALK_FAULT);
    else
        depart(walk, path, path->at, &path->state);
}

/* Makes the last run one with the path's state that reaches the instruction in hand. */
static inline bool continue_run(struct walk *walk, struct path *path)
{
    const struct correction *correction = correction_at(walk, path->at);
    if (correction && correction->kind == HEIGHT_VARIES)
        path->state.is_exact = false;
    const struct run *last = walk->runs.count ? &walk->runs.items[walk->runs.count - 1] : NULL;
    if (!last || last->end != path->at || !is_same_enough(&last->state, &path->state))
        walk_add_run(walk, path->at, path->at, &path->state);
    return walk->result.verdict < WALK_FAULT;
}

static void follow(struct walk *walk, struct arrival label)
{
    struct path path = {.at = label.rva,
                        .state = label.state,
                        .last_call = label.last_call,
                        .constant.in = NO_REGISTER};
    *mark_at(walk, path.at) = 0;
    for (bool has_changed = true;; path.at = path.next) {
        if (path.is_just_after_call && !can_follow_call(walk, path.at))
            return;
        if (path.at >= walk->code.end) {
            run_past_end(walk, &path);
            return;
        }
        uint32_t *mark = mark_at(walk, path.at);
        if (*mark && !join(walk, &path, *mark))
            return;
        if ((has_changed || *mark || walk->corrections.count) && !continue_run(walk, &path))
            return;
        struct instruction instruction =
            decode_instruction(&walk->decoder, bytes_at(walk, path.at));
        path.next = path.at + instruction.length;
        *mark = (uint32_t)walk->runs.count;
        walk->runs.items[walk->runs.count - 1].end = MIN(path.next, walk->code.end);
        walk->budget--;
        if (goes_straight_on(instruction.action)) {
            has_changed = take_step(walk, &path, instruction);
            path.is_just_after_call = path.is_just_after_call && is_padding(instruction);
        } else {
            path.is_just_after_call &= instruction.action == ACTION_TRAP;
            if (!take_turn(walk, &path, instruction))
                return;
            has_changed = true;
        }
        path.previous = instruction;
        path.previous_at = path.at;
    }
}

/* The one just after the last run comes first. Paths are then mostly taken in order of address, and
 * meet before the code that they lead to is walked. */
static const struct arrival *next_label(const struct walk *walk, size_t *taken)
{
    uint32_t end = walk->runs.count ? walk->runs.items[walk->runs.count - 1].end : walk->code.end;
    uint32_t mark = end < walk->code.end ? *mark_at(walk, end) : 0;
    if (mark & MARK_AWAITED)
        return &walk->labels.items[(mark & ~(uint32_t)MARK_AWAITED) - 1];
    for (; *taken < walk->labels.count; ++*taken)
        if (*mark_at(walk, walk->labels.items[*taken].rva) & MARK_AWAITED)
            return &walk->labels.items[*taken];
    return NULL;
}

static void try_once(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    walk->budget -= COST_OF_A_TRY;
    walk->runs.count = walk->labels.count = walk->guesses.count = 0;
    walk->callees.count = walk->departures.count = 0;
    walk->result = (struct walk_result){.procedure = {entry, entry, .ending = ENDING_NEVER}};
    walk_reach(walk, &(struct path){0}, entry, state);
    size_t taken = 0;
    for (const struct arrival *label;
         walk->result.verdict != WALK_RETRY && (label = next_label(walk, &taken));) {
        if (walk->budget < 0 || has_mishap()) {
            conclude(walk, WALK_FAULT);
            break;
        }
        follow(walk, *label);
        if (walk->result.verdict == WALK_FAULT)
            break;
    }
    FOR_EACH (const struct arrival, label, walk->labels)
        *mark_at(walk, label->rva) = 0;
    FOR_EACH (const struct run, run, walk->runs) {
        memset(mark_at(walk, run->start), 0, (run->end - run->start) * sizeof(uint32_t));
        walk->result.procedure.end = MAX(walk->result.procedure.end, run->end);
    }
}

void walk_from(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    bool overruns = false;
    walk->corrections.count = 0;
    try_once(walk, entry, state);
    for (int tries = 1; walk->result.verdict == WALK_RETRY && tries < MAX_TRIES; tries++) {
        overruns |= walk->result.procedure.overruns;
        try_once(walk, entry, state);
    }
    struct walk_result *result = &walk->result;
    result->verdict = result->verdict == WALK_RETRY ? WALK_OPEN : result->verdict;
    result->procedure.overruns |= overruns;
    if (result->procedure.overruns)
        result->procedure.end = walk->code.end;
    result->is_provisional |= result->verdict != WALK_CLOSED || result->has_gaps_in_knowledge ||
                              (walk->corrections.count && is_first_round(walk->known));
    if (result->verdict != WALK_CLOSED)
        result->procedure.ending = ENDING_UNKNOWN;
}

void walk_free(struct walk *walk)
{
    free(walk->decoder.items);
    free(walk->marks.items);
    free(walk->labels.items);
    free(walk->guesses.items);
    free(walk->corrections.items);
    free(walk->usual_pops.slots);
    free(walk->runs.items);
    free(walk->callees.items);
    free(walk->departures.items);
}

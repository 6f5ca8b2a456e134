/* Follows paths, one instruction after the other. Most of a conversion's time is spent here. */
#include "code/path.h"
#include "code/prologues.h"

enum { MAX_TRIES = 24, COST_OF_A_TRY = 4, FARTHEST_JUMP_IN_A_LEAF = 1024 };

/* What a piece may cost. An ordinary walk takes about one step for three bytes. */
enum { STEPS_FOR_A_BYTE = 8, STEPS_FOR_A_PIECE = 256 };

/* False if what follows a call shows that it does not return. */
static inline bool can_follow_call(const struct walk *walk, uint32_t rva)
{
    return lies_in_piece(walk, rva) && !is_start_in(walk->known, walk->code.piece, rva) &&
           !sets_up_ebp(cursor_over(bytes_at(walk, rva), EBP_PROLOGUE_SIZE));
}

/* For padding, which may part a call that never returns from the next routine. */
static bool pass_padding(const struct walk *walk, struct path *path)
{
    if (!is_just_after_call(path))
        return true;
    path->after_call = path->next;
    return can_follow_call(walk, path->next);
}

/* Where a piece holds many routines, a far jump with nothing pushed leads to another. */
static void take_jump(struct walk *walk, const struct path *path, struct instruction jump)
{
    uint32_t target = path->next + (uint32_t)jump.value;
    if (is_as_on_entry(&path->state) && walk->result.procedure.start != walk->code.start &&
        jump.length > 2 &&
        (target < walk->result.procedure.start || jump.value > FARTHEST_JUMP_IN_A_LEAF))
        walk_depart(walk, path, target, &path->state);
    else
        walk_reach(walk, path, target, &path->state);
}

/* For the instructions that are rare enough to be decoded in full. False if the path ends with
 * it. */
static __attribute__((noinline)) bool take_rare(struct walk *walk, struct path *path)
{
    struct instruction instruction = instruction_at(walk, path->at);
    struct constant constant;
    switch (instruction.action) {
    case ACTION_JUMP:
        take_jump(walk, path, instruction);
        return false;
    case ACTION_JUMP_SLOT:
    case ACTION_JUMP_TABLE:
    case ACTION_JUMP_INDIRECT:
        take_indirect_jump(walk, path, instruction);
        return false;
    case ACTION_TRAP:
        return !is_just_after_call(path) && path->at != walk->result.procedure.start &&
               instruction_at(walk, path->next).action != ACTION_TRAP &&
               *bytes_at(walk, path->at) == OPCODE_BREAKPOINT;
    case ACTION_INVALID:
        blame_last_call(walk, path->last_call, WALK_FAULT);
        return false;
    case ACTION_PUSH_HANDLER:
        reach_handlers(walk, path);
        break;
    case ACTION_GROW_BY_REGISTER:
        constant = last_constant(walk, path);
        if (instruction.source == constant.in && instruction.source != NO_REGISTER)
            instruction = (struct instruction){.action = ACTION_GROW, .value = constant.value};
        break;
    case ACTION_STORE_CONSTANT:
    case ACTION_STORE:
        if (instruction.target == X86_ESP)
            note_store_on_stack(walk, path, instruction);
        else if (!(path->state.intact >> instruction.source & 1))
            return true;
        break;
    default:
        if (is_padding(instruction))
            return pass_padding(walk, path);
    }
    stack_apply(&path->state, instruction);
    if (instruction.action == ACTION_SET_HANDLER && instruction.source != X86_ESP)
        reach_end_of_finally(walk, path);
    return path->has_changed = true;
}

static inline void take_pop(struct walk *walk, struct path *path, unsigned number)
{
    struct stack_state *state = &path->state;
    if (state->is_framed && (state->last_guess || !stack_pop_restores(state, number)) &&
        stack_saved_at(state, number) && starts_epilogue(walk, path->at))
        stack_enter_epilogue(state, number);
    stack_pop(state, number);
    path->has_changed = true;
}

static inline void take_branch(struct walk *walk, struct path *path, uint32_t target)
{
    enum action previous =
        path->previous_at ? decode_shape(&walk->decoder, bytes_at(walk, path->previous_at))->action
                          : ACTION_PLAIN;
    bool may_be_idiom = (previous == ACTION_TEST_BYTE) | (previous == ACTION_DECREMENT) |
                        (previous == ACTION_COMPARE_STACK);
    if (may_be_idiom &&
        (previous == ACTION_TEST_BYTE   ? take_constructor_branch
         : previous == ACTION_DECREMENT ? take_pushing_loop
                                        : take_stack_comparison)(walk, path, target))
        path->has_changed = true;
    else
        walk_reach(walk, path, target, &path->state);
    path->may_have_leftovers = false;
}

/* For an instruction that concerns the state. False if the path ends with it. */
static inline bool take_instruction(struct walk *walk, struct path *path,
                                    const struct instruction_shape *shape)
{
    struct stack_state *state = &path->state;
    switch (shape->action) {
    case ACTION_PUSH:
    case ACTION_PUSH_CONSTANT:
        stack_push(state, shape->source);
        /* A height that is not exact, in a frame, is of no use to a run. */
        path->has_changed = state->is_exact | !state->is_framed;
        return true;
    case ACTION_POP:
        take_pop(walk, path, shape->target);
        return true;
    case ACTION_COPY:
    case ACTION_LOAD:
        if (shape->source == X86_ESP ||
            (shape->concerns & ~shape->written & watched_registers(state)) ||
            shape->target == X86_ESP || state->flag_registers)
            return take_rare(walk, path);
        __attribute__((fallthrough));
    case ACTION_PLAIN:
    case ACTION_SET:
        path->has_changed = !stack_can_spare(state, shape->written);
        stack_clobber(state, shape->written);
        return true;
    case ACTION_BRANCH:
        take_branch(walk, path, path->next + (uint32_t)value_of(shape, bytes_at(walk, path->at)));
        return true;
    case ACTION_CALL:
    case ACTION_CALL_SLOT:
    case ACTION_CALL_INDIRECT:
        return walk_call(walk, path, shape) &&
               (path->after_call != path->next || can_follow_call(walk, path->next));
    case ACTION_RETURN:
        take_return(walk, path, (uint16_t)value_of(shape, bytes_at(walk, path->at)));
        return false;
    default:
        return take_rare(walk, path);
    }
}

/* Begins a run with the path's state. False when memory runs out. */
static inline bool begin_run(struct walk *walk, struct path *path)
{
    if (!walk_noting(walk, ARRAY_RESERVE(walk->runs, 1)))
        return false;
    struct run *run = &walk->runs.items[walk->runs.count++];
    run->start = path->at;
    run->state = path->state;
    path->has_changed = false;
    return true;
}

/* Passes over instructions that do not concern the watched registers, and marks them. It also stops
 * at a mark and at the piece's end. True if it has stopped for an instruction, which is marked
 * too. */
static inline bool pass_plain(struct walk *walk, struct path *path, unsigned watched)
{
    const struct stride *strides = walk->decoder.strides;
    const uint8_t *bytes = walk->code.bytes;
    uint32_t *marks = walk->marks.items, first_mark = walk->first_mark, start = walk->code.start;
    uint32_t mark = first_mark + MARK_STEP * (uint32_t)(walk->runs.count - 1);
    uint32_t previous = path->previous_at, second_last = path->second_last_at;
    size_t offset = path->at - start, size = walk->code.end - start;
    bool has_instruction;
    while ((has_instruction = offset < size && marks[offset] < first_mark)) {
        const struct stride *stride = &strides[first_index(bytes + offset)];
        marks[offset] = mark;
        if (watched & ~(unsigned)stride->spares)
            break;
        second_last = previous;
        previous = start + (uint32_t)offset;
        offset += stride->length;
    }
    walk->budget -= (int64_t)(start + offset - path->at) / 2 + 1;
    path->at = start + (uint32_t)offset;
    path->previous_at = previous;
    path->second_last_at = second_last;
    return has_instruction;
}

static void follow(struct walk *walk, const struct arrival *label)
{
    enum { EVERY_INSTRUCTION = 0x100 };
    struct path path = {.at = label->rva,
                        .state = label->state,
                        .last_call = label->last_call,
                        .straight_from = label->rva,
                        .has_changed = true};
    uint32_t end = walk->code.end;
    *mark_at(walk, path.at) = 0;
    for (;;) {
        const struct correction *correction = correction_at(walk, path.at);
        if (correction && correction->kind == HEIGHT_VARIES) {
            path.state.is_exact = false;
            path.has_changed = true;
        }
        if (path.has_changed && !begin_run(walk, &path))
            return;
        unsigned watched = watched_registers(&path.state) & UINT8_MAX;
        bool has_instruction =
            pass_plain(walk, &path, walk->corrections.count ? EVERY_INSTRUCTION : watched);
        struct run *run = &walk->runs.items[walk->runs.count - 1];
        if (!has_instruction) {
            run->end = MIN(path.at, end);
            path.has_changed = run->start >= run->end;
            walk->runs.count -= path.has_changed;
            if (path.at >= end)
                run_past_end(walk, &path);
            if (path.at >= end || !walk_join(walk, &path, *mark_at(walk, path.at)))
                return;
            *mark_at(walk, path.at) = 0;
            continue;
        }
        const struct instruction_shape *shape =
            decode_shape(&walk->decoder, bytes_at(walk, path.at));
        path.next = path.at + shape->length;
        run->end = MIN(path.next, end);
        if (shape->concerns & watched && !take_instruction(walk, &path, shape))
            return;
        path.second_last_at = path.previous_at;
        path.previous_at = path.at;
        path.at = path.next;
    }
}

/* The one just after the last run comes first. Paths are then mostly taken in order of address, and
 * meet before the code that they lead to is walked. */
static const struct arrival *next_label(const struct walk *walk, size_t *taken)
{
    uint32_t end = walk->runs.count ? walk->runs.items[walk->runs.count - 1].end : walk->code.end;
    uint32_t mark = end < walk->code.end ? *mark_at(walk, end) : 0;
    if (is_awaited(walk, mark))
        return &walk->labels.items[marked_index(walk, mark)];
    for (; *taken < walk->labels.count; ++*taken)
        if (*mark_at(walk, walk->labels.items[*taken].rva) & MARK_AWAITED)
            return &walk->labels.items[*taken];
    return NULL;
}

/* Outdates the marks of the last try. */
static void forget_marks(struct walk *walk)
{
    walk->first_mark += MARK_STEP * (uint32_t)(MAX(walk->runs.count, walk->labels.count) + 1);
    if (walk->first_mark > INT32_MAX) {
        memset(walk->marks.items, 0, walk->marks.count * sizeof *walk->marks.items);
        walk->first_mark = MARK_STEP;
    }
}

static void try_once(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    forget_marks(walk);
    walk->budget -= COST_OF_A_TRY;
    walk->runs.count = walk->labels.count = walk->guesses.count = 0;
    walk->callees.count = walk->departures.count = 0;
    walk->result = (struct walk_result){.procedure = {entry, entry, .ending = ENDING_NEVER}};
    size_t taken = 0;
    for (const struct arrival *label = &(struct arrival){entry, 0, *state}; label;) {
        if (walk->budget < 0) {
            conclude(walk, WALK_FAULT);
            break;
        }
        follow(walk, label);
        label = walk->result.verdict == WALK_RETRY || walk->result.verdict == WALK_FAULT
                    ? NULL
                    : next_label(walk, &taken);
    }
}

void walk_from(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    bool overruns = false;
    int tries = 0;
    struct walk_result *result = &walk->result;
    walk->corrections.count = 0;
    do {
        try_once(walk, entry, state);
        overruns |= result->procedure.overruns;
    } while (result->verdict == WALK_RETRY && ++tries < MAX_TRIES);
    result->verdict = result->verdict == WALK_RETRY ? WALK_OPEN : result->verdict;
    result->procedure.overruns = overruns;
    result->is_provisional |= result->verdict != WALK_CLOSED || result->has_gaps_in_knowledge ||
                              (walk->corrections.count && is_first_round(walk->known));
    if (result->verdict != WALK_CLOSED)
        result->procedure.ending = ENDING_UNKNOWN;
}

bool walk_begin_piece(struct walk *walk, const struct piece *piece, const uint8_t *bytes)
{
    struct piece_code code = {piece, bytes, piece->start, piece[1].start};
    size_t size = code.end - code.start;
    if (walk->marks.count < size) {
        free(walk->marks.items);
        walk->marks.items = array_zeroed(2 * size, sizeof *walk->marks.items);
        walk->marks.count = walk->marks.items ? 2 * size : 0;
    }
    walk->code = code;
    walk->budget = STEPS_FOR_A_PIECE + STEPS_FOR_A_BYTE * (int64_t)size;
    return walk->marks.items;
}

void walk_free(struct walk *walk)
{
    instruction_decoder_free(&walk->decoder);
    free(walk->marks.items);
    free(walk->labels.items);
    free(walk->guesses.items);
    free(walk->corrections.items);
    free(walk->usual_pops.slots);
    free(walk->runs.items);
    free(walk->callees.items);
    free(walk->departures.items);
}

#include "code/piece.h"

#include "base/report.h"
#include "code/prologues.h"

/* A byte's paint holds 1 + its rule's number, or 0 if no walk gave it one. */
enum {
    PAINT_RULE = (1 << 29) - 1,
    PAINT_DISPUTED = PAINT_RULE, /* walks disagree, or one does not know */
    PAINT_REACHED = 1 << 29,
    PAINT_ENTRY = 1 << 30, /* a procedure has been walked from here */
};

/* What a piece may cost. An ordinary walk takes about one step for three bytes. */
enum { STEPS_FOR_A_BYTE = 8, STEPS_FOR_A_PIECE = 256 };

struct examination {
    struct walk *walk;
    struct piece *piece;
    uint32_t *paint; /* from the piece's start */
    struct findings *findings;
    size_t callees_taken; /* of those in the findings */
};

static uint32_t *paint_at(const struct examination *examination, uint32_t rva)
{
    return &examination->paint[rva - examination->piece->start];
}

static uint32_t paint_of_run(struct examination *examination, const struct run *run)
{
    const struct walk *walk = examination->walk;
    const struct stack_state *state = &run->state;
    struct frame_rule rule;
    if (!stack_rule(state, &rule) || (!state->is_framed && state->last_guess &&
                                      walk->guesses.items[state->last_guess - 1].is_doubtful)) {
        examination->piece->is_settled &= !is_first_round(walk->known);
        return PAINT_DISPUTED;
    }
    for (size_t i = 0; i < KEPT_COUNT && walk->result.lost; i++) {
        if (walk->result.lost >> i & 1 && !state->is_in_prologue) {
            rule.saved[i] = 0;
            rule.lost |= (uint8_t)(1U << i);
        }
    }
    return MIN(frames_add_rule(&examination->findings->frames, &rule), PAINT_DISPUTED - 1U) + 1;
}

/* Of a walk that did not close, only what rests on a frame pointer can be trusted. */
static void paint_runs(struct examination *examination)
{
    struct walk *walk = examination->walk;
    bool has_frame = false, is_closed = walk->result.verdict == WALK_CLOSED;
    FOR_EACH (const struct run, run, walk->runs)
        has_frame |= run->state.is_framed;
    FOR_EACH (const struct run, run, walk->runs) {
        bool is_trusted =
            is_closed || run->state.is_framed || (has_frame && run->state.is_in_prologue);
        uint32_t rule = is_trusted && !walk->decoder.is64 ? paint_of_run(examination, run) : 0;
        for (uint32_t *at = paint_at(examination, run->start), *end = at + (run->end - run->start);
             at < end; at++) {
            uint32_t earlier = *at & PAINT_RULE;
            *at |= PAINT_REACHED | (!earlier || !rule || earlier == rule ? rule : PAINT_DISPUTED);
        }
    }
}

static void keep_walk(struct examination *examination)
{
    const struct walk *walk = examination->walk;
    struct entrances *entrances = &examination->findings->entrances;
    examination->piece->is_settled &= !walk->result.is_provisional;
    paint_runs(examination);
    if (walk->result.verdict == WALK_CLOSED && ARRAY_APPEND(entrances->callees, walk->callees))
        (void)ARRAY_APPEND(entrances->departures, walk->departures);
}

static void keep_procedure(struct examination *examination, bool is_listed, bool is_called)
{
    struct procedure procedure = examination->walk->result.procedure;
    procedure.is_listed = is_listed;
    procedure.is_called = is_called;
    procedure.is_closed = examination->walk->result.verdict == WALK_CLOSED;
    procedure.overruns &= examination->piece->ends_at_listed;
    keep_walk(examination);
    *paint_at(examination, procedure.start) |= PAINT_ENTRY;
    (void)ARRAY_PUSH(examination->findings->procedures, procedure);
}

static void walk_callee(struct examination *examination, struct callee callee)
{
    if (!lies_in_piece(examination->walk, callee.rva) ||
        *paint_at(examination, callee.rva) & PAINT_ENTRY)
        return;
    walk_from(examination->walk, callee.rva, &ENTRY_STATE);
    keep_procedure(examination, false, !callee.is_by_jump);
}

/* Those in this piece that the walks so far have found. */
static void walk_new_callees(struct examination *examination)
{
    const struct entrances *entrances = &examination->findings->entrances;
    while (examination->callees_taken < entrances->callees.count)
        walk_callee(examination, entrances->callees.items[examination->callees_taken++]);
}

/* Assembler routines share tails. A jump to a procedure that returns by itself shows only that the
 * jumping code was misread. */
static void walk_departure(struct examination *examination, const struct arrival *departure)
{
    const struct procedure *entered = final_callee(examination->walk->known, departure->rva);
    if (entered && entered->ending == ENDING_RETURNS)
        return;
    walk_from(examination->walk, departure->rva, &departure->state);
    if (examination->walk->result.verdict == WALK_CLOSED)
        keep_walk(examination);
}

static bool contradicts_paint(struct examination *examination, const struct run *run)
{
    for (uint32_t at = run->start; at < run->end; at++)
        if (*paint_at(examination, at) & PAINT_RULE)
            return (*paint_at(examination, at) & PAINT_RULE) != paint_of_run(examination, run);
    return false;
}

/* Nothing calls this code directly, so it must show by itself that it is a procedure. */
static bool try_as_procedure(struct examination *examination, uint32_t rva)
{
    struct walk *walk = examination->walk;
    struct procedure *procedure = &walk->result.procedure;
    bool has_frame = false;
    walk_from(walk, rva, &ENTRY_STATE);
    FOR_EACH (const struct run, run, walk->runs) {
        has_frame |= run->state.is_framed;
        if (stack_lost_registers(&run->state) || contradicts_paint(examination, run))
            return false;
    }
    /* A rarely run part of another routine can end in a call, and shows nothing of its height. */
    procedure->is_convincing |= has_frame;
    bool is_whole =
        walk->result.is_balanced || has_frame || (walk->result.exits && procedure->is_convincing);
    if (walk->result.verdict != WALK_CLOSED || procedure->overruns || !is_whole) {
        examination->piece->is_settled &= !procedure->is_convincing;
        return false;
    }
    keep_procedure(examination, false, false);
    walk_new_callees(examination);
    return true;
}

/* Padding is made of instructions that do nothing, of breakpoints, or of zeros. */
static uint32_t skip_padding(const struct examination *examination, uint32_t rva)
{
    while (rva < examination->piece->end && !*paint_at(examination, rva)) {
        uint8_t first = *bytes_at(examination->walk, rva);
        struct instruction instruction = {.length = 1, .action = ACTION_PADDING};
        if (first && first != OPCODE_BREAKPOINT)
            instruction = instruction_at(examination->walk, rva);
        if (!is_padding(instruction))
            break;
        rva += instruction.length;
    }
    return rva;
}

/* The next place at which code may start: the end of what has been reached, a prologue, or a round
 * address after a return or the padding that follows one. */
static uint32_t skip_data(const struct examination *examination, uint32_t rva)
{
    for (rva++; rva < examination->piece->end && !*paint_at(examination, rva); rva++) {
        const uint8_t *bytes = bytes_at(examination->walk, rva);
        if (*bytes == OPCODE_PUSH_EBP && sets_up_ebp(cursor_over(bytes, EBP_PROLOGUE_SIZE)))
            break;
        if (adjusts_self(bytes))
            break;
        if (bytes[-1] == OPCODE_RETURN && skip_padding(examination, rva) % 4 == 0)
            break;
    }
    return rva;
}

static void sweep(struct examination *examination)
{
    uint32_t end = examination->piece->end;
    for (uint32_t rva = examination->piece->start; rva < end && examination->walk->budget > 0;) {
        while (rva < end && *paint_at(examination, rva))
            rva++;
        rva = skip_padding(examination, rva);
        if (rva < end && !*paint_at(examination, rva) && !try_as_procedure(examination, rva))
            rva = skip_data(examination, rva);
    }
}

/* Padding within a procedure does not part its frames. Nor does a jump that follows a jump, which
 * Free Pascal leaves behind. */
static uint32_t skip_dead_code(const struct examination *examination, uint32_t rva)
{
    if (rva < examination->piece->end && !*paint_at(examination, rva)) {
        struct instruction first = instruction_at(examination->walk, rva);
        rva += first.action == ACTION_JUMP ? first.length : 0;
    }
    return skip_padding(examination, rva);
}

/* C++ reaches its `catch` and clean-up blocks through tables, with the routine's frame pointer. So
 * a gap between two parts that have one such rule has that rule too, unless it holds an epilogue.
 */
static uint32_t skip_landing_pads(const struct examination *examination, uint32_t rva,
                                  uint32_t paint)
{
    enum { OPCODE_POP_EBP = 0x5D, OPCODE_LEAVE = 0xC9 };
    uint32_t end = rva;
    for (; end < examination->piece->end && !*paint_at(examination, end); end++) {
        const uint8_t *bytes = bytes_at(examination->walk, end);
        if ((*bytes == OPCODE_POP_EBP || *bytes == OPCODE_LEAVE) && (bytes[1] | 1) == OPCODE_RETURN)
            return rva;
    }
    return end < examination->piece->end && *paint_at(examination, end) == paint ? end : rva;
}

static void add_rows(struct examination *examination)
{
    struct frames *frames = &examination->findings->frames;
    struct piece *piece = examination->piece;
    piece->first_row = (uint32_t)frames->count;
    for (uint32_t start = piece->start, end; start < piece->end; start = end) {
        uint32_t paint = *paint_at(examination, start), rule = paint & PAINT_RULE;
        for (end = start + 1;
             end < piece->end && *paint_at(examination, end) == (paint & ~(uint32_t)PAINT_ENTRY);)
            end++;
        if (!rule || rule == PAINT_DISPUTED)
            continue;
        uint32_t after = skip_dead_code(examination, end);
        if (after < piece->end && !*paint_at(examination, after) &&
            frame_rule_numbered(frames, rule - 1).base_register == X86_EBP)
            after = skip_landing_pads(examination, after, paint & ~(uint32_t)PAINT_ENTRY);
        if (after < piece->end &&
            (*paint_at(examination, after) & (PAINT_REACHED | PAINT_ENTRY)) == PAINT_REACHED)
            end = after;
        /* Where a routine ends in a call, dbghelp alters a return address that has no frame. */
        else if (skip_padding(examination, end) > end &&
                 *(bytes_at(examination->walk, end) - CALL_SIZE) == OPCODE_CALL)
            end++;
        frames_add(frames, start, end, rule - 1,
                   paint & PAINT_ENTRY || frames->count == piece->first_row);
    }
    piece->row_count = (uint32_t)frames->count - piece->first_row;
}

static void settle_procedures(struct examination *examination)
{
    struct piece *piece = examination->piece;
    struct findings *findings = examination->findings;
    piece->procedure_count = (uint32_t)findings->procedures.count - piece->first_procedure;
    if (!piece->procedure_count)
        return;
    struct procedure *procedures = findings->procedures.items + piece->first_procedure;
    if (piece->procedure_count > 1)
        sort_by_key(procedures, piece->procedure_count, sizeof *procedures);
    uint32_t reached = 0;
    for (size_t i = 0; i < piece->procedure_count; i++) {
        procedures[i].is_apart = procedures[i].start >= reached;
        reached = MAX(reached, procedures[i].end);
    }
}

/* The index of the first item whose key is at least `rva`, which is above 0. */
#define FIRST_FROM(array, rva) ((array).count ? ARRAY_FIND(array, (rva)-1) + 1 : 0)

static void walk_entrances(struct examination *examination, const struct entrances *entrances)
{
    const struct piece *piece = examination->piece;
    for (size_t i = FIRST_FROM(entrances->callees, piece->start);
         i < entrances->callees.count && entrances->callees.items[i].rva < piece->end; i++)
        walk_callee(examination, entrances->callees.items[i]);
    for (size_t i = FIRST_FROM(entrances->departures, piece->start);
         i < entrances->departures.count && entrances->departures.items[i].rva < piece->end; i++)
        walk_departure(examination, &entrances->departures.items[i]);
    walk_new_callees(examination);
}

/* False when memory runs out. */
static bool begin_piece(struct walk *walk, const struct piece *piece, const uint8_t *bytes)
{
    size_t size = piece->end - piece->start;
    if (walk->marks.count < size) {
        free(walk->marks.items);
        walk->marks.items = array_zeroed(2 * size, sizeof *walk->marks.items);
        walk->marks.count = walk->marks.items ? 2 * size : 0;
    }
    walk->code = (struct piece_code){bytes, piece->start, piece->end};
    walk->budget = STEPS_FOR_A_PIECE + STEPS_FOR_A_BYTE * (int64_t)size;
    return walk->marks.items;
}

enum first_look look_at_piece(struct examiner *examiner, const struct piece *piece,
                              const uint8_t *bytes)
{
    struct walk *walk = &examiner->walk;
    if (!piece->is_listed || !begin_piece(walk, piece, bytes))
        return LOOKS_UNCLEAR;
    walk_from(walk, piece->start, &ENTRY_STATE);
    FOR_EACH (const struct correction, correction, walk->corrections)
        if (correction->kind == CALL_NEVER_RETURNS)
            return LOOKS_LIKE_DATA;
    return walk->result.verdict == WALK_FAULT ? LOOKS_LIKE_DATA
           : walk->result.calls_a_routine     ? LOOKS_LIKE_CODE
                                              : LOOKS_UNCLEAR;
}

void examine_piece(struct examiner *examiner, struct piece *piece, const uint8_t *bytes,
                   const struct entrances *entrances, struct findings *findings)
{
    struct walk *walk = &examiner->walk;
    uint32_t size = piece->end - piece->start;
    if (!ARRAY_RESERVE(examiner->paint, size) || !begin_piece(walk, piece, bytes))
        return;
    memset(examiner->paint.items, 0, size * sizeof *examiner->paint.items);
    struct examination examination = {walk, piece, examiner->paint.items, findings,
                                      findings->entrances.callees.count};
    piece->is_settled = true;
    piece->first_procedure = (uint32_t)findings->procedures.count;
    if (piece->is_listed) {
        walk_from(walk, piece->start, &ENTRY_STATE);
        keep_procedure(&examination, true, false);
    }
    walk_entrances(&examination, entrances);
    /* On Win64 the table of unwind data lists what is not called. */
    if (!walk->decoder.is64) {
        sweep(&examination);
        add_rows(&examination);
    }
    settle_procedures(&examination);
}

#include "code/piece.h"

#include "code/gaps.h"

struct examination {
    struct examiner *examiner;
    struct walk *walk;
    struct painting *painting;
    struct piece *piece;
    struct findings *findings;
    size_t callees_taken; /* of those in the findings */
    bool has_memory;
    uint32_t listed_end; /* of the listed routine's code */
};

/* For a state that the walk may have doubts about. */
static uint32_t careful_paint(struct examination *examination, unsigned number)
{
    struct walk *walk = examination->walk;
    struct shared_rules *rules = examination->examiner->rules;
    const struct stack_state *state = state_numbered(walk, number);
    uint32_t paint = palette_paint(rules, &walk->states, number);
    if (paint == PAINT_DISPUTED || (!state->is_framed && state->last_guess &&
                                    walk->guesses.items[state->last_guess - 1].is_doubtful)) {
        examination->piece->is_settled &= !is_first_round(walk->known);
        return PAINT_DISPUTED;
    }
    return walk->result.lost && !state->is_in_prologue
               ? palette_mix(rules, state, walk->result.lost)
               : paint;
}

static bool has_frame(const struct walk *walk)
{
    FOR_EACH (const struct run, run, walk->runs)
        if (state_numbered(walk, run->kind)->is_framed)
            return true;
    return false;
}

/* For a walk that has no doubts, which is most. Runs that repeat a paint are left out, with no
 * branch. False, with nothing added, if some state has no rule. */
static bool paint_plainly(struct examination *examination)
{
    struct walk *walk = examination->walk;
    struct runs *painted = &examination->painting->runs;
    struct run *out = painted->items + painted->count;
    struct run_row *out_row = painted->rows.items + painted->rows.count;
    uint32_t least_paint = NONE;
    FOR_EACH (const struct run_row, row, walk->runs.rows) {
        uint32_t first_run = (uint32_t)(out - painted->items), last_paint = NONE;
        FOR_EACH_RUN (run, walk->runs, row) {
            uint32_t paint = palette_paint(examination->examiner->rules, &walk->states, run->kind);
            *out = (struct run){run->start, paint};
            out += paint != last_paint;
            last_paint = paint;
            least_paint = MIN(least_paint, paint);
        }
        *out_row =
            (struct run_row){row->start, row->end, first_run, (uint32_t)(out - painted->items)};
        out_row += row->start < row->end;
    }
    if (!paint_is_rule(least_paint))
        return false;
    painted->count = (size_t)(out - painted->items);
    painted->rows.count = (size_t)(out_row - painted->rows.items);
    return true;
}

/* Of a walk that did not close, only what rests on a frame pointer can be trusted. */
static void paint_carefully(struct examination *examination)
{
    struct walk *walk = examination->walk;
    struct runs *painted = &examination->painting->runs;
    bool is_closed = walk->result.verdict == WALK_CLOSED,
         trusts_prologue = !is_closed && has_frame(walk);
    FOR_EACH (const struct run_row, row, walk->runs.rows) {
        uint32_t last_paint = NONE;
        FOR_EACH_RUN (run, walk->runs, row) {
            const struct stack_state *state = state_numbered(walk, run->kind);
            uint32_t paint =
                is_closed || state->is_framed || (trusts_prologue && state->is_in_prologue)
                    ? careful_paint(examination, run->kind)
                    : PAINT_NONE;
            if (paint != last_paint)
                runs_begin(painted, run->start, paint,
                           last_paint == NONE || !paint_is_rule(MIN(paint, last_paint)));
            runs_end(painted, run_end(&walk->runs, row, run));
            last_paint = paint;
        }
    }
}

/* Returns the end of the code that the walk has reached. */
static uint32_t paint_runs(struct examination *examination)
{
    const struct walk *walk = examination->walk;
    struct painting *painting = examination->painting;
    size_t room = walk->runs.count + walk->runs.rows.count + 1;
    if (!(examination->has_memory &=
          ARRAY_RESERVE(painting->runs, room) && ARRAY_RESERVE(painting->runs.rows, room)))
        return 0;
    bool is_plain =
        walk->result.verdict == WALK_CLOSED && !walk->result.lost && !walk->guesses.count;
    if (!is_plain || !paint_plainly(examination))
        paint_carefully(examination);
    uint32_t reach = 0;
    FOR_EACH (const struct run_row, row, walk->runs.rows) {
        if (row->start < row->end) {
            painting_reach(painting, row->start, row->end);
            reach = MAX(reach, row->end);
        }
    }
    return reach;
}

static uint32_t keep_walk(struct examination *examination)
{
    const struct walk *walk = examination->walk;
    struct entrances *entrances = &examination->findings->entrances;
    examination->piece->is_settled &= !walk->result.is_provisional;
    if (walk->result.verdict == WALK_CLOSED)
        examination->has_memory &=
            ARRAY_APPEND(entrances->callees, walk->callees) &&
            ARRAY_APPEND(entrances->departures, walk->departures) &&
            ARRAY_APPEND(examination->findings->assumptions, walk->assumptions);
    return paint_runs(examination);
}

static void keep_procedure(struct examination *examination, bool is_listed, bool is_called)
{
    struct procedure procedure = examination->walk->result.procedure;
    uint32_t reach = keep_walk(examination);
    procedure.end = procedure.overruns ? examination->painting->end : MAX(reach, procedure.start);
    procedure.is_listed = is_listed;
    procedure.is_called = is_called;
    procedure.is_closed = examination->walk->result.verdict == WALK_CLOSED;
    procedure.overruns &= examination->piece[1].is_listed;
    painting_enter(examination->painting, procedure.start);
    if (is_listed)
        examination->listed_end = procedure.end;
    if (is_listed && procedure.ending == ENDING_RETURNS && procedure.detail < NO_PLAIN_POPS)
        examination->piece->found_pops = (uint8_t)procedure.detail;
    else
        examination->has_memory &= ARRAY_PUSH(examination->findings->procedures, procedure);
}

static void walk_callee(struct examination *examination, struct callee callee)
{
    if (!lies_in_piece(examination->walk, callee.rva) ||
        painting_is_entry(examination->painting, callee.rva))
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
 * jumping code was misread, and a thunk keeps the frame of a call. */
static void walk_departure(struct examination *examination, const struct arrival *departure)
{
    struct walk *walk = examination->walk;
    enum ending ending = outcome_of_call(walk->known, departure->rva).ending;
    if (ending == ENDING_RETURNS || ending == ENDING_JUMPS_SLOT)
        return;
    walk_from(walk, departure->rva, &departure->state);
    if (walk->result.verdict == WALK_CLOSED)
        keep_walk(examination);
}

/* Whether the walk has lost no register, and agrees with those before it. */
static bool fits_in(struct examination *examination)
{
    const struct walk *walk = examination->walk;
    FOR_EACH (const struct run_row, row, walk->runs.rows) {
        FOR_EACH_RUN (run, walk->runs, row) {
            uint32_t end = run_end(&walk->runs, row, run),
                     earlier = painting_first_paint(examination->painting, run->start, end);
            if (stack_lost_registers(state_numbered(walk, run->kind)) ||
                (earlier != PAINT_NONE && earlier != careful_paint(examination, run->kind)))
                return false;
        }
    }
    return true;
}

/* Nothing calls this code directly, so it must show by itself that it is a procedure. */
static bool try_as_procedure(struct examination *examination, uint32_t rva)
{
    struct walk *walk = examination->walk;
    struct procedure *procedure = &walk->result.procedure;
    walk_from(walk, rva, &ENTRY_STATE);
    if (!fits_in(examination))
        return false;
    /* A rarely run part of another routine can end in a call, and shows nothing of its height. */
    bool is_framed = has_frame(walk);
    procedure->is_convincing |= is_framed;
    bool is_whole =
        walk->result.is_balanced || is_framed || (walk->result.exits && procedure->is_convincing);
    if (walk->result.verdict != WALK_CLOSED || procedure->overruns || !is_whole) {
        examination->piece->is_settled &= !procedure->is_convincing;
        return false;
    }
    /* In the next round its callees will be known routines, and so vouch for it. */
    examination->piece->is_settled &= procedure->is_convincing || !walk->callees.count;
    keep_procedure(examination, false, false);
    walk_new_callees(examination);
    return true;
}

static void sweep(struct examination *examination)
{
    const struct painting *painting = examination->painting;
    for (uint32_t rva = painting->start; rva < painting->end && examination->walk->budget > 0;) {
        rva =
            skip_padding(examination->examiner, painting_next(painting, rva, painting->end, false));
        if (painting_is_blank(painting, rva) && !try_as_procedure(examination, rva))
            rva = skip_data(examination->examiner, rva);
    }
}

/* For the procedures from that index on, which are the piece's. Its listed routine has `reached` so
 * far. */
static bool settle_procedures(struct procedures *all, size_t first, uint32_t reached)
{
    size_t count = all->count - first;
    if (count > 1 && !sort_by_key(all->items + first, count, sizeof *all->items))
        return false;
    for (size_t i = first; i < all->count; i++) {
        all->items[i].is_apart = all->items[i].start >= reached;
        reached = MAX(reached, all->items[i].end);
    }
    return true;
}

static void walk_entrances(struct examination *examination, const struct entrances *entrances)
{
    struct examiner *examiner = examination->examiner;
    uint32_t end = examination->painting->end;
    for (; examiner->next_callee < entrances->callees.count &&
           entrances->callees.items[examiner->next_callee].rva < end;
         examiner->next_callee++)
        walk_callee(examination, entrances->callees.items[examiner->next_callee]);
    for (; examiner->next_departure < entrances->departures.count &&
           entrances->departures.items[examiner->next_departure].rva < end;
         examiner->next_departure++)
        if (lies_in_piece(examination->walk,
                          entrances->departures.items[examiner->next_departure].rva))
            walk_departure(examination, &entrances->departures.items[examiner->next_departure]);
    walk_new_callees(examination);
}

enum first_look look_at_piece(struct examiner *examiner, const struct piece *piece,
                              const uint8_t *bytes)
{
    struct walk *walk = &examiner->walk;
    if (!piece->is_listed || !walk_begin_piece(walk, piece, bytes))
        return LOOKS_UNCLEAR;
    walk->decoder.may_meet_noise = true;
    walk_from(walk, piece->start, &ENTRY_STATE);
    walk->decoder.may_meet_noise = false;
    FOR_EACH (const struct correction, correction, walk->corrections)
        if (correction->kind == CALL_NEVER_RETURNS)
            return LOOKS_LIKE_DATA;
    return walk->result.verdict == WALK_FAULT ? LOOKS_LIKE_DATA
           : walk->result.calls_a_routine     ? LOOKS_LIKE_CODE
                                              : LOOKS_UNCLEAR;
}

bool examine_piece(struct examiner *examiner, struct piece *piece, const uint8_t *bytes,
                   const struct entrances *entrances, struct findings *findings)
{
    struct walk *walk = &examiner->walk;
    if (!painting_begin(&examiner->painting, piece->start, piece[1].start) ||
        !walk_begin_piece(walk, piece, bytes))
        return false;
    struct examination examination = {examiner, walk,     &examiner->painting,
                                      piece,    findings, findings->entrances.callees.count,
                                      true,     0};
    size_t first_procedure = findings->procedures.count;
    piece->is_settled = true;
    piece->found_pops = NO_PLAIN_POPS;
    if (piece->is_listed) {
        walk_from(walk, piece->start, &ENTRY_STATE);
        keep_procedure(&examination, true, false);
    }
    walk_entrances(&examination, entrances);
    /* On Win64 the table of unwind data lists what is not called. */
    if (!walk->decoder.is64)
        sweep(&examination);
    return examination.has_memory &&
           settle_procedures(&findings->procedures, first_procedure, examination.listed_end) &&
           (!examiner->wants_frames || (painting_settle(&examiner->painting) &&
                                        add_painted_frames(examiner, &findings->frames)));
}

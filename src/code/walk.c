/* Takes the paths of a walk one after the other, and tries again while that corrects something. */
#include "code/moves.h"
#include "code/path.h"

enum { MAX_TRIES = 24, COST_OF_A_TRY = 4 };

/* What a piece may cost. An ordinary walk takes about one step for three bytes. */
enum { STEPS_FOR_A_BYTE = 8, STEPS_FOR_A_PIECE = 256 };

/* The one just after the last run comes first. Paths are then mostly taken in order of address, and
 * meet before the code that they lead to is walked. 0 if none is left. */
static uint32_t next_label(const struct walk *walk, size_t *taken)
{
    uint32_t end = walk->runs.rows.count ? last_row(&walk->runs)->end : walk->code.end;
    if (end < walk->code.end && is_awaited(walk, *mark_at(walk, end)))
        return end;
    for (; *taken < walk->labels.count; ++*taken)
        if (*mark_at(walk, walk->labels.items[*taken]) & MARK_AWAITED)
            return walk->labels.items[*taken];
    return 0;
}

/* Outdates the marks of the last try. */
static void forget_marks(struct walk *walk)
{
    walk->first_mark += MARKS_OF_A_TRY;
    if (!walk->first_mark) {
        memset(walk->marks.items, 0, walk->marks.count * sizeof *walk->marks.items);
        walk->first_mark = MARKS_OF_A_TRY;
    }
}

/* A call's move holds only while nothing is known of the callee, or of what follows the call. */
static unsigned least_move(const struct knowledge *known, const struct piece *piece)
{
    return piece->has_unlisted_start ? MOVE_CALL_INDIRECT + 1
           : is_first_round(known)   ? MOVE_CALL
                                     : MOVE_CALL_INDIRECT;
}

static void try_once(struct walk *walk, uint32_t entry, unsigned state)
{
    forget_marks(walk);
    walk->budget -= COST_OF_A_TRY;
    runs_clear(&walk->runs);
    walk->labels.count = walk->guesses.count = walk->assumptions.count = 0;
    walk->calls.count = walk->callees.count = walk->departures.count = 0;
    walk->result = (struct walk_result){.procedure = {entry, entry, .ending = ENDING_NEVER}};
    bool is_hasty = state == HASTY_ENTRY_NUMBER;
    size_t taken = 0;
    for (uint32_t rva = entry, last_call = 0;;) {
        if (walk->budget < 0 || walk->states.has_overflowed) {
            conclude(walk, WALK_FAULT);
            break;
        }
        follow(walk, rva, state, last_call);
        /* A careful walk that is open goes on, for what rests on its frame pointer. */
        enum verdict verdict = walk->result.verdict;
        if ((verdict != WALK_CLOSED && (is_hasty || verdict != WALK_OPEN)) ||
            !(rva = next_label(walk, &taken)))
            break;
        state = marked_state(*mark_at(walk, rva));
        last_call = walk->last_calls[rva - walk->code.start];
    }
}

static void try_until_settled(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    bool overruns = false;
    int tries = 0;
    walk->corrections.count = 0;
    if (state == &ENTRY_STATE) {
        int64_t budget = walk->budget;
        try_once(walk, entry, HASTY_ENTRY_NUMBER);
        if (walk->result.verdict == WALK_CLOSED && !walk->result.lost && !walk->departures.count)
            return;
        walk->budget = (walk->budget + budget) / 2;
        walk->corrections.count = 0;
    }
    unsigned number = states_number(&walk->states, state);
    do {
        try_once(walk, entry, number);
        overruns |= walk->result.procedure.overruns;
    } while (walk->result.verdict == WALK_RETRY && ++tries < MAX_TRIES);
    walk->result.procedure.overruns = overruns;
}

void walk_from(struct walk *walk, uint32_t entry, const struct stack_state *state)
{
    struct walk_result *result = &walk->result;
    int64_t budget = walk->budget;
    try_until_settled(walk, entry, state);
    /* The result must not depend on the states that this thread has met before. */
    if (walk->states.has_overflowed) {
        states_clear(&walk->states);
        walk->budget = budget;
        try_until_settled(walk, entry, state);
    }
    if (walk->states.has_overflowed) {
        states_clear(&walk->states);
        runs_clear(&walk->runs);
        walk->calls.count = 0;
        walk->budget = -1;
        conclude(walk, WALK_FAULT);
    }
    walk_note_callees(walk);
    result->verdict = result->verdict == WALK_RETRY ? WALK_OPEN : result->verdict;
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
        free(walk->last_calls);
        walk->marks.items = array_zeroed(2 * size, sizeof *walk->marks.items);
        walk->last_calls = array_new(2 * size, sizeof *walk->last_calls);
        walk->marks.count = walk->marks.items && walk->last_calls ? 2 * size : 0;
    }
    walk->code = code;
    walk->least_move = least_move(walk->known, piece);
    walk->plain_targets = piece->has_unlisted_start ? 0 : (uint32_t)size - 1;
    walk->budget = STEPS_FOR_A_PIECE + STEPS_FOR_A_BYTE * (int64_t)size;
    return walk->marks.count >= size;
}

void walk_free(struct walk *walk)
{
    instruction_decoder_free(&walk->decoder);
    free(walk->marks.items);
    states_free(&walk->states);
    free(walk->last_calls);
    free(walk->calls.items);
    free(walk->labels.items);
    free(walk->guesses.items);
    free(walk->corrections.items);
    free(walk->usual_pops.slots);
    runs_free(&walk->runs);
    free(walk->callees.items);
    free(walk->assumptions.items);
    free(walk->departures.items);
}

/* What the parts of a walk share: the path in hand, and the steps that each file contributes. */
#ifndef CODE_PATH_H
#define CODE_PATH_H

#include "base/report.h"
#include "code/walk.h"

struct path {
    uint32_t start;
    uint32_t at;     /* the instruction in hand */
    uint32_t next;   /* the one after it */
    unsigned number; /* of the state */
    const struct stack_state *state;
    size_t first_call;        /* its index among the walk's calls */
    uint32_t earlier_call;    /* the last on the way to the path's start, or 0 */
    uint32_t careful_call;    /* the last that walk_call has taken */
    uint32_t after_padding;   /* the end of any that follows a call */
    uint32_t joined_at;       /* the last label at which it has stopped */
    uint32_t straight_from;   /* see straight_start */
    bool has_stored_on_stack; /* since the last call, which is how GCC and Clang pass arguments */
    bool may_probe; /* the prologue has set EAX, so the next call may make a large frame */
};

static inline void set_state_number(const struct walk *walk, struct path *path, unsigned number)
{
    path->number = number;
    path->state = state_numbered(walk, number);
}

static inline void set_state(struct walk *walk, struct path *path, const struct stack_state *state)
{
    set_state_number(walk, path, states_number(&walk->states, state));
}

static inline void apply_to_path(struct walk *walk, struct path *path,
                                 struct instruction instruction)
{
    set_state_number(walk, path, states_apply(&walk->states, path->number, instruction));
}

/* 0 if there is none. */
static inline uint32_t last_call_of(const struct walk *walk, const struct path *path)
{
    return walk->calls.count > path->first_call ? walk->calls.items[walk->calls.count - 1]
                                                : path->earlier_call;
}

static inline bool is_just_after_call(struct walk *walk, const struct path *path)
{
    uint32_t call = last_call_of(walk, path);
    return walk->calls.count > path->first_call && path->at != path->joined_at &&
           (path->at == path->after_padding ||
            path->at == call + instruction_at(walk, call).length);
}

/* A mark is the try's first mark, plus a state's number, plus MARK_AWAITED until it is walked. */
enum { MARK_AWAITED = STATE_LIMIT, MARKS_OF_A_TRY = 2 * STATE_LIMIT };

static inline uint32_t *mark_at(const struct walk *walk, uint32_t rva)
{
    return &walk->marks.items[rva - walk->code.start];
}

static inline bool is_marked(const struct walk *walk, uint32_t mark)
{
    return mark >= walk->first_mark;
}

static inline bool is_awaited(const struct walk *walk, uint32_t mark)
{
    return is_marked(walk, mark) && mark & MARK_AWAITED;
}

static inline unsigned marked_state(uint32_t mark)
{
    return mark % STATE_LIMIT;
}

static inline void conclude(struct walk *walk, enum verdict verdict)
{
    walk->result.verdict = MAX(walk->result.verdict, verdict);
}

static inline bool walk_noting(struct walk *walk, bool has_memory)
{
    if (!has_memory)
        conclude(walk, WALK_FAULT);
    return has_memory;
}

static inline uint32_t rva_of_address(const struct walk *walk, uint32_t address)
{
    return address - (uint32_t)walk->known->image->layout.base;
}

/* The RVA of the instruction on the path before the one at `rva`, or 0 if the path begins there. */
static inline uint32_t previous_at(const struct walk *walk, const struct path *path, uint32_t rva)
{
    enum { LONGEST_INSTRUCTION = 15 };
    for (uint32_t at = MIN(rva, walk->code.end);
         at-- > path->start && rva - at <= LONGEST_INSTRUCTION;)
        if (is_marked(walk, *mark_at(walk, at)) && !(*mark_at(walk, at) & MARK_AWAITED))
            return at;
    return 0;
}

/* An invalid one if the path has only begun. */
static inline struct instruction previous_of(struct walk *walk, const struct path *path)
{
    return instruction_at(walk, previous_at(walk, path, path->at));
}

static inline bool walk_begin_run(struct walk *walk, uint32_t start, unsigned state)
{
    bool starts_row = !walk->runs.rows.count || last_row(&walk->runs)->end != start;
    return walk_noting(walk, runs_begin(&walk->runs, start, state, starts_row));
}

/* For code or data beside the path. The path's own run must have been ended. */
static inline void walk_add_run(struct walk *walk, uint32_t start, uint32_t end, unsigned state)
{
    if (walk_begin_run(walk, start, state))
        runs_end(&walk->runs, end);
}

/* follow.c */

/* Follows the path from a label to its end. */
void follow(struct walk *walk, uint32_t rva, unsigned state, uint32_t last_call);

/* glide.c */

/* Takes the path on over the instructions that have a move, and stops before one that needs care.
 * False if the path has ended. Its run must be the last, and is left open. */
bool glide(struct walk *walk, struct path *path);

/* steps.c */

/* Applies any instruction to the path. False if the path ends with it. */
bool take_instruction(struct walk *walk, struct path *path, struct instruction instruction);

/* joins.c */

void walk_reach_slowly(struct walk *walk, const struct path *path, uint32_t rva, unsigned number);

static inline void walk_add_label(struct walk *walk, const struct path *path, uint32_t rva,
                                  unsigned state)
{
    if (!walk_noting(walk, ARRAY_PUSH(walk->labels, rva)))
        return;
    *mark_at(walk, rva) = walk->first_mark + MARK_AWAITED + state;
    walk->last_calls[rva - walk->code.start] = last_call_of(walk, path);
}

/* Lets the path go to an address too, with the state of that number. */
static inline void walk_reach(struct walk *walk, const struct path *path, uint32_t rva,
                              unsigned state)
{
    if (lies_in_piece(walk, rva) && !is_marked(walk, *mark_at(walk, rva)) &&
        !is_start_in(walk->known, walk->code.piece, rva))
        walk_add_label(walk, path, rva, state);
    else
        walk_reach_slowly(walk, path, rva, state);
}

/* Before an instruction that other paths lead to. Sets the path's number to that of a state that
 * holds on all of them. False if this path ends there. */
bool walk_join(struct walk *walk, struct path *path, uint32_t mark);

/* From where on the path has met no other path and no call. */
uint32_t straight_start(struct walk *walk, const struct path *path);

/* callees.c */

/* Notes what the calls of the last try lead to. */
void walk_note_callees(struct walk *walk);

/* exits.c */

/* The path goes on in other code. */
void walk_depart(struct walk *walk, const struct path *path, uint32_t rva,
                 const struct stack_state *state);
void note_return(struct walk *walk, uint16_t pops);
void take_return(struct walk *walk, const struct path *path, uint16_t pops);
void take_indirect_jump(struct walk *walk, const struct path *path, struct instruction jump);
void run_past_end(struct walk *walk, const struct path *path);

/* calls.c */

/* What comes after a call that never returns can be anything. With no call to blame, the verdict is
 * `otherwise`. */
void blame_last_call(struct walk *walk, uint32_t last_call, enum verdict otherwise);

/* Applies a call to the path. False if it does not return. */
bool walk_call(struct walk *walk, struct path *path, struct instruction call);

/* What the code around it shows that a call pops. */
struct guess guess_from_context(struct walk *walk, const struct path *path,
                                struct instruction call);

/* Two heights that should be equal differ: the one that rests on guess `higher` is `excess` more
 * than the one that rests on `lower`. Corrects a guess, if one can explain that. */
bool correct_a_guess(struct walk *walk, uint32_t higher, uint32_t lower, int32_t excess);

/* Asks for another try, with the correction. */
void add_correction(struct walk *walk, struct correction correction);
static inline const struct correction *correction_at(const struct walk *walk, uint32_t rva)
{
    FOR_EACH (const struct correction, correction, walk->corrections)
        if (correction->rva == rva)
            return correction;
    return NULL;
}

/* idioms.c */

/* The last constant that the path has loaded, if it is still in its register but for decrements. */
struct constant {
    uint8_t in; /* the register, or NO_REGISTER */
    int32_t value;
    uint32_t set_at;
};

struct constant last_constant(struct walk *walk, const struct path *path);
bool starts_epilogue(struct walk *walk, uint32_t rva);
void reach_handlers(struct walk *walk, const struct path *path);
void reach_end_of_finally(struct walk *walk, const struct path *path);
void note_store_on_stack(struct walk *walk, struct path *path, struct instruction store);
/* False if the table has no entry in the piece. */
bool reach_cases(struct walk *walk, const struct path *path, uint32_t table_address);
/* Each is for a branch after its kind of instruction: a test, a decrement, or a comparison with
 * ESP. It takes one that is part of its idiom, and is false for any other. */
bool take_constructor_branch(struct walk *walk, struct path *path, uint32_t target);
bool take_stack_comparison(struct walk *walk, struct path *path, uint32_t target);
bool take_pushing_loop(struct walk *walk, struct path *path, uint32_t target);

#endif

/* What the parts of a walk share: the path in hand, and the steps that each file contributes. */
#ifndef CODE_PATH_H
#define CODE_PATH_H

#include "base/report.h"
#include "code/walk.h"

struct path {
    uint32_t at;   /* the instruction in hand */
    uint32_t next; /* the one after it */
    struct stack_state state;
    uint32_t previous_at, second_last_at; /* of the two instructions before it, or 0 */
    uint32_t last_call;
    uint32_t after_call;      /* the end of that call, and of any padding that follows it */
    uint32_t straight_from;   /* from here on, it has met no other path and no call */
    bool may_have_leftovers;  /* arguments from before the last call may still be on the stack */
    bool has_stored_on_stack; /* since the last call, which is how GCC and Clang pass arguments */
    bool has_changed;         /* the last run may not do for what follows */
};

/* An invalid one if the path has only begun. */
static inline struct instruction previous_of(struct walk *walk, const struct path *path)
{
    return instruction_at(walk, path->previous_at);
}

static inline bool is_just_after_call(const struct path *path)
{
    return path->at == path->after_call;
}

/* A mark is a run's or a label's index, counted from the try's first mark. */
enum { MARK_AWAITED = 1, MARK_STEP = 2 };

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

static inline size_t marked_index(const struct walk *walk, uint32_t mark)
{
    return (mark - walk->first_mark) / MARK_STEP;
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

static inline void walk_add_run(struct walk *walk, uint32_t start, uint32_t end,
                                const struct stack_state *state)
{
    walk_noting(walk, ARRAY_PUSH(walk->runs, (struct run){start, end, *state}));
}

/* joins.c */

void walk_reach_slowly(struct walk *walk, const struct path *path, uint32_t rva,
                       const struct stack_state *state);

static inline void walk_add_label(struct walk *walk, const struct path *path, uint32_t rva,
                                  const struct stack_state *state)
{
    if (!walk_noting(walk, ARRAY_RESERVE(walk->labels, 1)))
        return;
    *mark_at(walk, rva) =
        walk->first_mark + MARK_STEP * (uint32_t)walk->labels.count + MARK_AWAITED;
    struct arrival *label = &walk->labels.items[walk->labels.count++];
    label->rva = rva;
    label->last_call = path->last_call;
    label->state = *state;
}

/* Lets the path go to an address too, with this state. */
static inline void walk_reach(struct walk *walk, const struct path *path, uint32_t rva,
                              const struct stack_state *state)
{
    if (lies_in_piece(walk, rva) && !is_marked(walk, *mark_at(walk, rva)) &&
        !is_start_in(walk->known, walk->code.piece, rva))
        walk_add_label(walk, path, rva, state);
    else
        walk_reach_slowly(walk, path, rva, state);
}

/* Before an instruction that other paths lead to. False if this path ends there. */
bool walk_join(struct walk *walk, struct path *path, uint32_t mark);

/* exits.c */

/* The path goes on in other code. */
void walk_depart(struct walk *walk, const struct path *path, uint32_t rva,
                 const struct stack_state *state);
void take_return(struct walk *walk, const struct path *path, uint16_t pops);
void take_indirect_jump(struct walk *walk, const struct path *path, struct instruction jump);
void run_past_end(struct walk *walk, const struct path *path);

/* calls.c */

/* What comes after a call that never returns can be anything. With no call to blame, the verdict is
 * `otherwise`. */
void blame_last_call(struct walk *walk, uint32_t last_call, enum verdict otherwise);

/* Applies a call to the path. False if it does not return. */
bool walk_call(struct walk *walk, struct path *path, const struct instruction_shape *shape);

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

/* What the parts of a walk share: the path in hand, and the steps that each file contributes. */
#ifndef CODE_PATH_H
#define CODE_PATH_H

#include "base/report.h"
#include "code/walk.h"

struct path {
    uint32_t at;   /* the instruction in hand */
    uint32_t next; /* the one after it */
    struct stack_state state;
    uint32_t last_call;
    bool is_just_after_call;  /* only padding has come since */
    bool may_have_leftovers;  /* arguments from before the last call may still be on the stack */
    bool has_stored_on_stack; /* since the last call, which is how GCC and Clang pass arguments */
    struct instruction previous;
    uint32_t previous_at, last_push_end;
    uint32_t pushed_constants[2]; /* the latest first */
    struct {
        uint8_t in; /* the register, or NO_REGISTER */
        int32_t value;
        uint32_t set_at;
    } constant; /* the last that was loaded */
};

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

/* walk.c */

/* Lets the path go to an address too, with this state. */
void walk_reach(struct walk *walk, const struct path *path, uint32_t rva,
                const struct stack_state *state);
void walk_add_run(struct walk *walk, uint32_t start, uint32_t end, const struct stack_state *state);

/* calls.c */

/* Applies a call to the path. False if it does not return. */
bool walk_call(struct walk *walk, struct path *path, struct instruction call);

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

bool starts_epilogue(struct walk *walk, uint32_t rva);
void reach_handlers(struct walk *walk, const struct path *path);
void reach_end_of_finally(struct walk *walk, const struct path *path, uint32_t address);
void note_store_on_stack(const struct walk *walk, struct path *path, struct instruction store);
/* False if the table has no entry in the piece. */
bool reach_cases(struct walk *walk, const struct path *path, uint32_t table_address);
/* Each takes a branch that is part of its idiom, and is false for any other. */
bool take_constructor_branch(struct walk *walk, struct path *path, uint32_t target);
bool take_stack_comparison(struct walk *walk, struct path *path, uint32_t target);
bool take_pushing_loop(struct walk *walk, struct path *path, uint32_t target);

#endif

/* Follows the code from one entry along every path, and carries the stack's state with it. The
 * state must agree where paths meet, and be as it began at each return.
 *
 * What an indirect call pops is guessed. Where paths then disagree, the guess that can explain the
 * difference is corrected, and the walk starts again. docs/frames.md has the idioms. */
#ifndef CODE_WALK_H
#define CODE_WALK_H

#include "code/knowledge.h"
#include "code/runs.h"
#include "code/states.h"

/* DECODER_MARGIN bytes around it can be read. */
struct piece_code {
    const struct piece *piece;
    const uint8_t *bytes;
    uint32_t start, end;
};

/* Code that a path leads to, in another piece, and the state on that path. */
struct arrival {
    uint32_t rva;
    struct stack_state state;
};

/* The target of a call, or of a jump that is as good as one. */
struct callee {
    uint32_t rva;
    bool is_by_jump;
};

struct callees {
    struct callee *items;
    size_t count, capacity;
};

/* What a walk has taken a routine to pop, before that was walked itself. */
struct assumption {
    uint32_t call, callee; /* their RVAs */
    uint32_t pops;
};

struct assumptions {
    struct assumption *items;
    size_t count, capacity;
};

/* What a call is taken to pop. Guesses are numbered from 1. */
struct guess {
    uint32_t call, earlier; /* the call's RVA, and the guess before it on the path */
    int32_t pops;
    int32_t pushed, most; /* the bytes that look like arguments, and those that could be */
    int32_t usual;        /* what most calls of the same import pop, or -1 */
    bool has_stored;      /* its arguments were stored, into room that the prologue made */
    bool precedes_epilogue;
    bool is_corrected;
    bool may_be_inner; /* its result is an argument, so what was pushed may be for a later call */
    bool is_doubtful;  /* the height after it is not certain */
};

/* What an earlier try has shown about one instruction. */
struct correction {
    uint32_t rva;
    enum { CALL_POPS, CALL_NEVER_RETURNS, HEIGHT_VARIES } kind;
    int32_t pops;
    bool is_doubtful;
};

enum verdict {
    WALK_CLOSED,
    WALK_RETRY,
    WALK_OPEN,  /* the states disagree */
    WALK_FAULT, /* it meets what is no code, or costs too much */
};

/* One thread's tools, and the results of its last walk. */
struct walk {
    const struct knowledge *known;
    struct instruction_decoder decoder;
    struct piece_code code;
    int64_t budget; /* the steps that are left for this piece */
    struct states states;
    unsigned least_move;    /* that a glide may pass in this piece */
    uint32_t plain_targets; /* so many bytes after the piece's first start no other routine */
    /* For each byte of the piece at which an instruction starts: its state, or the one that waits
     * for it. Marks below `first_mark` are from earlier tries, so they need not be cleared. */
    ARRAY(uint32_t) marks;
    uint32_t first_mark;
    ARRAY(uint32_t) labels; /* the RVAs that have been awaited */
    uint32_t *last_calls;  /* for each byte that is awaited: the last call on the way there, or 0 */
    ARRAY(uint32_t) calls; /* the RVAs of those that have been passed */
    ARRAY(struct guess) guesses;
    ARRAY(struct correction) corrections;
    struct number_map usual_pops; /* how many calls seem to pop how much: the key is a callee's RVA,
                                     and below it the bytes */
    struct table_window {         /* of the image, where it has tables outside the piece */
        uint32_t rva, size;
        uint8_t bytes[2048];
    } window;

    struct runs runs;
    struct callees callees; /* that are not yet known to start a procedure */
    struct assumptions assumptions;
    ARRAY(struct arrival) departures; /* to other pieces, with something left on the stack */
    struct walk_result {
        enum verdict verdict;
        struct procedure procedure;
        unsigned exits;             /* a bit for each kind of ending */
        unsigned lost;              /* registers for which some run's state may be untrue */
        bool calls_a_routine;       /* one that is known */
        bool is_balanced;           /* some path leaves as a procedure does */
        bool is_provisional;        /* a later round, which knows the callees, may do better */
        bool has_gaps_in_knowledge; /* it goes on past a call whose effect is not known yet */
    } result;
};

/* Makes the walks that follow go through that code. False when memory runs out. */
bool walk_begin_piece(struct walk *walk, const struct piece *piece, const uint8_t *bytes);

/* The results are in `walk`. Running out of memory gives a fault, and a mishap.
 *
 * From ENTRY_STATE the first try is hasty, which does for nearly all that compilers write. It takes
 * a saved register as changed until it is popped, and a `pop` of one as the start of the epilogue.
 * It follows no copy of ESP, and where there is a frame pointer it soon gives up the height. So it
 * has few states, and its paths meet in equal ones. If it meets any trouble, it is forgotten. */
void walk_from(struct walk *walk, uint32_t entry, const struct stack_state *state);

void walk_free(struct walk *walk);

static inline const struct stack_state *state_numbered(const struct walk *walk, unsigned number)
{
    return &walk->states.items[number];
}

static inline bool lies_in_piece(const struct walk *walk, uint32_t rva)
{
    return rva - walk->code.start < walk->code.end - walk->code.start;
}

static inline const uint8_t *bytes_at(const struct walk *walk, uint32_t rva)
{
    return walk->code.bytes + (rva - walk->code.start);
}

/* Outside the piece it gives an invalid one. */
static inline struct instruction instruction_at(struct walk *walk, uint32_t rva)
{
    return lies_in_piece(walk, rva) ? decode_instruction(&walk->decoder, bytes_at(walk, rva))
                                    : (struct instruction){.length = 1, .action = ACTION_INVALID};
}

static inline enum action action_at(struct walk *walk, uint32_t rva)
{
    return instruction_at(walk, rva).action;
}

static inline bool is_padding(struct instruction instruction)
{
    return instruction.action == ACTION_PADDING ||
           (instruction.action == ACTION_ADVANCE && !instruction.value);
}

#endif

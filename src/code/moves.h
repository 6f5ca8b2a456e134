/* A move stands for all instructions that do the same to the stack's state, whatever their
 * constants and the code around them. Nine in ten instructions have one. */
#ifndef CODE_MOVES_H
#define CODE_MOVES_H

#include "code/stack_state.h"

enum move {
    /* A walk that must see each call passes only the moves from some number on. */
    MOVE_UNDECODED,
    MOVE_NONE,
    MOVE_CALL,
    MOVE_CALL_INDIRECT,

    MOVE_SET_EAX, /* to a constant, which may be the size of a large frame */
    MOVE_NOTHING,
    MOVE_WRITE_PRODUCT, /* EAX and EDX */
    MOVE_BEGIN_TRY,     /* mov fs:[...], esp */

    /* To each of these, a register's number is added. */
    MOVE_WRITE = 8,
    MOVE_PUSH = 16, /* EAX also stands for what is no register */
    MOVE_POP = 24,
    MOVE_POINT = 32,                         /* it to the stack */
    MOVE_SET_FRAME = MOVE_POINT + X86_EBP,   /* mov ebp, esp */
    MOVE_LEAVE_FRAME = MOVE_POINT + X86_ESP, /* mov esp, ebp */
    MOVE_COPY = 40, /* into one of the first four, from one that may hold a constructor's flag */

    /* To each of these, a kept register's index is added. */
    MOVE_LOAD = 44,       /* through neither ESP nor EBP */
    MOVE_LOAD_LOCAL = 48, /* through EBP */
    MOVE_STORE = 52,      /* through EBP */

    MOVE_BEGIN_FRAME = 56, /* a `push ebp` that a `mov` follows, which may start another routine */

    /* These have a target. Their distance is one byte if they have two, and otherwise four. */
    MOVE_BRANCH,
    MOVE_BRANCH_OF_LOOP,        /* which may be one that pushes */
    MOVE_BRANCH_OF_CONSTRUCTOR, /* or one like it */
    MOVE_JUMP,
    MOVE_JUMP_FAR,

    MOVE_RETURN,
    MOVE_COUNT = 64 /* so that a state's sequels fill two lines of the cache */
};

_Static_assert(MOVE_RETURN < MOVE_COUNT, "the moves fit their table");

/* `bytes` are the instruction's first two, of which the second may be the next instruction's. */
enum move move_of(const struct instruction *shape, const uint8_t *bytes);

/* False if, in this state, it takes more than the move to tell what the instruction does. */
bool move_apply(struct stack_state *state, unsigned move);

#endif

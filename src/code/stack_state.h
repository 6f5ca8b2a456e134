/* What is known of the stack at one instruction of a Win32 routine, and how instructions change it.
 *
 * A height is a distance below the CFA, so a routine starts at height 4: its return address. */
#ifndef CODE_STACK_STATE_H
#define CODE_STACK_STATE_H

#include "code/decoder.h"
#include "model/frames.h"
#include "model/scopes.h"

enum { ENTRY_HEIGHT = 4, MAX_HEIGHT = 1 << 28 };

enum {
    SCRATCH_REGISTERS = 1 << X86_EAX | 1 << X86_ECX | 1 << X86_EDX,
    KEPT_REGISTERS = 1 << X86_EBX | 1 << X86_EBP | 1 << X86_ESI | 1 << X86_EDI,
    KEPT_COUNT = 4,
};

/* Delphi's constructors keep this many bytes on the stack if their flag is set. */
enum { CONSTRUCTOR_BYTES = 16 };

struct stack_state {
    int32_t height;            /* of ESP. Unless `is_exact`, only its changes mean anything */
    int32_t floor;             /* what was pushed since this height may be arguments */
    int32_t reserved;          /* the height after the prologue */
    int32_t frame;             /* the height at which EBP was made the frame pointer, or 0 */
    int32_t pointer;           /* the height that `pointer_register` points to */
    int32_t saved[KEPT_COUNT]; /* the height of each kept register's slot, or 0 */
    uint32_t last_guess;       /* the number of the latest guess that `height` rests on, or 0 */
    uint8_t intact;            /* a bit for each kept register that has the caller's value */
    uint8_t pointer_register;  /* or NO_REGISTER */
    uint8_t flag_registers;    /* a bit for each that holds the constructor's flag */
    uint8_t return_shift;      /* as in frame_rule */
    bool is_exact;
    bool is_framed;       /* EBP is the frame pointer now */
    bool depends_on_flag; /* `height` leaves out the constructor's bytes */
    bool has_lost_return; /* the return address has been popped */
    bool is_in_prologue;
    bool is_hasty;    /* see walk_from */
    uint8_t zeros[6]; /* in place of padding, since states are compared as bytes */
};

extern const struct stack_state ENTRY_STATE;

/* Whether the stack is as a call would leave it, so that a jump from here is a tail call. */
static inline bool is_as_on_entry(const struct stack_state *state)
{
    return state->is_exact && state->height == ENTRY_HEIGHT && !state->is_framed &&
           !state->depends_on_flag && !state->has_lost_return && !state->return_shift;
}

static inline bool stack_equal(const struct stack_state *a, const struct stack_state *b)
{
    uint64_t differences = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *a; at += sizeof differences)
        differences |= load64((const uint8_t *)a + at) ^ load64((const uint8_t *)b + at);
    return !differences;
}

/* Makes states that mean the same equal. */
static inline void stack_drop_the_meaningless(struct stack_state *state)
{
    int32_t keeps_heights = -(state->is_exact | state->is_in_prologue);
    state->height -= state->floor & ~keeps_heights;
    state->floor &= keeps_heights;
    state->reserved &= keeps_heights;
    state->pointer &= -(state->pointer_register != NO_REGISTER);
}

static inline bool stack_heights_differ(const struct stack_state *a, const struct stack_state *b)
{
    return a->is_exact && b->is_exact &&
           (a->height != b->height || a->depends_on_flag != b->depends_on_flag);
}

/* Whether the frame is found from ESP. */
static inline bool stack_rests_on_height(const struct stack_state *state)
{
    return state->is_exact && !state->is_framed;
}

/* The height under which nothing can be an argument. */
int32_t stack_lowest_height(const struct stack_state *state);

/* The steps that follow are most of what any code does to the stack, so they are inline. */

/* In the order of kept_registers(). `number` must be a kept register's. */
static inline unsigned kept_index(unsigned number)
{
    return number == X86_EBX ? 0 : number - X86_ESP;
}

static inline unsigned kept_register(unsigned index)
{
    return index ? index + X86_ESP : X86_EBX;
}

static inline void stack_set_height(struct stack_state *state, int64_t height)
{
    if (height < -MAX_HEIGHT || height > MAX_HEIGHT) {
        state->is_exact = false;
        return;
    }
    bool has_fallen = height < state->height;
    state->height = (int32_t)height;
    state->floor = MIN(state->floor, state->height);
    if (!state->is_exact || !has_fallen)
        return;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        state->saved[i] &= -(state->saved[i] <= (int32_t)height);
    bool keeps_frame = state->frame <= height;
    state->frame &= -keeps_frame;
    state->is_framed &= keeps_frame;
    state->has_lost_return |= height < ENTRY_HEIGHT + state->return_shift;
}

static inline void stack_clobber(struct stack_state *state, unsigned registers)
{
    state->intact &= (uint8_t)~registers;
    state->flag_registers &= (uint8_t)~registers;
    state->pointer_register =
        registers >> state->pointer_register & 1 ? NO_REGISTER : state->pointer_register;
    state->is_framed &= !(registers >> X86_EBP & 1);
    state->is_exact &= !(registers >> X86_ESP & 1);
}

/* True if this is the first copy of the caller's value. */
static inline bool stack_note_save(struct stack_state *state, unsigned number, int64_t height)
{
    if (!(state->intact >> number & 1) || state->saved[kept_index(number)])
        return false;
    state->saved[kept_index(number)] = (int32_t)height;
    state->intact &= (uint8_t) ~((unsigned)state->is_hasty << number);
    return true;
}

/* No piece is long enough for pushes alone to overflow the height. */
static inline void stack_push(struct stack_state *state, unsigned number)
{
    state->height += 4;
    bool is_save =
        state->is_exact && !state->depends_on_flag && stack_note_save(state, number, state->height);
    /* Borland's compilers make room for a local with `push ecx`. */
    if (is_save || (state->is_in_prologue && number == X86_ECX))
        state->floor = state->reserved = state->height;
    else
        state->is_in_prologue = false;
}

static inline int32_t stack_saved_at(const struct stack_state *state, unsigned number)
{
    return KEPT_REGISTERS >> number & 1 ? state->saved[kept_index(number)] : 0;
}

static inline bool stack_pop_restores(const struct stack_state *state, unsigned number)
{
    return state->is_exact && !state->depends_on_flag && KEPT_REGISTERS >> number & 1 &&
           state->saved[kept_index(number)] == state->height;
}

static inline void stack_pop(struct stack_state *state, unsigned number)
{
    bool restores = stack_pop_restores(state, number);
    stack_set_height(state, state->height - 4);
    stack_clobber(state, 1U << number & UINT8_MAX);
    if (restores)
        state->intact |= (uint8_t)(1U << number);
    else if (number == X86_EBP && state->frame)
        state->is_framed = true; /* it was pushed to be used for something else */
}

/* In a routine that has a frame pointer the height is often not known, until the epilogue pops a
 * saved register. */
static inline bool stack_may_enter_epilogue(const struct stack_state *state, unsigned number)
{
    return state->is_framed && (state->last_guess || !stack_pop_restores(state, number)) &&
           stack_saved_at(state, number);
}

/* For any instruction that goes straight on, and for ACTION_CALL with the bytes that the callee
 * pops as its value. */
void stack_apply(struct stack_state *state, struct instruction instruction);

/* Leaves in `state` what also holds of `other`. Their heights must agree, or not be exact. */
void stack_meet(struct stack_state *state, const struct stack_state *other);

/* The bits, as in frame_rule.lost, of registers for which `state` says what is untrue of
 * `other`. */
unsigned stack_disagreement(const struct stack_state *state, const struct stack_state *other);

/* Likewise, those whose value in the caller is gone. */
unsigned stack_lost_registers(const struct stack_state *state);

static inline int32_t stack_rule_offset(const struct stack_state *state)
{
    int32_t without_frame = state->is_exact ? state->height : state->pointer;
    return state->is_framed ? state->frame : without_frame;
}

/* False if the state does not tell where the return address is. */
bool stack_rule(const struct stack_state *state, struct frame_rule *rule);

#endif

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
    uint8_t zeros[3]; /* in place of padding, since states are compared as bytes */
};

extern const struct stack_state ENTRY_STATE;

/* Whether the stack is as a call would leave it, so that a jump from here is a tail call. */
static inline bool is_as_on_entry(const struct stack_state *state)
{
    return state->is_exact && state->height == ENTRY_HEIGHT && !state->is_framed &&
           !state->depends_on_flag && !state->has_lost_return && !state->return_shift;
}

/* The registers whose change alters the state. */
static inline unsigned watched_registers(const struct stack_state *state)
{
    return 1U << X86_ESP | state->intact | state->flag_registers | 1U << state->pointer_register |
           (unsigned)state->is_framed << X86_EBP;
}

/* The height under which nothing can be an argument. */
int32_t stack_lowest_height(const struct stack_state *state);

void stack_set_height(struct stack_state *state, int64_t height);
void stack_clobber(struct stack_state *state, unsigned registers);

/* For an instruction that goes straight on. `is_in_epilogue` matters only for a pop in a routine
 * that has a frame pointer, where the height often is not known. */
void stack_apply(struct stack_state *state, struct instruction instruction, bool is_in_epilogue);

/* Leaves in `state` what also holds of `other`. Their heights must agree, or not be exact. */
void stack_meet(struct stack_state *state, const struct stack_state *other);

/* The bits, as in frame_rule.lost, of registers for which `state` says what is untrue of `other`.
 */
unsigned stack_disagreement(const struct stack_state *state, const struct stack_state *other);

/* Likewise, those whose value in the caller is gone. */
unsigned stack_lost_registers(const struct stack_state *state);

/* False if the state does not tell where the return address is. */
bool stack_rule(const struct stack_state *state, struct frame_rule *rule);

#endif

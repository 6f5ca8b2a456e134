#include "code/stack_state.h"

const struct stack_state ENTRY_STATE = {.height = ENTRY_HEIGHT,
                                        .floor = ENTRY_HEIGHT,
                                        .intact = KEPT_REGISTERS,
                                        .pointer_register = NO_REGISTER,
                                        .is_exact = true,
                                        .is_in_prologue = true};

enum { KEPT_EBP = 1 };

int32_t stack_lowest_height(const struct stack_state *state)
{
    int32_t lowest = ENTRY_HEIGHT;
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        if (!(state->intact >> kept_register(i) & 1))
            lowest = MAX(lowest, state->saved[i]);
    return lowest;
}

/* Sets the height that [register + offset] has. False if that is not known to be on the stack. */
static bool height_of(const struct stack_state *state, unsigned number, int32_t offset,
                      int64_t *height)
{
    bool is_frame = number == X86_EBP && state->is_framed;
    *height = (int64_t)(number == X86_ESP ? state->height
                        : is_frame        ? state->frame
                                          : state->pointer) -
              offset;
    if (*height < -MAX_HEIGHT || *height > MAX_HEIGHT)
        return false;
    return number == X86_ESP ? state->is_exact && !state->depends_on_flag
                             : is_frame || number == state->pointer_register;
}

static void enter_epilogue(struct stack_state *state, unsigned number)
{
    state->height = stack_saved_at(state, number);
    state->is_exact = true;
    state->depends_on_flag = false;
    state->last_guess = 0;
}

static void move_stack_pointer(struct stack_state *state, bool is_known, int64_t height)
{
    state->is_exact = is_known;
    if (!is_known)
        return;
    state->depends_on_flag = false;
    state->height = MAX_HEIGHT; /* so that whatever lies past the new height is released */
    stack_set_height(state, height);
}

static void copy(struct stack_state *state, struct instruction instruction)
{
    unsigned target = instruction.target, source = instruction.source;
    int64_t height;
    if (target == source && !instruction.value)
        return;
    if (target == X86_ESP && source == X86_ESP) {
        stack_set_height(state, (int64_t)state->height - instruction.value);
        return;
    }
    bool is_on_stack = height_of(state, source, instruction.value, &height);
    if (target == X86_ESP) {
        state->last_guess = state->is_framed ? 0 : state->last_guess;
        move_stack_pointer(state, is_on_stack, height);
        return;
    }
    bool copies_flag = state->flag_registers >> source & 1 && !instruction.value;
    stack_clobber(state, 1U << target);
    state->flag_registers |= (uint8_t)(copies_flag && target <= X86_EBX ? 1U << target : 0);
    if (!is_on_stack)
        return;
    if (target == X86_EBP && height == state->saved[KEPT_EBP] && height) {
        state->frame = (int32_t)height;
        state->is_framed = true;
    } else if (source == X86_ESP && !state->is_framed && !state->is_hasty &&
               (state->pointer_register == NO_REGISTER || KEPT_REGISTERS >> target & 1)) {
        state->pointer_register = (uint8_t)target;
        state->pointer = (int32_t)height;
    }
}

static void load_register(struct stack_state *state, struct instruction instruction)
{
    int64_t height;
    int32_t saved_at = stack_saved_at(state, instruction.target);
    bool restores = saved_at && height_of(state, instruction.source, instruction.value, &height) &&
                    height == saved_at;
    stack_clobber(state, instruction.written);
    state->intact |= restores ? instruction.written : 0;
}

static void store_register(struct stack_state *state, struct instruction instruction)
{
    int64_t height;
    if (!height_of(state, instruction.target, instruction.value, &height) || height <= ENTRY_HEIGHT)
        return;
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        if (state->saved[i] == height && kept_register(i) != instruction.source)
            state->saved[i] = 0;
    stack_note_save(state, instruction.source, height);
}

static void grow(struct stack_state *state, int64_t bytes)
{
    stack_set_height(state, state->height + bytes);
    /* What is released was not reserved for good, though it may have followed the prologue. */
    if (state->is_in_prologue || (bytes < 0 && state->height < state->reserved))
        state->reserved = state->height;
    /* GCC and Clang take back the room for arguments after a callee has popped it. */
    state->floor = MAX(state->floor, MIN(state->height, state->reserved));
}

static void enter(struct stack_state *state, int32_t size_and_level)
{
    stack_push(state, X86_EBP);
    copy(state, (struct instruction){.target = X86_EBP, .source = X86_ESP});
    grow(state, size_and_level & UINT16_MAX);
    state->is_exact &= !(size_and_level >> 16);
}

/* For the actions that no instruction has. */
static void apply_conclusion(struct stack_state *state, struct instruction instruction)
{
    switch (instruction.action) {
    case ACTION_ENTER_EPILOGUE:
        enter_epilogue(state, instruction.target);
        stack_pop(state, instruction.target);
        break;
    case ACTION_LOSE_HEIGHT:
        state->is_exact = false;
        state->height = state->floor;
        break;
    case ACTION_FORGET_HEIGHT:
        state->is_exact = false;
        state->floor = state->height;
        break;
    case ACTION_DEEPEN:
        stack_set_height(state, (int64_t)state->height + instruction.value);
        break;
    case ACTION_GUESS:
        state->last_guess = (uint32_t)instruction.value;
        break;
    case ACTION_MAY_CONSTRUCT:
        state->depends_on_flag = true;
        state->flag_registers = (uint8_t)(1U << instruction.source);
        state->is_in_prologue = false;
        break;
    case ACTION_TEST_FLAG:
        state->depends_on_flag = false;
        state->flag_registers = 0;
        stack_set_height(state, (int64_t)state->height + instruction.value);
        state->floor = instruction.value ? state->height : state->floor;
        break;
    default:
        break;
    }
}

void stack_apply(struct stack_state *state, struct instruction instruction)
{
    switch (instruction.action) {
    case ACTION_PUSH:
    case ACTION_PUSH_CONSTANT:
    case ACTION_PUSH_HANDLER:
        stack_push(state, instruction.source);
        break;
    case ACTION_SET_HANDLER: /* What was pushed is a `try`. Helpers may take it off unseen. */
        state->floor = state->height;
        state->is_exact &= !state->is_framed || instruction.source != X86_ESP;
        break;
    case ACTION_POP:
        stack_pop(state, instruction.target);
        break;
    case ACTION_PUSH_HALF:
        stack_set_height(state, state->height + 2);
        break;
    case ACTION_POP_HALF:
        stack_set_height(state, state->height - 2);
        stack_clobber(state, instruction.written & ~(1U << X86_ESP));
        break;
    case ACTION_PUSH_ALL:
        for (unsigned number = X86_EAX; number <= X86_EDI; number++)
            stack_push(state, number);
        break;
    case ACTION_POP_ALL:
        for (unsigned number = X86_EDI + 1; number--;)
            stack_pop(state, number == X86_ESP ? NO_REGISTER : number);
        break;
    case ACTION_GROW:
        grow(state, instruction.value);
        break;
    case ACTION_SHRINK:
        grow(state, -(int64_t)instruction.value);
        break;
    case ACTION_COPY:
    case ACTION_ADVANCE:
        copy(state, instruction);
        break;
    case ACTION_LOAD:
        load_register(state, instruction);
        break;
    case ACTION_STORE:
        store_register(state, instruction);
        break;
    case ACTION_ENTER:
        enter(state, instruction.value);
        break;
    case ACTION_LEAVE:
        copy(state, (struct instruction){.target = X86_ESP, .source = X86_EBP});
        stack_pop(state, X86_EBP);
        break;
    case ACTION_CALL:
        stack_set_height(state, (int64_t)state->height - instruction.value);
        stack_clobber(state, SCRATCH_REGISTERS);
        state->is_in_prologue = false;
        break;
    default:
        if (instruction.action > ACTION_INVALID)
            apply_conclusion(state, instruction);
        else
            stack_clobber(state, instruction.written);
    }
}

void stack_meet(struct stack_state *state, const struct stack_state *other)
{
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        state->saved[i] = state->saved[i] == other->saved[i] ? state->saved[i] : 0;
    if (state->pointer_register != other->pointer_register || state->pointer != other->pointer)
        state->pointer_register = NO_REGISTER;
    state->intact &= other->intact;
    state->flag_registers &= other->flag_registers;
    state->is_exact &= other->is_exact;
    state->has_lost_return |= other->has_lost_return;
    state->has_lost_return |= state->return_shift != other->return_shift;
    state->is_in_prologue &= other->is_in_prologue;
}

unsigned stack_disagreement(const struct stack_state *state, const struct stack_state *other)
{
    unsigned untrue = 0;
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        if (state->saved[i] ? state->saved[i] != other->saved[i]
                            : (state->intact & ~other->intact) >> kept_register(i) & 1)
            untrue |= 1U << i;
    return untrue;
}

unsigned stack_lost_registers(const struct stack_state *state)
{
    unsigned lost = 0;
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        lost |= state->saved[i] || state->intact >> kept_register(i) & 1 ? 0 : 1U << i;
    return lost;
}

bool stack_rule(const struct stack_state *state, struct frame_rule *rule)
{
    *rule = (struct frame_rule){.return_shift = state->return_shift,
                                .lost = (uint8_t)stack_lost_registers(state)};
    memcpy(rule->saved, state->saved, sizeof state->saved);
    rule->base_register = state->is_framed  ? X86_EBP
                          : state->is_exact ? X86_ESP
                                            : state->pointer_register;
    rule->offset = stack_rule_offset(state);
    if (rule->base_register == X86_ESP && state->depends_on_flag) {
        if (!state->flag_registers)
            return false;
        /* The highest is EBX, which outlasts calls. */
        rule->flag_register = (uint8_t)(31 - __builtin_clz(state->flag_registers));
        rule->flagged_bytes = CONSTRUCTOR_BYTES;
    }
    return rule->base_register != NO_REGISTER && !state->has_lost_return;
}

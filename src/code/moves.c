#include "code/moves.h"

#include "code/prologues.h"

enum { OPCODE_MOV_TO = 0x89, OPCODE_MOV_FROM = 0x8B, OPCODE_JNZ = 0x75, SHORT_JUMP_SIZE = 2 };

static bool is_kept(unsigned number)
{
    return KEPT_REGISTERS >> number & 1;
}

static unsigned move_of_writing(unsigned written)
{
    if (written == (1U << X86_EAX | 1U << X86_EDX))
        return MOVE_WRITE_PRODUCT;
    if (written & (written - 1) || written == 1U << X86_ESP)
        return MOVE_NONE;
    return written ? MOVE_WRITE + (unsigned)__builtin_ctz(written) : MOVE_NOTHING;
}

static unsigned move_of_branch(const struct instruction *shape, const uint8_t *bytes)
{
    bool is_short = shape->length == SHORT_JUMP_SIZE;
    if (!is_short && shape->value_size != 4)
        return MOVE_NONE;
    if (shape->action == ACTION_JUMP)
        return is_short ? MOVE_JUMP : MOVE_JUMP_FAR;
    if (memcmp(bytes, CONSTRUCTOR_BRANCH, 2) == 0)
        return MOVE_BRANCH_OF_CONSTRUCTOR;
    return *bytes == OPCODE_JNZ && (int8_t)bytes[1] < 0 ? MOVE_BRANCH_OF_LOOP : MOVE_BRANCH;
}

static unsigned move_of_copy(const struct instruction *shape)
{
    unsigned target = shape->target, source = shape->source;
    if (target == X86_EBP || target == X86_ESP)
        return shape->value_size   ? MOVE_NONE
               : source == X86_ESP ? MOVE_SET_FRAME
               : source == X86_EBP ? MOVE_LEAVE_FRAME
               : target == X86_EBP ? MOVE_LOAD + kept_index(target)
                                   : MOVE_NONE;
    return target + (source == X86_ESP                        ? MOVE_POINT
                     : source <= X86_EBX && target <= X86_EBX ? MOVE_COPY
                                                              : MOVE_WRITE);
}

static unsigned move_of_load(const struct instruction *shape)
{
    unsigned target = shape->target;
    return !is_kept(target)           ? move_of_writing(shape->written)
           : shape->source == X86_ESP ? MOVE_NONE
           : shape->source == X86_EBP ? MOVE_LOAD_LOCAL + kept_index(target)
                                      : MOVE_LOAD + kept_index(target);
}

static unsigned move_of_push(const struct instruction *shape, const uint8_t *bytes)
{
    if (*bytes == OPCODE_PUSH_EBP && (bytes[1] == OPCODE_MOV_TO || bytes[1] == OPCODE_MOV_FROM))
        return MOVE_BEGIN_FRAME;
    bool matters = is_kept(shape->source) || shape->source == X86_ECX;
    return MOVE_PUSH + (matters ? shape->source : (unsigned)X86_EAX);
}

enum move move_of(const struct instruction *shape, const uint8_t *bytes)
{
    switch (shape->action) {
    case ACTION_SET:
        return shape->target == X86_EAX ? MOVE_SET_EAX : move_of_writing(shape->written);
    case ACTION_PLAIN:
    case ACTION_DECREMENT:
    case ACTION_LOAD_TABLE:
    case ACTION_TEST_BYTE:
    case ACTION_COMPARE_STACK:
        return move_of_writing(shape->written);
    case ACTION_PUSH:
    case ACTION_PUSH_CONSTANT:
        return move_of_push(shape, bytes);
    case ACTION_POP:
        return shape->target == NO_REGISTER || shape->target == X86_ESP ? MOVE_NONE
                                                                        : MOVE_POP + shape->target;
    case ACTION_COPY:
        return move_of_copy(shape);
    case ACTION_LOAD:
        return move_of_load(shape);
    case ACTION_STORE:
        return shape->target == X86_ESP ? MOVE_NONE
               : is_kept(shape->source) ? MOVE_STORE + kept_index(shape->source)
                                        : MOVE_NOTHING;
    case ACTION_SET_HANDLER:
        return shape->source == X86_ESP ? MOVE_BEGIN_TRY : MOVE_NONE;
    case ACTION_RETURN:
        return (*bytes | 1) == OPCODE_RETURN ? MOVE_RETURN : MOVE_NONE;
    case ACTION_BRANCH:
    case ACTION_JUMP:
        return move_of_branch(shape, bytes);
    case ACTION_CALL: /* A distance of 0 is for learning the code's own address. */
        return *bytes == OPCODE_CALL && bytes[1] ? MOVE_CALL : MOVE_NONE;
    case ACTION_CALL_INDIRECT:
        return MOVE_CALL_INDIRECT;
    default:
        return MOVE_NONE;
    }
}

/* For a callee of which nothing is known. Where the frame rests on the height, what the callee may
 * pop matters. */
static bool apply_call(struct stack_state *state, bool is_direct)
{
    if (stack_rests_on_height(state) &&
        state->height != (is_direct ? state->floor : stack_lowest_height(state)))
        return false;
    if (state->height != state->floor || (state->is_hasty && state->is_framed))
        stack_apply(state, (struct instruction){.action = ACTION_LOSE_HEIGHT});
    stack_apply(state, (struct instruction){.action = ACTION_CALL});
    return true;
}

/* Where there is a frame pointer, a hasty walk gives the height up early, so that its paths meet in
 * equal states. */
static bool apply_branch(struct stack_state *state, unsigned move)
{
    bool may_be_idiom = state->depends_on_flag || state->pointer_register != NO_REGISTER ||
                        (move == MOVE_BRANCH_OF_LOOP && state->is_exact) ||
                        (move == MOVE_BRANCH_OF_CONSTRUCTOR && stack_rests_on_height(state));
    if (state->is_hasty && state->is_framed)
        state->is_exact = state->is_in_prologue = false;
    return move == MOVE_JUMP_FAR ? !is_as_on_entry(state) : move == MOVE_JUMP || !may_be_idiom;
}

static bool apply_to_register(struct stack_state *state, unsigned kind, unsigned number)
{
    bool has_pointer = state->pointer_register != NO_REGISTER;
    switch (kind) {
    case MOVE_PUSH:
        stack_push(state, number);
        return true;
    case MOVE_POP:
        if (!stack_may_enter_epilogue(state, number)) {
            stack_pop(state, number);
            return true;
        }
        stack_apply(state, acting(ACTION_ENTER_EPILOGUE, number, NO_REGISTER));
        return state->is_hasty;
    case MOVE_STORE:
        return !(state->intact >> number & 1);
    default:
        break;
    }
    bool only_writes = kind == MOVE_COPY    ? !state->flag_registers
                       : kind == MOVE_POINT ? state->is_framed || state->is_hasty
                       : kind == MOVE_LOAD  ? !has_pointer
                       : kind == MOVE_LOAD_LOCAL
                           ? state->is_hasty || (!has_pointer && !state->is_framed)
                           : true;
    stack_clobber(state, 1U << number);
    return only_writes;
}

bool move_apply(struct stack_state *state, unsigned move)
{
    switch (move) {
    case MOVE_WRITE_PRODUCT:
        return apply_to_register(state, MOVE_WRITE, X86_EAX) &&
               apply_to_register(state, MOVE_WRITE, X86_EDX);
    case MOVE_BEGIN_TRY:
        stack_apply(state, acting(ACTION_SET_HANDLER, NO_REGISTER, X86_ESP));
        return true;
    case MOVE_BRANCH:
    case MOVE_BRANCH_OF_LOOP:
    case MOVE_BRANCH_OF_CONSTRUCTOR:
    case MOVE_JUMP:
    case MOVE_JUMP_FAR:
        return apply_branch(state, move);
    case MOVE_RETURN:
        return state->is_framed || (is_as_on_entry(state) && !state->last_guess);
    case MOVE_NOTHING:
        return true;
    case MOVE_CALL:
    case MOVE_CALL_INDIRECT:
        return apply_call(state, move == MOVE_CALL);
    case MOVE_SET_EAX:
        return !state->is_in_prologue && apply_to_register(state, MOVE_WRITE, X86_EAX);
    case MOVE_BEGIN_FRAME:
        return state->is_in_prologue && apply_to_register(state, MOVE_PUSH, X86_EBP);
    case MOVE_SET_FRAME:
        stack_apply(state, acting(ACTION_COPY, X86_EBP, X86_ESP));
        return true;
    case MOVE_LEAVE_FRAME:
        stack_apply(state, acting(ACTION_COPY, X86_ESP, X86_EBP));
        return true;
    default:
        return move < MOVE_LOAD ? apply_to_register(state, move - move % 8, move % 8)
                                : apply_to_register(state, move - move % KEPT_COUNT,
                                                    kept_register(move % KEPT_COUNT));
    }
}

/* What each instruction does to a path, with all care. */
#include "code/path.h"
#include "code/prologues.h"

enum { FARTHEST_JUMP_IN_A_LEAF = 1024 };

/* False if what follows a call shows that it does not return. */
static inline bool can_follow_call(const struct walk *walk, uint32_t rva)
{
    return lies_in_piece(walk, rva) && !is_start_in(walk->known, walk->code.piece, rva) &&
           !sets_up_ebp(cursor_over(bytes_at(walk, rva), EBP_PROLOGUE_SIZE));
}

/* For padding, which may part a call that never returns from the next routine. */
static bool pass_padding(struct walk *walk, struct path *path)
{
    if (!is_just_after_call(walk, path))
        return true;
    path->after_padding = path->next;
    return can_follow_call(walk, path->next);
}

/* Where a piece holds many routines, a far jump with nothing pushed leads to another. */
static void take_jump(struct walk *walk, const struct path *path, struct instruction jump)
{
    uint32_t target = path->next + (uint32_t)jump.value;
    if (is_as_on_entry(path->state) && walk->result.procedure.start != walk->code.start &&
        jump.length > 2 &&
        (target < walk->result.procedure.start || jump.value > FARTHEST_JUMP_IN_A_LEAF))
        walk_depart(walk, path, target, path->state);
    else
        walk_reach(walk, path, target, path->number);
}

static void take_branch(struct walk *walk, struct path *path, uint32_t target)
{
    enum action previous = previous_of(walk, path).action;
    bool is_idiom = (previous == ACTION_TEST_BYTE && take_constructor_branch(walk, path, target)) ||
                    (previous == ACTION_DECREMENT && take_pushing_loop(walk, path, target)) ||
                    (previous == ACTION_COMPARE_STACK && take_stack_comparison(walk, path, target));
    if (!is_idiom)
        walk_reach(walk, path, target, path->number);
}

bool take_instruction(struct walk *walk, struct path *path, struct instruction instruction)
{
    struct constant constant;
    switch (instruction.action) {
    case ACTION_BRANCH:
        take_branch(walk, path, path->next + (uint32_t)instruction.value);
        return true;
    case ACTION_CALL:
    case ACTION_CALL_SLOT:
    case ACTION_CALL_INDIRECT:
        return walk_call(walk, path, instruction) &&
               (path->careful_call != path->at || can_follow_call(walk, path->next));
    case ACTION_RETURN:
        take_return(walk, path, (uint16_t)instruction.value);
        return false;
    case ACTION_JUMP:
        take_jump(walk, path, instruction);
        return false;
    case ACTION_JUMP_SLOT:
    case ACTION_JUMP_TABLE:
    case ACTION_JUMP_INDIRECT:
        take_indirect_jump(walk, path, instruction);
        return false;
    case ACTION_TRAP:
        return !is_just_after_call(walk, path) && path->at != walk->result.procedure.start &&
               action_at(walk, path->next) != ACTION_TRAP &&
               *bytes_at(walk, path->at) == OPCODE_BREAKPOINT;
    case ACTION_INVALID:
        blame_last_call(walk, last_call_of(walk, path), WALK_FAULT);
        return false;
    case ACTION_POP:
        if (stack_may_enter_epilogue(path->state, instruction.target) &&
            starts_epilogue(walk, path->at))
            instruction.action = ACTION_ENTER_EPILOGUE;
        break;
    case ACTION_SET:
        path->may_probe = path->state->is_in_prologue;
        break;
    case ACTION_PUSH_HANDLER:
        reach_handlers(walk, path);
        break;
    case ACTION_GROW_BY_REGISTER:
        constant = last_constant(walk, path);
        if (instruction.source == constant.in && instruction.source != NO_REGISTER)
            instruction = (struct instruction){.action = ACTION_GROW, .value = constant.value};
        break;
    case ACTION_STORE_CONSTANT:
    case ACTION_STORE:
        if (instruction.target == X86_ESP)
            note_store_on_stack(walk, path, instruction);
        else if (!(path->state->intact >> instruction.source & 1))
            return true;
        break;
    default:
        if (is_padding(instruction))
            return pass_padding(walk, path);
    }
    apply_to_path(walk, path, instruction);
    if (instruction.action == ACTION_SET_HANDLER && instruction.source != X86_ESP)
        reach_end_of_finally(walk, path);
    return true;
}

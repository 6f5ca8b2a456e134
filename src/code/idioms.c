/* Ways in which compilers pass control, or move the stack, that no single instruction shows. */
#include "code/path.h"
#include "code/prologues.h"

enum { OPCODE_JZ = 0x74, OPCODE_JNZ = 0x75 };

struct constant last_constant(struct walk *walk, const struct path *path)
{
    struct constant constant = {.in = NO_REGISTER};
    struct instruction next;
    for (uint32_t at = straight_start(walk, path); at < path->at && walk->budget-- > 0;
         at += next.length) {
        next = instruction_at(walk, at);
        if (next.action == ACTION_SET)
            constant = (struct constant){next.target, next.value, at};
        else if (next.written >> constant.in & 1 && next.action != ACTION_DECREMENT)
            constant.in = NO_REGISTER;
    }
    return walk->budget >= 0 ? constant : (struct constant){.in = NO_REGISTER};
}

bool starts_epilogue(struct walk *walk, uint32_t rva)
{
    enum { LONGEST = 12 };
    bool pops_ebp = false;
    for (int steps = 0; steps < LONGEST; steps++) {
        struct instruction next = instruction_at(walk, rva);
        rva += next.length;
        if (!goes_straight_on(next.action))
            return pops_ebp && next.action >= ACTION_JUMP && next.action <= ACTION_RETURN;
        if (is_push(next.action) || next.action == ACTION_PUSH_HANDLER ||
            (pops_ebp && (next.written >> X86_EBP & 1 || next.source == X86_EBP)))
            return false;
        pops_ebp |=
            next.action == ACTION_LEAVE || (next.action == ACTION_POP && next.target == X86_EBP);
    }
    return false;
}

/* The number of the state of code that the runtime jumps to, after it has set EBP. */
static unsigned with_any_height(struct walk *walk, unsigned number)
{
    return states_apply(&walk->states, number,
                        (struct instruction){.action = ACTION_FORGET_HEIGHT});
}

/* `on E: Class do` has a count, and then a class and an address for each. False for other bytes. */
static bool reach_on_clauses(struct walk *walk, const struct path *path, uint32_t table,
                             unsigned state)
{
    enum { MOST_CLAUSES = 255, CLAUSE_SIZE = 8 };
    uint32_t count = load32(bytes_at(walk, table)), end = table + 4 + CLAUSE_SIZE * count;
    if (!count || count > MOST_CLAUSES || !lies_in_piece(walk, end))
        return false;
    walk->budget -= count;
    for (uint32_t at = table + CLAUSE_SIZE; at < end; at += CLAUSE_SIZE) {
        uint32_t clause = rva_of_address(walk, load32(bytes_at(walk, at)));
        if (lies_in_piece(walk, clause))
            walk_reach(walk, path, clause, state);
    }
    walk_add_run(walk, table, end, state);
    return true;
}

/* Delphi's handler is a jump into the runtime library, which Windows calls, and the block follows
 * it. Free Pascal pushes the address of the block itself. */
void reach_handlers(struct walk *walk, const struct path *path)
{
    enum { PUSH_SIZE = 5 };
    unsigned state = with_any_height(walk, path->number);
    uint32_t previous = previous_at(walk, path, path->at);
    size_t count = action_at(walk, previous) == ACTION_PUSH_CONSTANT ? 2 : 0;
    for (uint32_t i = 0; i < count && path->state->is_framed; i++) {
        struct instruction push = instruction_at(walk, previous - i * PUSH_SIZE);
        uint32_t handler = rva_of_address(walk, (uint32_t)push.value);
        if (push.action != ACTION_PUSH_CONSTANT || !lies_in_piece(walk, handler))
            continue;
        struct instruction first = instruction_at(walk, handler);
        uint32_t block = handler + first.length;
        bool is_stub = first.action == ACTION_JUMP && lies_in_piece(walk, block) &&
                       !lies_in_piece(walk, block + (uint32_t)first.value);
        if (is_stub) {
            walk_add_run(walk, handler, block, ENTRY_NUMBER);
            if (!reach_on_clauses(walk, path, block, state))
                walk_reach(walk, path, block, state);
            return;
        }
        if (i)
            walk_reach(walk, path, handler, state);
    }
}

/* After it has taken a `try` down, Delphi pushes the address of what follows the `finally` block,
 * and the block returns to it. */
void reach_end_of_finally(struct walk *walk, const struct path *path)
{
    struct instruction push = instruction_at(walk, path->next);
    uint32_t rva = rva_of_address(walk, (uint32_t)push.value);
    if (push.action == ACTION_PUSH_CONSTANT && path->state->is_framed && rva > path->next &&
        lies_in_piece(walk, rva))
        walk_reach(walk, path, rva, with_any_height(walk, path->number));
}

/* `push [esp]; mov [esp+4], register` slips an argument in above the return address. */
void note_store_on_stack(struct walk *walk, struct path *path, struct instruction store)
{
    static const char copies_return_address[] = "\xFF\x34\x24";
    path->has_stored_on_stack |= store.action == ACTION_STORE_CONSTANT || !store.value;
    if (store.action == ACTION_STORE && store.value == 4 && path->state->is_exact &&
        path->state->height == ENTRY_HEIGHT + 4 &&
        previous_at(walk, path, path->at) == path->at - 3 &&
        memcmp(bytes_at(walk, path->at) - 3, copies_return_address, 3) == 0) {
        struct stack_state state = *path->state;
        state.return_shift = 4;
        state.floor = state.height;
        set_state(walk, path, &state);
    }
}

/* The address in a table's entry, as an RVA. NONE if it cannot be read. */
static uint32_t table_entry(struct walk *walk, uint32_t rva)
{
    struct table_window *window = &walk->window;
    if (lies_in_piece(walk, rva))
        return rva_of_address(walk, load32(bytes_at(walk, rva)));
    if (!fits(rva - window->rva, 4, window->size)) {
        window->rva = rva - rva % (uint32_t)(sizeof window->bytes / 2);
        struct view rest = pe_view_at(walk->known->image, window->rva);
        window->size = (uint32_t)MIN(rest.size, sizeof window->bytes);
        window->size = view_peek(&rest, 0, window->bytes, window->size) ? window->size : 0;
    }
    return fits(rva - window->rva, 4, window->size)
               ? rva_of_address(walk, load32(window->bytes + (rva - window->rva)))
               : NONE;
}

/* The table is as long as its entries lead into the piece. An index need not start at 0, so the
 * address in the instruction may lie a little before the first entry, or at the last. */
bool reach_cases(struct walk *walk, const struct path *path, uint32_t table_address)
{
    enum { MOST_SKIPPED = 2 };
    uint32_t start = rva_of_address(walk, table_address);
    for (int skipped = 0; !lies_in_piece(walk, table_entry(walk, start)); start += 4)
        if (skipped++ == MOST_SKIPPED)
            return false;
    uint32_t end;
    while (walk->budget-- > 0 && lies_in_piece(walk, start) && start - 4 >= path->next &&
           lies_in_piece(walk, table_entry(walk, start - 4)))
        start -= 4;
    for (end = start; walk->budget-- > 0; end += 4) {
        uint32_t target = table_entry(walk, end);
        bool is_code = lies_in_piece(walk, end) && is_marked(walk, *mark_at(walk, end));
        if (is_code || !lies_in_piece(walk, target))
            break;
        walk_reach(walk, path, target, path->number);
    }
    /* Tables that follow the jump do not part the routine's frames. */
    if (start >= path->next && start - path->next <= UINT8_MAX + 4 && end <= walk->code.end)
        walk_add_run(walk, start, end, path->number);
    return true;
}

/* A constructor sets up its `try` only if its flag is set, and takes it down after a like test. */
bool take_constructor_branch(struct walk *walk, struct path *path, uint32_t target)
{
    const struct stack_state *state = path->state;
    const uint8_t *bytes = bytes_at(walk, path->at);
    if (!stack_rests_on_height(state) || *bytes != OPCODE_JZ)
        return false;
    unsigned flag = previous_of(walk, path).source;
    if (state->depends_on_flag && state->flag_registers >> flag & 1) {
        walk_reach(walk, path, target,
                   states_apply(&walk->states, path->number, acting_by(ACTION_TEST_FLAG, 0)));
        apply_to_path(walk, path, acting_by(ACTION_TEST_FLAG, CONSTRUCTOR_BYTES));
        return true;
    }
    if (state->depends_on_flag ||
        memcmp(bytes, CONSTRUCTOR_BRANCH, strlen(CONSTRUCTOR_BRANCH)) != 0 ||
        !lies_in_piece(walk, target))
        return false;
    walk_add_run(walk, path->next, target - CALL_SIZE, path->number);
    walk_add_run(
        walk, target - CALL_SIZE, target,
        states_apply(&walk->states, path->number, acting_by(ACTION_DEEPEN, CONSTRUCTOR_BYTES)));
    apply_to_path(walk, path, acting(ACTION_MAY_CONSTRUCT, NO_REGISTER, flag));
    path->next = path->straight_from = target;
    return true;
}

/* Large frames are probed, and managed locals cleared, by `mov ecx, n; again: push ...; dec ecx;
 * jnz again`. Within the loop only a frame pointer helps. */
bool take_pushing_loop(struct walk *walk, struct path *path, uint32_t target)
{
    if (target <= path->straight_from || target > path->at || !path->state->is_exact)
        return false;
    uint32_t mark = *mark_at(walk, target);
    const struct stack_state *first = is_marked(walk, mark) && !(mark & MARK_AWAITED)
                                          ? state_numbered(walk, marked_state(mark))
                                          : NULL;
    int64_t each_time = first && first->is_exact ? path->state->height - first->height : 0;
    struct constant count =
        each_time > 0 ? last_constant(walk, path) : (struct constant){.in = NO_REGISTER};
    unsigned counter = previous_of(walk, path).target;
    if (count.in != counter || target <= count.set_at || count.value < 1)
        return false;
    struct run *head = &walk->runs.items[walk->runs.count - 1];
    for (; head->start > target && head > walk->runs.items + last_row(&walk->runs)->first_run;
         head--, walk->budget--)
        head->kind = with_any_height(walk, head->kind);
    struct stack_state state = *path->state;
    uint32_t head_end = run_end(&walk->runs, last_row(&walk->runs), head);
    if (!state.is_framed && head_end > target) /* of two runs that disagree, neither counts */
        walk_add_run(walk, target, head_end, with_any_height(walk, marked_state(mark)));
    stack_set_height(&state, state.height + each_time * (count.value - 1));
    state.floor = state.height;
    state.is_in_prologue = true;
    set_state(walk, path, &state);
    path->straight_from = path->next;
    return true;
}

/* Code that pushes any number of things keeps a copy of ESP, and pops until the two are equal. */
bool take_stack_comparison(struct walk *walk, struct path *path, uint32_t target)
{
    uint8_t opcode = *bytes_at(walk, path->at), copy = path->state->pointer_register;
    unsigned compared = previous_of(walk, path).source;
    if (copy == NO_REGISTER || compared != copy || (opcode != OPCODE_JZ && opcode != OPCODE_JNZ))
        return false;
    unsigned if_equal =
        states_apply(&walk->states, path->number, acting(ACTION_COPY, X86_ESP, copy));
    walk_reach(walk, path, target, opcode == OPCODE_JZ ? if_equal : path->number);
    set_state_number(walk, path, opcode == OPCODE_JZ ? path->number : if_equal);
    return true;
}

/* Runs an expression on a stack of words instead of numbers. */
#include "query/expression.h"

#include <stdio.h>

enum { STACK_SIZE = 16, TERM_SIZE = 240, MAX_OPERATIONS = 1000 };

enum term_kind {
    TERM_NUMBER,   /* `number` */
    TERM_OFFSET,   /* `words` plus `number`, as in EBP-8 */
    TERM_PHRASE,   /* complete in itself: "the value that EDX had on entry" */
    TERM_COMPOUND, /* needs brackets within another */
};

struct term {
    enum term_kind kind;
    int64_t number;
    char words[TERM_SIZE];
};

struct operation {
    Dwarf_Small code;
    Dwarf_Unsigned first, second;
};

struct machine {
    struct explaining *explaining;
    struct term stack[STACK_SIZE];
    size_t depth;
    struct term frame_base;
    enum { ENDS_IN_MEMORY, ENDS_IN_REGISTER, ENDS_AS_VALUE } ending;
    bool is_lost; /* it met what it cannot put into words */
};

static struct term term_of(enum term_kind kind, int64_t number, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

static struct term term_of(enum term_kind kind, int64_t number, const char *pattern, ...)
{
    struct term term = {.kind = kind, .number = number};
    va_list arguments;
    va_start(arguments, pattern);
    if (vsnprintf(term.words, sizeof term.words, pattern, arguments) >= TERM_SIZE)
        memcpy(term.words + TERM_SIZE - 4, "...", 4);
    va_end(arguments);
    return term;
}

static struct term register_term(bool is64, uint64_t number, int64_t offset)
{
    static const char *const x86[] = {"EAX", "ECX", "EDX", "EBX", "ESP",
                                      "EBP", "ESI", "EDI", "EIP"};
    static const char *const x64[] = {"RAX", "RDX", "RCX", "RBX", "RSI", "RDI", "RBP", "RSP"};
    uint64_t first_xmm = is64 ? 17 : 21, first_float = is64 ? 33 : 11;
    if (number < (is64 ? COUNT_OF(x64) : COUNT_OF(x86)))
        return term_of(TERM_OFFSET, offset, "%s", (is64 ? x64 : x86)[number]);
    if (number - first_xmm < (is64 ? 16U : 8U))
        return term_of(TERM_OFFSET, offset, "XMM%" PRIu64, number - first_xmm);
    if (number - first_float < 8)
        return term_of(TERM_OFFSET, offset, "ST%" PRIu64, number - first_float);
    return term_of(TERM_OFFSET, offset, is64 && number < 16 ? "R%" PRIu64 : "register %" PRIu64,
                   number);
}

void put_register(bool is64, uint64_t number, struct buffer *out)
{
    put_text(out, text_of(register_term(is64, number, 0).words));
}

/* The term with all of its meaning in its words. */
static struct term spelled(struct term term, bool is_operand)
{
    enum { LARGEST_DECIMAL = 0xFFFF };
    if (term.kind == TERM_NUMBER)
        return term_of(TERM_PHRASE, 0, term.number > LARGEST_DECIMAL ? "0x%" PRIx64 : "%" PRId64,
                       term.number);
    if (term.kind == TERM_OFFSET && term.number)
        return term_of(TERM_PHRASE, 0, is_operand ? "(%s%+" PRId64 ")" : "%s%+" PRId64, term.words,
                       term.number);
    return is_operand && term.kind != TERM_OFFSET ? term_of(TERM_PHRASE, 0, "(%s)", term.words)
                                                  : term;
}

static void push(struct machine *machine, struct term term)
{
    machine->is_lost |= machine->depth == STACK_SIZE;
    if (!machine->is_lost)
        machine->stack[machine->depth++] = term;
}

static struct term pop(struct machine *machine)
{
    machine->is_lost |= !machine->depth;
    return machine->depth ? machine->stack[--machine->depth] : (struct term){0};
}

static struct term plus(struct term term, uint64_t number)
{
    if (term.kind > TERM_OFFSET)
        return term_of(TERM_COMPOUND, 0, "%s %c %" PRIu64,
                       term.kind == TERM_PHRASE ? term.words : spelled(term, true).words,
                       (int64_t)number < 0 ? '-' : '+', (int64_t)number < 0 ? 0 - number : number);
    term.number = (int64_t)((uint64_t)term.number + number);
    return term;
}

static bool run_arithmetic(struct machine *machine, Dwarf_Small code)
{
    static const char *const signs[] = {
        [DW_OP_and] = "and", [DW_OP_div] = "/",   [DW_OP_minus] = "-", [DW_OP_mod] = "mod",
        [DW_OP_mul] = "*",   [DW_OP_or] = "or",   [DW_OP_plus] = "+",  [DW_OP_shl] = "<<",
        [DW_OP_shr] = ">>",  [DW_OP_shra] = ">>", [DW_OP_xor] = "xor", [DW_OP_eq] = "=",
        [DW_OP_ge] = ">=",   [DW_OP_gt] = ">",    [DW_OP_le] = "<=",   [DW_OP_lt] = "<",
        [DW_OP_ne] = "<>"};
    if (code == DW_OP_neg || code == DW_OP_not || code == DW_OP_abs) {
        push(machine, term_of(TERM_COMPOUND, 0, "%s%s",
                              code == DW_OP_neg   ? "-"
                              : code == DW_OP_not ? "not "
                                                  : "abs ",
                              spelled(pop(machine), true).words));
        return true;
    }
    if (code >= COUNT_OF(signs) || !signs[code])
        return false;
    struct term right = pop(machine), left = pop(machine);
    push(machine, term_of(TERM_COMPOUND, 0, "%s %s %s", spelled(left, true).words, signs[code],
                          spelled(right, true).words));
    return true;
}

static bool run_shuffle(struct machine *machine, struct operation operation)
{
    uint64_t picked = operation.code == DW_OP_dup    ? 0
                      : operation.code == DW_OP_over ? 1
                                                     : operation.first;
    if (operation.code == DW_OP_dup || operation.code == DW_OP_over ||
        operation.code == DW_OP_pick) {
        machine->is_lost |= picked >= machine->depth;
        if (!machine->is_lost)
            push(machine, machine->stack[machine->depth - 1 - picked]);
    } else if (operation.code == DW_OP_swap) {
        struct term top = pop(machine), second = pop(machine);
        push(machine, top);
        push(machine, second);
    } else if (operation.code == DW_OP_drop) {
        pop(machine);
    } else {
        return operation.code == DW_OP_nop || operation.code == DW_OP_convert ||
               operation.code == DW_OP_GNU_convert || operation.code == DW_OP_GNU_uninit;
    }
    return true;
}

/* libdwarf gives a block as its size and its address. */
static struct cursor block_of(struct operation operation)
{
    return cursor_over((const void *)(uintptr_t)operation.second,
                       operation.second ? (size_t)operation.first : 0);
}

/* Compilers put only a register in it, or what one points at. */
static void run_entry_value(struct machine *machine, struct cursor block)
{
    uint64_t code = take8(&block), number = code - DW_OP_reg0;
    bool is64 = machine->explaining->session->sections->is64;
    if (code - DW_OP_breg0 < 32) {
        struct term address = register_term(is64, code - DW_OP_breg0, take_sleb(&block));
        push(machine, term_of(TERM_PHRASE, 0, "the value that was at %s on entry",
                              spelled(address, false).words));
        return;
    }
    if (code == DW_OP_regx || code == DW_OP_regval_type || code == DW_OP_GNU_regval_type)
        number = take_uleb(&block);
    else
        machine->is_lost |= number >= 32;
    machine->explaining->entry_registers |= number < 32 ? 1U << number : 0;
    push(machine, term_of(TERM_PHRASE, 0, "the value that %s had on entry",
                          register_term(is64, number, 0).words));
}

static bool run_special(struct machine *machine, struct operation operation)
{
    switch (operation.code) {
    case DW_OP_fbreg:
        push(machine, plus(machine->frame_base, operation.first));
        return true;
    case DW_OP_call_frame_cfa:
        push(machine, term_of(TERM_OFFSET, 0, "CFA"));
        return true;
    case DW_OP_plus_uconst:
        push(machine, plus(pop(machine), operation.first));
        return true;
    case DW_OP_deref:
    case DW_OP_deref_size:
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
        push(machine,
             term_of(TERM_PHRASE, 0, "the value at %s", spelled(pop(machine), false).words));
        return true;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        run_entry_value(machine, block_of(operation));
        return true;
    case DW_OP_GNU_parameter_ref:
        push(machine, term_of(TERM_PHRASE, 0, "the value that the caller would have passed"));
        return true;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        push(machine, term_of(TERM_PHRASE, 0, "offset %s of the thread's storage",
                              spelled(pop(machine), false).words));
        return true;
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
        push(machine, term_of(TERM_PHRASE, 0, "a pointer to a variable that has no address"));
        break;
    case DW_OP_implicit_value: {
        struct cursor bytes = block_of(operation);
        push(machine,
             term_of(bytes.size <= 8 ? TERM_NUMBER : TERM_PHRASE,
                     bytes.size && bytes.size <= 8 ? (int64_t)load(bytes.at, bytes.size) : 0,
                     "a constant of %zu bytes", bytes.size));
        break;
    }
    default:
        if (operation.code != DW_OP_stack_value)
            return false;
    }
    machine->ending = ENDS_AS_VALUE;
    return true;
}

static void run(struct machine *machine, struct operation operation)
{
    unsigned code = operation.code;
    bool is64 = machine->explaining->session->sections->is64;
    if (code - DW_OP_lit0 < 32) {
        push(machine, (struct term){.number = code - DW_OP_lit0});
    } else if (code == DW_OP_addr || (code >= DW_OP_const1u && code <= DW_OP_consts)) {
        push(machine, (struct term){.number = (int64_t)operation.first});
    } else if (code - DW_OP_reg0 < 32 || code == DW_OP_regx) {
        push(machine,
             register_term(is64, code == DW_OP_regx ? operation.first : code - DW_OP_reg0, 0));
        machine->ending = ENDS_IN_REGISTER;
    } else if (code - DW_OP_breg0 < 32) {
        push(machine, register_term(is64, code - DW_OP_breg0, (int64_t)operation.first));
    } else if (code == DW_OP_bregx || code == DW_OP_regval_type || code == DW_OP_GNU_regval_type) {
        push(machine, register_term(is64, operation.first,
                                    code == DW_OP_bregx ? (int64_t)operation.second : 0));
    } else {
        machine->is_lost |= !run_special(machine, operation) &&
                            !run_arithmetic(machine, operation.code) &&
                            !run_shuffle(machine, operation);
    }
}

static void put_result(struct machine *machine, struct buffer *out)
{
    struct term term = machine->depth ? machine->stack[machine->depth - 1] : (struct term){0};
    const char *start = machine->ending == ENDS_IN_REGISTER ? "in "
                        : machine->ending == ENDS_IN_MEMORY ? "at "
                        : term.kind == TERM_NUMBER          ? "the constant "
                        : term.kind == TERM_OFFSET          ? "the value of "
                                                            : "";
    if (machine->is_lost)
        put_printf(out, "given by an expression that map2dwarf cannot put into words");
    else if (!machine->depth)
        put_printf(out, "optimised out");
    else
        put_printf(out, "%s%s", start, spelled(term, false).words);
}

/* A variable that is split up has a result for each piece. `out` is NULL to keep the last on the
 * stack. */
static void run_all(struct machine *machine, Dwarf_Locdesc_c expression, Dwarf_Unsigned count,
                    struct buffer *out)
{
    struct session *session = machine->explaining->session;
    bool has_pieces = false;
    for (Dwarf_Unsigned i = 0; i < MIN(count, MAX_OPERATIONS); i++) {
        struct operation operation;
        Dwarf_Unsigned third, offset;
        if (!found(session, dwarf_get_location_op_value_c(expression, i, &operation.code,
                                                          &operation.first, &operation.second,
                                                          &third, &offset, &session->error)))
            return;
        if (!out || (operation.code != DW_OP_piece && operation.code != DW_OP_bit_piece)) {
            run(machine, operation);
            continue;
        }
        put_printf(out, "%s%" PRIu64 " %s ", has_pieces ? ", then " : "", (uint64_t)operation.first,
                   operation.code == DW_OP_piece ? "bytes" : "bits");
        put_result(machine, out);
        has_pieces = true;
        machine->depth = 0;
        machine->ending = ENDS_IN_MEMORY;
        machine->is_lost = false;
    }
    machine->is_lost |= count > MAX_OPERATIONS;
    if (out && !has_pieces)
        put_result(machine, out);
}

/* Runs the attribute's expression, or that of its list which covers the address. False if none
 * does. */
static bool run_attribute(struct machine *machine, Dwarf_Die entry, Dwarf_Half name,
                          struct buffer *out)
{
    struct session *session = machine->explaining->session;
    Dwarf_Attribute attribute = attribute_of(session, entry, name);
    Dwarf_Loc_Head_c list;
    Dwarf_Unsigned count = 0;
    bool has_run = false,
         has_list = attribute &&
                    found(session, dwarf_get_loclist_c(attribute, &list, &count, &session->error));
    for (Dwarf_Unsigned i = 0; has_list && i < count && !has_run; i++) {
        Dwarf_Small kind, source;
        Dwarf_Unsigned raw_start, raw_end, operation_count, expression_offset, entry_offset;
        Dwarf_Bool is_unknown;
        Dwarf_Addr start, end;
        Dwarf_Locdesc_c expression;
        if (!found(session,
                   dwarf_get_locdesc_entry_d(list, i, &kind, &raw_start, &raw_end, &is_unknown,
                                             &start, &end, &operation_count, &expression, &source,
                                             &expression_offset, &entry_offset, &session->error)))
            break;
        has_run = source == DW_LKIND_expression ||
                  (operation_count && start <= machine->explaining->address &&
                   machine->explaining->address < end);
        if (has_run)
            run_all(machine, expression, operation_count, out);
    }
    if (has_list)
        dwarf_dealloc_loc_head_c(list);
    if (attribute)
        dwarf_dealloc_attribute(attribute);
    return has_run;
}

static void start_machine(struct machine *machine, struct explaining *explaining)
{
    *machine = (struct machine){.explaining = explaining};
    bool has_base = run_attribute(machine, explaining->routine, DW_AT_frame_base, NULL) &&
                    machine->depth && !machine->is_lost;
    struct term base = has_base ? pop(machine) : term_of(TERM_OFFSET, 0, "the frame base");
    *machine = (struct machine){.explaining = explaining, .frame_base = base};
}

void explain_location(struct explaining *explaining, Dwarf_Die entry, Dwarf_Half attribute,
                      struct buffer *out)
{
    struct machine machine;
    start_machine(&machine, explaining);
    if (!run_attribute(&machine, entry, attribute, out))
        put_result(&machine, out);
}

bool explain_value(struct explaining *explaining, Dwarf_Die entry, Dwarf_Half attribute,
                   struct buffer *out)
{
    struct machine machine;
    start_machine(&machine, explaining);
    machine.ending = ENDS_AS_VALUE;
    return run_attribute(&machine, entry, attribute, out);
}

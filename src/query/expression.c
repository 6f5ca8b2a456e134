/* Runs an expression on a stack of words instead of numbers. */
#include "query/expression.h"

#include <stdio.h>

#include "formats/dwarf_expression.h"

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

struct machine {
    struct explaining *explaining;
    struct term stack[STACK_SIZE];
    size_t depth;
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

static struct term arm64_register(uint64_t number, int64_t offset)
{
    enum { SP = 31, FIRST_VECTOR = 64, VECTOR_COUNT = 32 };
    if (number == SP)
        return term_of(TERM_OFFSET, offset, "SP");
    if (number - FIRST_VECTOR < VECTOR_COUNT)
        return term_of(TERM_OFFSET, offset, "V%" PRIu64, number - FIRST_VECTOR);
    return term_of(TERM_OFFSET, offset, number < SP ? "X%" PRIu64 : "register %" PRIu64, number);
}

static struct term x86_register(bool is64, uint64_t number, int64_t offset)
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

static struct term register_term(const struct layout *layout, uint64_t number, int64_t offset)
{
    if (number == REGISTER_CFA)
        return term_of(TERM_OFFSET, offset, "CFA");
    if (layout->machine == MACHINE_ARM64)
        return arm64_register(number, offset);
    /* A .tds that is read alone names no machine. */
    if (layout->machine == MACHINE_X86 || layout->machine == MACHINE_X64 || !layout->machine)
        return x86_register(layout->is64, number, offset);
    return term_of(TERM_OFFSET, offset, "register %" PRIu64, number);
}

void put_register_name(const struct layout *layout, uint64_t number, struct buffer *out)
{
    put_text(out, text_of(register_term(layout, number, 0).words));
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

static bool run_arithmetic(struct machine *machine, uint8_t code)
{
    static const char *const signs[] = {
        [OP_AND] = "and", [OP_DIV] = "/",  [OP_MINUS] = "-", [OP_MOD] = "mod", [OP_MUL] = "*",
        [OP_OR] = "or",   [OP_PLUS] = "+", [OP_SHL] = "<<",  [OP_SHR] = ">>",  [OP_SHRA] = ">>",
        [OP_XOR] = "xor", [OP_EQ] = "=",   [OP_GE] = ">=",   [OP_GT] = ">",    [OP_LE] = "<=",
        [OP_LT] = "<",    [OP_NE] = "<>"};
    if (code == OP_NEG || code == OP_NOT || code == OP_ABS) {
        push(machine, term_of(TERM_COMPOUND, 0, "%s%s",
                              code == OP_NEG   ? "-"
                              : code == OP_NOT ? "not "
                                               : "abs ",
                              spelled(pop(machine), true).words));
        return true;
    }
    if (code >= COUNT_OF(signs) || !signs[code])
        return false;
    struct term right = pop(machine), left = pop(machine);
    if (code == OP_PLUS && left.kind == TERM_OFFSET && right.kind == TERM_NUMBER) {
        push(machine, plus(left, (uint64_t)right.number));
        return true;
    }
    push(machine, term_of(TERM_COMPOUND, 0, "%s %s %s", spelled(left, true).words, signs[code],
                          spelled(right, true).words));
    return true;
}

static bool run_shuffle(struct machine *machine, struct operation operation)
{
    uint64_t picked = operation.code == OP_DUP    ? 0
                      : operation.code == OP_OVER ? 1
                                                  : operation.first;
    if (operation.code == OP_DUP || operation.code == OP_OVER || operation.code == OP_PICK) {
        machine->is_lost |= picked >= machine->depth;
        if (!machine->is_lost)
            push(machine, machine->stack[machine->depth - 1 - picked]);
    } else if (operation.code == OP_SWAP) {
        struct term top = pop(machine), second = pop(machine);
        push(machine, top);
        push(machine, second);
    } else if (operation.code == OP_DROP) {
        pop(machine);
    } else {
        return operation.code == OP_NOP || operation.code == OP_CONVERT;
    }
    return true;
}

/* Compilers put only a register in it, or what one points at. */
static void run_entry_value(struct machine *machine, struct cursor block)
{
    const struct layout *layout = &machine->explaining->model->layout;
    struct operation inner = {0};
    take_operation(&block, address_size(layout), &inner);
    if (inner.code == OP_BREGX) {
        struct term address = register_term(layout, inner.first, (int64_t)inner.second);
        push(machine, term_of(TERM_PHRASE, 0, "the value that was at %s on entry",
                              spelled(address, false).words));
        return;
    }
    machine->is_lost |= inner.code != OP_REGX && inner.code != OP_REGVAL_TYPE;
    machine->explaining->entry_registers |= inner.first < 32 ? 1U << inner.first : 0;
    push(machine, term_of(TERM_PHRASE, 0, "the value that %s had on entry",
                          register_term(layout, inner.first, 0).words));
}

static bool run_special(struct machine *machine, struct operation operation)
{
    switch (operation.code) {
    case OP_FBREG:
        push(machine, term_of(TERM_OFFSET, (int64_t)operation.first, "the frame base"));
        return true;
    case OP_CALL_FRAME_CFA:
        push(machine, term_of(TERM_OFFSET, 0, "CFA"));
        return true;
    case OP_PLUS_UCONST:
        push(machine, plus(pop(machine), operation.first));
        return true;
    case OP_DEREF:
    case OP_DEREF_SIZE:
    case OP_DEREF_TYPE:
        push(machine,
             term_of(TERM_PHRASE, 0, "the value at %s", spelled(pop(machine), false).words));
        return true;
    case OP_ENTRY_VALUE:
        run_entry_value(machine, operation.block);
        return true;
    case OP_GNU_PARAMETER_REF:
        push(machine, term_of(TERM_PHRASE, 0, "the value that the caller would have passed"));
        return true;
    case OP_FORM_TLS_ADDRESS:
        push(machine, term_of(TERM_PHRASE, 0, "offset %s of the thread's storage",
                              spelled(pop(machine), false).words));
        return true;
    case OP_IMPLICIT_POINTER:
        push(machine, term_of(TERM_PHRASE, 0, "a pointer to a variable that has no address"));
        break;
    case OP_IMPLICIT_VALUE: {
        struct cursor bytes = operation.block;
        push(machine,
             term_of(bytes.size <= 8 ? TERM_NUMBER : TERM_PHRASE,
                     bytes.size && bytes.size <= 8 ? (int64_t)load(bytes.at, bytes.size) : 0,
                     "a constant of %zu bytes", bytes.size));
        break;
    }
    default:
        if (operation.code != OP_STACK_VALUE)
            return false;
    }
    machine->ending = ENDS_AS_VALUE;
    return true;
}

static void run(struct machine *machine, struct operation operation)
{
    const struct layout *layout = &machine->explaining->model->layout;
    if (operation.code == OP_ADDR || operation.code == OP_CONSTS) {
        push(machine, (struct term){.number = (int64_t)operation.first});
    } else if (operation.code == OP_REGX) {
        push(machine, register_term(layout, operation.first, 0));
        machine->ending = ENDS_IN_REGISTER;
    } else if (operation.code == OP_BREGX || operation.code == OP_REGVAL_TYPE) {
        push(machine, register_term(layout, operation.first,
                                    operation.code == OP_BREGX ? (int64_t)operation.second : 0));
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

/* A variable that is split up has a result for each piece. */
static void run_all(struct machine *machine, const struct location *location, struct buffer *out)
{
    const struct model *model = machine->explaining->model;
    struct cursor in = expression_of(&model->scopes, location);
    struct operation operation;
    bool has_pieces = false;
    for (size_t count = 0;
         count < MAX_OPERATIONS && take_operation(&in, address_size(&model->layout), &operation);
         count++) {
        if (operation.code != OP_PIECE && operation.code != OP_BIT_PIECE) {
            run(machine, operation);
            continue;
        }
        put_printf(out, "%s%" PRIu64 " %s ", has_pieces ? ", then " : "", operation.first,
                   operation.code == OP_PIECE ? "bytes" : "bits");
        put_result(machine, out);
        has_pieces = true;
        machine->depth = 0;
        machine->ending = ENDS_IN_MEMORY;
        machine->is_lost = false;
    }
    machine->is_lost |= in.size || in.is_short;
    if (!has_pieces)
        put_result(machine, out);
}

void explain_location(struct explaining *explaining, const struct location *location,
                      struct buffer *out)
{
    struct machine machine = {.explaining = explaining};
    if (location->kind == LOCATION_EXPRESSION) {
        run_all(&machine, location, out);
    } else if (location->kind == LOCATION_CONSTANT) {
        put_printf(out, "the constant %" PRId64, location->value);
    } else {
        push(&machine,
             register_term(&explaining->model->layout, location->register_number, location->value));
        machine.ending = location->kind == LOCATION_REGISTER ? ENDS_IN_REGISTER : ENDS_IN_MEMORY;
        put_result(&machine, out);
    }
}

void explain_value(struct explaining *explaining, const struct location *argument,
                   struct buffer *out)
{
    run_all(&(struct machine){.explaining = explaining, .ending = ENDS_AS_VALUE}, argument, out);
}

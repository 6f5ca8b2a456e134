/* A module's symbols: routines, their blocks and variables, and globals. */
#include "read/td32/td32.h"

enum {
    S_REGISTER = 0x002,
    S_END = 0x006,
    S_FRAME_VARIABLE = 0x200,
    S_LOCAL_DATA = 0x201,
    S_GLOBAL_DATA = 0x202,
    S_LOCAL_ROUTINE = 0x204,
    S_GLOBAL_ROUTINE = 0x205,
    S_THUNK = 0x206,
    S_BLOCK = 0x207,
    S_WITH = 0x208,
    S_REGISTER_RANGES = 0x211,
};

enum { MAX_BLOCK_DEPTH = 64 };

/* A routine, and the offsets of its own record and of its outer routine's, or 0. */
struct opened {
    uint32_t record_at, outer_at, start;
};

struct opened_routines {
    struct opened *items;
    size_t count, capacity;
};

struct walk {
    struct td32 *td32;
    struct scopes *scopes;
    uint32_t unit;

    uint32_t record_at; /* the offset of the record in hand, as others refer to it */
    struct opened_routines opened;

    /* The routine in hand, if `is_open`. */
    bool is_open;
    size_t routine;
    uint32_t scope;                  /* the innermost that is open; 0 until the routine needs one */
    struct td32_signature signature; /* its count is of the parameters that are still to come */
    unsigned registers_taken;        /* by the parameters so far */
    size_t depth;                    /* of blocks within it */
    bool follows_variable;           /* the last record was one, so ranges are its */
};

static struct routine *routine_of(const struct walk *walk)
{
    return &walk->td32->model->routines.items[walk->routine];
}

static bool open_root_scope(struct walk *walk, uint32_t result_type)
{
    if (!walk->scope)
        routine_of(walk)->scope = walk->scope = scopes_add(
            walk->scopes, (struct scope){.kind = SCOPE_ROUTINE, .result_type = result_type});
    walk->td32->has_failed |= !walk->scope;
    return !walk->td32->has_failed;
}

static void close_scope(struct walk *walk)
{
    if (!walk->depth)
        walk->is_open = false;
    else if (walk->depth-- <= MAX_BLOCK_DEPTH)
        walk->scope = walk->scopes->items[walk->scope - 1].parent;
}

/* C++Builder has the mangled name, with its parameters, only at the end of the record. */
static struct text stored_name(struct td32 *td32, uint32_t number, struct cursor rest)
{
    skip(&rest, 4); /* the offset of browser information */
    struct text linked = cursor_text(take_bytes(&rest, take8(&rest))),
                name = td32_raw_name(td32, number);
    return td32->is_cxx && text_starts(linked, "@") && !text_starts(name, "@") &&
                   !memchr(linked.at, 0, linked.size)
               ? linked
               : name;
}

static void open_routine(struct walk *walk, struct cursor in)
{
    struct td32 *td32 = walk->td32;
    struct model *model = td32->model;
    *walk = (struct walk){.td32 = td32,
                          .scopes = walk->scopes,
                          .unit = walk->unit,
                          .record_at = walk->record_at,
                          .opened = walk->opened,
                          .routine = model->routines.count};
    uint32_t outer_at = take32(&in);
    skip(&in, 8); /* the offsets of its end and of the next routine */
    uint32_t size = take32(&in);
    skip(&in, 8); /* where its prologue ends and its epilogue starts */
    uint32_t offset = take32(&in), segment = take16(&in), start = td32_rva(td32, segment, offset);
    skip(&in, 2); /* flags */
    uint32_t type = take32(&in), name = take32(&in);
    if (in.is_short || !start || !size || !section_is_code(section_at(&model->layout, start))) {
        td32->source->routines_outside_code += size && segment - 1 < model->layout.count;
        td32->source->dropped.symbols++;
        return;
    }
    td32->has_entry |= td32->source->image && start == td32->source->image->entry;
    size = MIN(size, section_end(section_at(&model->layout, start)) - start);
    struct routine routine = {.start = start,
                              .size = size,
                              .name =
                                  td32_public_name(td32, walk->unit, stored_name(td32, name, in))};
    walk->signature = td32_signature(td32, type);
    walk->is_open = model_add_range(model, walk->unit, start, size) &&
                    ARRAY_PUSH(model->routines, routine) &&
                    ARRAY_PUSH(walk->opened, (struct opened){walk->record_at, outer_at, start});
    td32->has_failed |= !walk->is_open;
    if (walk->is_open && walk->signature.result_type)
        open_root_scope(walk, walk->signature.result_type);
}

/* A thunk or a `with` ends as a block does, and stands as one that covers nothing. */
static void open_block(struct walk *walk, uint16_t kind, struct cursor in)
{
    skip(&in, 8); /* the offsets of its parent and its end */
    uint32_t size = take32(&in), offset = take32(&in),
             start = td32_rva(walk->td32, take16(&in), offset);
    if (++walk->depth > MAX_BLOCK_DEPTH || !open_root_scope(walk, 0))
        return;
    struct span span = {start, kind == S_BLOCK ? start + MIN(size, UINT32_MAX - start) : start};
    /* C++Builder can give a block a length that reaches past the block around it. */
    struct spans outer = spans_of(walk->scopes, &walk->scopes->items[walk->scope - 1]);
    span = outer.count ? span_overlap(span, *outer.items) : span;
    walk->scope =
        scopes_add(walk->scopes, (struct scope){.kind = SCOPE_BLOCK, .parent = walk->scope});
    walk->td32->has_failed |= !walk->scope || !scopes_add_span(walk->scopes, span);
}

/* The parameters come first, in the order of the routine's type. The hidden ones are not in it. */
static bool is_next_parameter(struct walk *walk, struct text name)
{
    if (walk->depth || text_is(name, walk->td32->is_cxx ? "return" : "Result"))
        return false;
    if (text_is(name, walk->td32->is_cxx ? "this" : "Self"))
        return true;
    return walk->signature.parameter_count && walk->signature.parameter_count--;
}

/* The calling convention fixes where a parameter is on entry, whatever the compiler records. */
static void add_arrival(struct walk *walk, struct text name, uint32_t type)
{
    enum { REGISTER_COUNT = 3 };
    struct td32_signature *signature = &walk->signature;
    enum passing passing = td32_passing(walk->td32, type);
    if (text_is(name, "Self"))
        passing = walk->registers_taken ? PASSED_UNKNOWN : passing;
    else if (signature->has_self && !walk->registers_taken)
        passing = PASSED_UNKNOWN;
    signature->passes_in_registers &=
        passing != PASSED_UNKNOWN && walk->registers_taken < REGISTER_COUNT;
    if (!signature->passes_in_registers || passing == PASSED_ON_STACK)
        return;
    struct location arrival = {
        .end = 1,
        .kind = passing == PASSED_BY_ADDRESS ? LOCATION_MEMORY : LOCATION_REGISTER,
        .register_number = (uint16_t)(REGISTER_BORLAND_ARGUMENT + walk->registers_taken++)};
    walk->td32->has_failed |= !scopes_add_location(walk->scopes, arrival);
}

/* A register with no ranges is no place: Delphi names one for the whole routine, yet puts other
 * values in it before the variable's first use and after its last. */
static void add_variable(struct walk *walk, uint16_t kind, struct cursor in)
{
    struct td32 *td32 = walk->td32;
    int32_t offset = kind == S_FRAME_VARIABLE ? (int32_t)take32(&in) : 0;
    uint32_t type = take32(&in);
    skip(&in, kind == S_REGISTER ? 2 : 0); /* the register */
    struct text name = td32_keep(td32, text_trim(td32_raw_name(td32, take32(&in))));
    if (in.is_short || walk->depth > MAX_BLOCK_DEPTH || !open_root_scope(walk, 0))
        return;
    struct local local = {.scope = walk->scope,
                          .type = td32_type(td32, type),
                          .is_parameter = is_next_parameter(walk, name),
                          .name = name};
    struct location home = {.end = UINT32_MAX,
                            .kind = LOCATION_MEMORY,
                            .register_number = REGISTER_BORLAND_FRAME,
                            .value = offset};
    td32->has_failed |= !scopes_add_local(walk->scopes, local) ||
                        (kind == S_FRAME_VARIABLE && !scopes_add_location(walk->scopes, home));
    if (local.is_parameter && !td32->has_failed)
        add_arrival(walk, name, type);
    walk->follows_variable = !td32->has_failed;
}

/* CodeView counts AL CL DL BL, AH to BH, AX to DI, and EAX to EDI. DWARF has no number for AH to
 * BH. */
static bool register_of(uint16_t codeview, uint16_t *number)
{
    *number = (uint16_t)((codeview - 1U) % 8);
    return codeview - 1U < 4 || codeview - 9U < 16;
}

/* A range of no length says where a parameter arrives. */
static void add_ranges(struct walk *walk, struct cursor in)
{
    const struct routine *routine = routine_of(walk);
    for (uint32_t count = take16(&in); count && in.size; count--) {
        uint64_t start = take32(&in), end = start + take32(&in);
        struct location location = {.kind = LOCATION_REGISTER};
        if (!register_of(take16(&in), &location.register_number) || in.is_short ||
            start >= routine->size)
            continue;
        location.start = routine->start + (uint32_t)start;
        location.end = routine->start + (uint32_t)MIN(end ? end : 1, routine->size);
        walk->td32->has_failed |= !scopes_add_location(walk->scopes, location);
    }
}

static void add_global(struct walk *walk, struct cursor in)
{
    struct td32 *td32 = walk->td32;
    uint32_t offset = take32(&in), rva = td32_rva(td32, take16(&in), offset);
    skip(&in, 2); /* flags */
    uint32_t type = take32(&in), name = take32(&in);
    if (!rva || in.is_short) {
        td32->source->dropped.symbols++;
        return;
    }
    struct variable variable = {rva, walk->unit,
                                td32_public_name(td32, walk->unit, td32_raw_name(td32, name)),
                                td32_type(td32, type)};
    td32->has_failed |= !ARRAY_PUSH(td32->model->variables, variable);
}

static void read_record(struct walk *walk, uint16_t kind, struct cursor fields)
{
    bool follows_variable = walk->follows_variable;
    walk->follows_variable = false;
    if (kind == S_LOCAL_ROUTINE || kind == S_GLOBAL_ROUTINE)
        open_routine(walk, fields);
    else if (kind == S_LOCAL_DATA || kind == S_GLOBAL_DATA)
        add_global(walk, fields);
    else if (!walk->is_open)
        return;
    else if (kind == S_BLOCK || kind == S_WITH || kind == S_THUNK)
        open_block(walk, kind, fields);
    else if (kind == S_END)
        close_scope(walk);
    else if (kind == S_FRAME_VARIABLE || kind == S_REGISTER)
        add_variable(walk, kind, fields);
    /* Win64's register numbers are not CodeView's. */
    else if (kind == S_REGISTER_RANGES && follows_variable && !walk->td32->model->layout.is64)
        add_ranges(walk, fields);
}

void td32_read_symbols(struct td32 *td32, uint32_t unit, struct cursor records)
{
    struct walk walk = {.td32 = td32, .scopes = &td32->model->scopes, .unit = unit};
    enum { SIGNATURE_SIZE = 4 };
    const uint8_t *first = records.at;
    while (records.size >= 4 && !td32->has_failed) {
        walk.record_at = SIGNATURE_SIZE + (uint32_t)(records.at - first);
        struct cursor fields = take_bytes(&records, take16(&records));
        uint16_t kind = take16(&fields);
        if (records.is_short)
            td32_damaged(td32, "a symbol runs past the end of its module");
        else
            read_record(&walk, kind, fields);
    }
    FOR_EACH (const struct opened, inner, walk.opened) {
        uint32_t outer = inner->outer_at ? ARRAY_FIND(walk.opened, inner->outer_at) : NONE;
        if (outer != NONE && walk.opened.items[outer].record_at == inner->outer_at)
            td32->has_failed |=
                !ARRAY_PUSH(td32->model->name_hints,
                            (struct name_hint){inner->start, walk.opened.items[outer].start, {0}});
    }
    free(walk.opened.items);
}

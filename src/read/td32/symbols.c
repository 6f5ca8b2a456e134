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

enum { MAX_BLOCK_DEPTH = 64, EBP_PROLOGUE_SIZE = 3 };

struct walk {
    struct td32 *td32;
    struct scopes *scopes;
    uint32_t unit;

    /* The routine in hand, if `is_open`. */
    bool is_open, has_frame_asked;
    size_t routine;
    struct scope scope;
    struct frame frame;
    uint32_t parameters_left;
    size_t depth;          /* of blocks within it */
    bool follows_variable; /* the last record was one, so ranges are its */
};

static struct routine *routine_of(const struct walk *walk)
{
    return &walk->td32->model->routines.items[walk->routine];
}

static void add_local(struct walk *walk, struct local local)
{
    walk->td32->has_failed |= !ARRAY_PUSH(walk->scopes->locals, local);
}

/* A block with nothing in it is taken back. */
static void close_block(struct walk *walk)
{
    struct scopes *scopes = walk->scopes;
    if (walk->depth-- > MAX_BLOCK_DEPTH || walk->td32->has_failed)
        return;
    if (scopes->locals.items[scopes->locals.count - 1].kind == LOCAL_BLOCK_START)
        scopes->locals.count--;
    else
        add_local(walk, (struct local){.kind = LOCAL_BLOCK_END});
}

static void close_routine(struct walk *walk)
{
    struct scopes *scopes = walk->scopes;
    if (!walk->is_open)
        return;
    while (walk->depth)
        close_block(walk);
    walk->is_open = false;
    walk->scope.local_count = (uint32_t)scopes->locals.count - walk->scope.first_local;
    walk->scope.frame_register = walk->frame.holder;
    if (!walk->scope.local_count && !walk->scope.result_type)
        return;
    if (ARRAY_PUSH(scopes->all, walk->scope))
        routine_of(walk)->scope = (uint32_t)scopes->all.count;
    else
        walk->td32->has_failed = true;
}

/* C++Builder has the mangled name, with its parameters, only at the end of the record. */
static struct text stored_name(struct td32 *td32, uint32_t number, struct cursor rest)
{
    skip(&rest, 4);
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
    close_routine(walk);
    skip(&in, 12);
    uint32_t size = take32(&in);
    skip(&in, 8);
    uint32_t offset = take32(&in), segment = take16(&in), start = td32_rva(td32, segment, offset);
    skip(&in, 2);
    uint32_t type = take32(&in), name = take32(&in);
    struct frame frame = td32_frame(td32, start, size);
    if (size && segment - 1 < model->layout.count)
        ++*(frame_looks_like_routine(&frame) ? &td32->sound_routines : &td32->odd_routines);
    if (in.is_short || !start || !size || !section_is_code(section_at(&model->layout, start))) {
        td32->source->dropped.symbols++;
        return;
    }
    td32->has_entry |= td32->source->image && start == td32->source->image->entry;
    size = MIN(size, section_end(section_at(&model->layout, start)) - start);
    struct routine routine = {.start = start,
                              .size = size,
                              .name =
                                  td32_public_name(td32, walk->unit, stored_name(td32, name, in))};
    *walk = (struct walk){.td32 = td32,
                          .scopes = walk->scopes,
                          .unit = walk->unit,
                          .routine = model->routines.count,
                          .frame = frame,
                          .scope.first_local = (uint32_t)walk->scopes->locals.count};
    walk->scope.result_type = td32_signature(td32, type, &walk->parameters_left);
    walk->is_open =
        model_add_range(model, walk->unit, start, size) && ARRAY_PUSH(model->routines, routine);
    td32->has_failed |= !walk->is_open;
}

/* A thunk or a `with` ends as a block does, and stands as one that covers nothing. */
static void open_block(struct walk *walk, uint16_t kind, struct cursor in)
{
    skip(&in, 8);
    uint32_t size = take32(&in), offset = take32(&in),
             start = td32_rva(walk->td32, take16(&in), offset);
    if (++walk->depth <= MAX_BLOCK_DEPTH)
        add_local(
            walk,
            (struct local){.kind = LOCAL_BLOCK_START,
                           .start = start,
                           .end = kind == S_BLOCK ? start + MIN(size, UINT32_MAX - start) : start});
}

/* The parameters come first, in the order of the routine's type. The hidden ones are not in it. */
static enum local_kind kind_of(struct walk *walk, struct text name)
{
    if (walk->depth || text_is(name, walk->td32->is_cxx ? "return" : "Result"))
        return LOCAL_VARIABLE;
    if (text_is(name, walk->td32->is_cxx ? "this" : "Self"))
        return LOCAL_PARAMETER;
    if (!walk->parameters_left)
        return LOCAL_VARIABLE;
    walk->parameters_left--;
    return LOCAL_PARAMETER;
}

static void add_place(struct walk *walk, struct place place)
{
    struct scopes *scopes = walk->scopes;
    if (place.start >= place.end || walk->td32->has_failed)
        return;
    if (ARRAY_PUSH(scopes->places, place))
        scopes->locals.items[scopes->locals.count - 1].place_count++;
    else
        walk->td32->has_failed = true;
}

/* A register with no ranges is no place: Delphi names one for the whole routine, yet puts other
 * values in it before the variable's first use and after its last. */
static void add_variable(struct walk *walk, uint16_t kind, struct cursor in)
{
    struct td32 *td32 = walk->td32;
    int64_t offset = kind == S_FRAME_VARIABLE ? (int32_t)take32(&in) : 0;
    uint32_t type = take32(&in);
    skip(&in, kind == S_REGISTER ? 2 : 0);
    struct text name = td32_keep(td32, text_trim(td32_raw_name(td32, take32(&in))));
    if (in.is_short || walk->depth > MAX_BLOCK_DEPTH)
        return;
    add_local(walk, (struct local){.kind = kind_of(walk, name),
                                   .name = name,
                                   .type = td32_type(td32, type),
                                   .first_place = (uint32_t)walk->scopes->places.count});
    walk->follows_variable = !td32->has_failed;
    if (kind == S_FRAME_VARIABLE && !walk->has_frame_asked)
        td32_find_frame(td32, routine_of(walk)->start, &walk->frame);
    walk->has_frame_asked |= kind == S_FRAME_VARIABLE;
    offset += offset < 0 ? walk->frame.local_base : walk->frame.parameter_base;
    if (kind == S_FRAME_VARIABLE && walk->frame.is_known && offset == (int32_t)offset)
        add_place(walk, (struct place){routine_of(walk)->start, routine_end(routine_of(walk)),
                                       (int32_t)offset, IN_FRAME});
}

/* CodeView counts AL CL DL BL, AH to BH, AX to DI, and EAX to EDI. DWARF has no number for AH to
 * BH. */
static bool register_of(uint16_t codeview, uint8_t *holder)
{
    *holder = (uint8_t)((codeview - 1U) % 8);
    return codeview - 1U < 4 || codeview - 9U < 16;
}

/* A range of no length says where a parameter arrives. One that goes with a variable in the frame
 * can outlast the register's value, so it ends where the prologue stores that value. */
static void add_ranges(struct walk *walk, struct cursor in)
{
    struct scopes *scopes = walk->scopes;
    struct local *local = &scopes->locals.items[scopes->locals.count - 1];
    const struct routine *routine = routine_of(walk);
    bool has_home = local->place_count;
    int32_t home = has_home ? scopes->places.items[--scopes->places.count].offset : 0;
    uint32_t reached = 0;
    local->place_count = 0;
    local->has_ranges = true;
    for (uint32_t count = take16(&in); count && in.size; count--) {
        uint64_t start = take32(&in), end = start + take32(&in);
        uint8_t holder;
        if (!register_of(take16(&in), &holder) || in.is_short || start >= routine->size)
            continue;
        uint32_t stored = has_home && !start ? frame_store_end(&walk->frame, holder, home) : 0;
        end = MIN(stored ? stored : end ? end : 1, routine->size);
        if (has_home)
            add_place(walk, (struct place){routine->start + MAX(reached, EBP_PROLOGUE_SIZE),
                                           routine->start + (uint32_t)start, home, IN_FRAME});
        add_place(walk, (struct place){routine->start + (uint32_t)start,
                                       routine->start + (uint32_t)end, 0, holder});
        reached = MAX(reached, (uint32_t)end);
    }
    if (has_home)
        add_place(walk, (struct place){routine->start + MAX(reached, EBP_PROLOGUE_SIZE),
                                       routine_end(routine), home, IN_FRAME});
}

static void add_global(struct walk *walk, struct cursor in)
{
    struct td32 *td32 = walk->td32;
    uint32_t offset = take32(&in), rva = td32_rva(td32, take16(&in), offset);
    skip(&in, 2);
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
        (walk->depth ? close_block : close_routine)(walk);
    else if (kind == S_FRAME_VARIABLE || kind == S_REGISTER)
        add_variable(walk, kind, fields);
    /* Win64's register numbers are not CodeView's. */
    else if (kind == S_REGISTER_RANGES && follows_variable && !walk->td32->model->layout.is64)
        add_ranges(walk, fields);
}

void td32_read_symbols(struct td32 *td32, uint32_t unit, struct cursor records)
{
    struct walk walk = {.td32 = td32, .scopes = &td32->model->scopes, .unit = unit};
    while (records.size >= 4 && !td32->has_failed) {
        struct cursor fields = take_bytes(&records, take16(&records));
        uint16_t kind = take16(&fields);
        if (records.is_short)
            td32_damaged(td32, "a symbol runs past the end of its module");
        else
            read_record(&walk, kind, fields);
    }
    close_routine(&walk);
}

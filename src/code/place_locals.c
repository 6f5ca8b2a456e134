/* TD32 gives a variable's offset in its routine's frame, but not where the frame is. That comes
 * from the code. Where the code does not show it for certain, the variable gets no place. */

#include "code/decoder.h"
#include "code/passes.h"
#include "code/prologues.h"
#include "code/win64_unwind.h"

/* Where the offsets of one routine count from. */
struct borland_frame {
    bool is_known;
    uint16_t register_number;
    int64_t parameter_base, local_base; /* added to an offset of 0 or more, and to one below 0 */
    int32_t height; /* if not 0, ESP moves: offsets count from where it is at this height */
};

struct placing {
    struct model *model;
    const struct code *code;
    ARRAY(struct location) locations; /* the model's new ones */
    const struct range *range;
    const struct routine *routine;
    struct cursor bytes; /* of that routine */
    struct borland_frame frame;
    struct instruction_decoder decoder;
    struct ruled_spans spans; /* of the model's frames */
    uint64_t steps_left;      /* so that locals times heights cannot grow without bound */
};

/* Delphi's Win64 offsets count as if the routine had pushed only RBP: those of parameters from 16
 * below their first home, and those of locals from the 16-byte boundary under the saved
 * registers. */
static struct borland_frame win64_frame(const struct placing *placing)
{
    enum { UNWIND_RBP = 5 };
    struct prologue prologue;
    struct borland_frame frame = {.register_number = X64_RSP};
    const struct runtime_function *function =
        win64_function_at(&placing->code->functions, placing->routine->start);
    if (!function || function->start != placing->routine->start ||
        !win64_read_prologue(placing->code->image, function->unwind_info, &prologue) ||
        prologue.is_chained)
        return frame;
    int64_t allocated = 0, pushed = 0;
    FOR_EACH (const struct prologue_step, step, prologue) {
        if (step->kind == STEP_PUSH)
            pushed += 8;
        else if (step->kind == STEP_ALLOCATE)
            allocated += step->amount;
        else if (step->kind == STEP_SET_FRAME_REGISTER && step->register_number == UNWIND_RBP &&
                 !step->amount)
            frame.register_number = X64_RBP;
        else
            return frame;
    }
    return (struct borland_frame){allocated < INT32_MAX / 2, frame.register_number,
                                  allocated + pushed - 8, allocated & ~15, 0};
}

/* How far ESP lies below the CFA at an address, or 0 if the frames do not say. */
static int32_t height_at(const struct placing *placing, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(placing->spans, rva);
    if (index == NONE || rva >= placing->spans.items[index].end)
        return 0;
    struct frame_rule rule =
        frame_rule_numbered(&placing->model->frames, placing->spans.items[index].rule);
    return rule.base_register == X86_ESP && !rule.flagged_bytes ? rule.offset : 0;
}

/* With no frame pointer, Delphi counts from ESP as it is between statements. The first line is the
 * prologue. The last is the epilogue, and no line between them may start lower. */
static struct borland_frame frame_on_esp(const struct placing *placing)
{
    struct lines lines = lines_of(placing->model, placing->routine);
    if (lines.count < 2)
        return (struct borland_frame){0};
    int32_t height = height_at(placing, lines.items[lines.count - 1].rva);
    for (size_t i = 1; i < lines.count; i++) {
        int32_t its_height = height_at(placing, lines.items[i].rva);
        if (its_height && its_height < height)
            return (struct borland_frame){0};
    }
    return (struct borland_frame){.is_known = height, .register_number = X86_ESP, .height = height};
}

static struct borland_frame frame_of(const struct placing *placing)
{
    const struct model *model = placing->model;
    bool is_pascal = model->units.items[placing->range->unit].language == LANGUAGE_PASCAL;
    if (!model->layout.is64 && sets_up_ebp(placing->bytes))
        return (struct borland_frame){.is_known = true, .register_number = X86_EBP};
    return !is_pascal           ? (struct borland_frame){0}
           : model->layout.is64 ? win64_frame(placing)
                                : frame_on_esp(placing);
}

static bool is_unplaced(const struct location *location)
{
    return location->register_number == REGISTER_BORLAND_FRAME;
}

static bool is_arrival(const struct location *location)
{
    return location->register_number >= REGISTER_BORLAND_ARGUMENT &&
           location->register_number < REGISTER_BORLAND_FRAME;
}

static bool add(struct placing *placing, struct location location, uint32_t start, uint32_t end)
{
    location.start = start;
    location.end = end;
    return start >= end || ARRAY_PUSH(placing->locations, location);
}

/* Where the prologue ends: at the second line. */
static uint32_t first_statement(const struct placing *placing)
{
    struct lines lines = lines_of(placing->model, placing->routine);
    return lines.count > 1 ? lines.items[1].rva : placing->routine->start;
}

/* Where ESP moves, a home has a location for each height. It holds from the first statement, when
 * the prologue has stored the parameters, until the epilogue releases it. */
static bool add_home(struct placing *placing, struct location home, uint32_t start, uint32_t end)
{
    const struct ruled_spans *spans = &placing->spans;
    if (!placing->frame.height)
        return add(placing, home, start, end);
    if (home.value < 0 || home.value + 4 >= placing->frame.height)
        return true;
    start = MAX(start, first_statement(placing));
    end = MIN(end, routine_end(placing->routine));
    uint32_t first = ARRAY_FIND(*spans, start);
    for (uint32_t i = first == NONE ? 0 : first;
         i < spans->count && spans->items[i].start < end && placing->steps_left;
         i++, placing->steps_left--) {
        struct location moved = home;
        moved.value += height_at(placing, spans->items[i].start) - placing->frame.height;
        if (moved.value >= home.value &&
            !add(placing, moved, MAX(start, spans->items[i].start), MIN(end, spans->items[i].end)))
            return false;
    }
    return true;
}

/* Finds a parameter's register, and how far into the routine that keeps the value for certain: up
 * to where it is written, or the code turns. False if a constructor's hidden flag leaves it
 * none. */
static bool resolve_arrival(struct placing *placing, struct location *arrival)
{
    enum { PROLOGUE_SIZE = 96 };
    static const uint8_t order[] = {X86_EAX, X86_EDX, X86_ECX};
    uint8_t copy[PROLOGUE_SIZE + 2 * DECODER_MARGIN] = {0}, *bytes = copy + DECODER_MARGIN;
    size_t size = MIN(placing->bytes.size, (size_t)PROLOGUE_SIZE), at = 0;
    memcpy(bytes, placing->bytes.at, size);
    size_t position = arrival->register_number - (size_t)REGISTER_BORLAND_ARGUMENT;
    position += position && is_constructor(cursor_over(bytes, size));
    if (position >= COUNT_OF(order) || !size)
        return false;
    arrival->register_number = order[position];
    for (struct instruction next; at < size; at += next.length) {
        next = decode_instruction(&placing->decoder, bytes + at);
        if (!goes_straight_on(next.action) || next.written >> order[position] & 1)
            break;
    }
    arrival->start = placing->routine->start;
    arrival->end = MIN(arrival->start + (uint32_t)at + 1, routine_end(placing->routine));
    return true;
}

/* A debugger shows a caller's frame as at the last byte of its call, when the scratch registers
 * have long been overwritten. */
static uint32_t end_before_call(const struct placing *placing, const struct location *held)
{
    uint32_t size = held->end - placing->routine->start;
    return held->register_number <= X86_EDX && held->end - held->start >= CALL_SIZE &&
                   size <= placing->bytes.size && placing->bytes.at[size - CALL_SIZE] == OPCODE_CALL
               ? held->end - 1
               : held->end;
}

/* Until `mov ebp, esp`, a parameter on the stack is found from ESP. */
static bool add_stack_arrival(struct placing *placing, struct location home)
{
    uint32_t start = placing->routine->start;
    struct location before_push = home, after_push = home;
    before_push.register_number = after_push.register_number = X86_ESP;
    before_push.value -= 4;
    return add(placing, before_push, start, start + 1) &&
           add(placing, after_push, start + 1, start + EBP_PROLOGUE_SIZE);
}

/* A variable with a home in the frame is there whenever no register holds it. A parameter that
 * arrives in a register is there once the prologue has stored it, however long the compiler lists
 * that register. `home` is NULL if there is none. */
static bool add_places(struct placing *placing, const struct local *local,
                       const struct location *home, const struct location *arrival,
                       struct locations registers)
{
    const struct routine *routine = placing->routine;
    bool is_on_ebp = home && !placing->model->layout.is64 && home->register_number == X86_EBP;
    bool is_passed_on_stack = is_on_ebp && local->is_parameter && home->value > 0;
    if (home && !arrival && !registers.count && !is_passed_on_stack)
        return add_home(placing, *home, 0, UINT32_MAX);
    uint32_t reached = routine->start, home_start = routine->start + EBP_PROLOGUE_SIZE;
    if (is_passed_on_stack && !add_stack_arrival(placing, *home))
        return false;
    bool has_listed_end = false; /* the compiler says up to where the register is the place */
    if (registers.count && registers.items->start == routine->start && !is_passed_on_stack) {
        has_listed_end = registers.items->end > routine->start + 1;
        arrival = registers.items++;
        registers.count--;
    }
    if (arrival && !is_passed_on_stack) {
        uint32_t stored =
            is_on_ebp && arrival->kind == LOCATION_REGISTER
                ? prologue_store_end(placing->bytes, arrival->register_number, (int32_t)home->value)
                : 0;
        reached =
            stored ? MIN(routine->start + stored, arrival->end) : end_before_call(placing, arrival);
        reached = registers.count ? MIN(reached, registers.items->start) : reached;
        home_start = stored           ? routine->start + stored
                     : has_listed_end ? reached
                                      : MAX(reached, first_statement(placing));
        if (!add(placing, *arrival, routine->start, reached))
            return false;
    }
    FOR_EACH (const struct location, held, registers) {
        if ((home && !add_home(placing, *home, MAX(reached, home_start), held->start)) ||
            !add(placing, *held, held->start, end_before_call(placing, held)))
            return false;
        reached = MAX(reached, held->end);
    }
    return !home || add_home(placing, *home, MAX(reached, home_start), routine_end(routine));
}

/* The reader lists a variable's home first, then where it arrives, and then its registers. Each may
 * be missing. */
static bool place_local(struct placing *placing, struct local *local)
{
    struct locations given = locations_of(&placing->model->scopes, local);
    struct location home = {0}, arrival = {0};
    bool has_home = given.count && is_unplaced(given.items);
    if (has_home)
        home = *given.items++;
    given.count -= has_home;
    bool has_arrival = given.count && is_arrival(given.items);
    if (has_arrival)
        arrival = *given.items++;
    given.count -= has_arrival;
    home.register_number = placing->frame.register_number;
    home.value += home.value < 0 ? placing->frame.local_base : placing->frame.parameter_base;
    has_home = has_home && placing->frame.is_known && home.value == (int32_t)home.value;
    local->first_location = (uint32_t)placing->locations.count;
    bool succeeded =
        add_places(placing, local, has_home ? &home : NULL,
                   has_arrival && resolve_arrival(placing, &arrival) ? &arrival : NULL, given);
    local->location_count = (uint32_t)placing->locations.count - local->first_location;
    return succeeded;
}

static bool place_all(struct placing *placing, uint32_t *routines_of_scopes)
{
    struct model *model = placing->model;
    struct scopes *scopes = &model->scopes;
    for (size_t i = 0; i < model->routines.count; i++) {
        const struct scope *root = scope_of(model, &model->routines.items[i]);
        for (uint32_t inner = 0; root && inner <= root->inner_count; inner++)
            routines_of_scopes[model->routines.items[i].scope + inner] = (uint32_t)i + 1;
    }
    FOR_EACH (struct local, local, scopes->locals) {
        uint32_t number = routines_of_scopes[local->scope];
        if (!number) { /* its routine was dropped as an alias */
            local->location_count = 0;
            continue;
        }
        if (placing->routine != &model->routines.items[number - 1]) {
            placing->routine = &model->routines.items[number - 1];
            placing->bytes =
                code_at(placing->code, placing->routine->start, placing->routine->size);
            placing->range = model_range_at(model, placing->routine->start, placing->range);
            placing->frame = frame_of(placing);
        }
        if (!place_local(placing, local))
            return false;
    }
    free(scopes->locations.items);
    scopes->locations.items = placing->locations.items;
    scopes->locations.count = placing->locations.count;
    scopes->locations.capacity = placing->locations.capacity;
    placing->locations.items = NULL;
    scopes->calls.count = 0;
    return true;
}

static bool has_unplaced_locals(const struct model *model)
{
    FOR_EACH (const struct location, location, model->scopes.locations)
        if (is_unplaced(location) || is_arrival(location))
            return true;
    return false;
}

bool place_locals(struct model *model, struct code *code, m2d_report *report)
{
    if (!has_unplaced_locals(model))
        return true;
    struct placing placing = {.model = model, .code = code};
    bool has_spans = frames_list(&model->frames, &placing.spans);
    placing.steps_left = 64 * (placing.spans.count + model->scopes.locals.count);
    uint32_t *routines_of_scopes =
        array_zeroed(model->scopes.count + 1, sizeof *routines_of_scopes);
    bool succeeded = has_spans && routines_of_scopes &&
                     instruction_decoder_start(&placing.decoder) && code_load(code, report) &&
                     code_find_functions(code, report) && place_all(&placing, routines_of_scopes);
    free(routines_of_scopes);
    free(placing.spans.items);
    free(placing.locations.items);
    instruction_decoder_free(&placing.decoder);
    return succeeded;
}

/* TD32 gives a variable's offset in its routine's frame, but not where the frame is. That comes
 * from the code. Where the code does not show it for certain, the variable gets no place. */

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
    const struct routine *routine;
    struct cursor bytes; /* of that routine */
    struct borland_frame frame;
    uint64_t steps_left; /* so that locals times heights cannot grow without bound */
};

/* Delphi's Win64 offsets count as if the routine had pushed only RBP: those of parameters from 16
 * below their first home, and those of locals from the 16-byte boundary under the saved registers.
 */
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
static int32_t height_in_row(const struct frames *frames, uint32_t index)
{
    if (index == NONE || frames->items[index].rule == NONE)
        return 0;
    struct frame_rule rule = frame_rule_numbered(frames, frames->items[index].rule);
    return rule.base_register == X86_ESP && !rule.flagged_bytes ? rule.offset : 0;
}

/* With no frame pointer, Delphi counts from ESP as it is between statements. The first line is the
 * prologue. The last is the epilogue, and no line between them may start lower. */
static struct borland_frame frame_on_esp(const struct model *model, const struct routine *routine)
{
    const struct frames *frames = &model->frames;
    struct lines lines = lines_of(model, routine);
    if (lines.count < 2 || !frames->count)
        return (struct borland_frame){0};
    int32_t height = height_in_row(frames, ARRAY_FIND(*frames, lines.items[lines.count - 1].rva));
    for (size_t i = 1; i < lines.count; i++) {
        int32_t its_height = height_in_row(frames, ARRAY_FIND(*frames, lines.items[i].rva));
        if (its_height && its_height < height)
            return (struct borland_frame){0};
    }
    return (struct borland_frame){.is_known = height, .register_number = X86_ESP, .height = height};
}

static struct borland_frame frame_of(const struct placing *placing)
{
    const struct model *model = placing->model;
    const struct range *range = model_range_at(model, placing->routine->start, NULL);
    bool is_pascal = model->units.items[range->unit].language == LANGUAGE_PASCAL;
    if (!model->layout.is64 && sets_up_ebp(placing->bytes))
        return (struct borland_frame){.is_known = true, .register_number = X86_EBP};
    return !is_pascal           ? (struct borland_frame){0}
           : model->layout.is64 ? win64_frame(placing)
                                : frame_on_esp(model, placing->routine);
}

static bool is_unplaced(const struct location *location)
{
    return location->kind == LOCATION_MEMORY && location->register_number == REGISTER_BORLAND_FRAME;
}

static bool add(struct placing *placing, struct location location, uint32_t start, uint32_t end)
{
    location.start = start;
    location.end = end;
    return start >= end || ARRAY_PUSH(placing->locations, location);
}

/* Where ESP moves, a home has a location for each height. It holds from the first statement, when
 * the prologue has stored the parameters, until the epilogue releases it. */
static bool add_home(struct placing *placing, struct location home, uint32_t start, uint32_t end)
{
    const struct frames *frames = &placing->model->frames;
    if (!placing->frame.height)
        return add(placing, home, start, end);
    if (home.value < 0 || home.value + 4 >= placing->frame.height)
        return true;
    start = MAX(start, lines_of(placing->model, placing->routine).items[1].rva);
    end = MIN(end, routine_end(placing->routine));
    for (uint32_t i = ARRAY_FIND(*frames, start);
         i < frames->count - 1 && frames->items[i].rva < end && placing->steps_left;
         i++, placing->steps_left--) {
        struct location moved = home;
        moved.value += height_in_row(frames, i) - placing->frame.height;
        if (moved.value >= home.value && !add(placing, moved, MAX(start, frames->items[i].rva),
                                              MIN(end, frames->items[i + 1].rva)))
            return false;
    }
    return true;
}

/* A variable with a home in the frame is there whenever no register holds it. The register in which
 * a parameter arrives can be listed for longer than it holds the value, so that range ends where
 * the prologue stores it. */
static bool add_home_and_registers(struct placing *placing, struct location home,
                                   struct locations registers)
{
    const struct routine *routine = placing->routine;
    uint32_t reached = routine->start + EBP_PROLOGUE_SIZE;
    if (!registers.count)
        return add_home(placing, home, 0, UINT32_MAX);
    FOR_EACH (const struct location, held, registers) {
        uint32_t stored =
            held->start == routine->start
                ? prologue_store_end(placing->bytes, held->register_number, (int32_t)home.value)
                : 0;
        uint32_t end = stored ? routine->start + stored : held->end;
        if (!add_home(placing, home, reached, held->start) ||
            !add(placing, *held, held->start, end))
            return false;
        reached = MAX(reached, end);
    }
    return add_home(placing, home, reached, routine_end(routine));
}

/* The reader lists a variable's home first, if it has one, and then its registers. */
static bool place_local(struct placing *placing, struct local *local)
{
    struct locations given = locations_of(&placing->model->scopes, local);
    struct location home = given.count ? *given.items : (struct location){0};
    bool has_home = given.count && is_unplaced(&home);
    if (has_home)
        given = (struct locations){given.items + 1, given.count - 1};
    home.register_number = placing->frame.register_number;
    home.value += home.value < 0 ? placing->frame.local_base : placing->frame.parameter_base;
    local->first_location = (uint32_t)placing->locations.count;
    bool succeeded = has_home && placing->frame.is_known && home.value == (int32_t)home.value
                         ? add_home_and_registers(placing, home, given)
                         : ARRAY_APPEND(placing->locations, given);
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
            placing->frame = frame_of(placing);
        }
        if (!place_local(placing, local))
            return false;
    }
    scopes->locations.count = scopes->calls.count = 0;
    return ARRAY_APPEND(scopes->locations, placing->locations);
}

static bool has_unplaced_locals(const struct model *model)
{
    FOR_EACH (const struct location, location, model->scopes.locations)
        if (is_unplaced(location))
            return true;
    return false;
}

bool place_locals(struct model *model, struct code *code, m2d_report *report)
{
    if (!has_unplaced_locals(model))
        return true;
    struct placing placing = {.model = model,
                              .code = code,
                              .steps_left =
                                  64 * (model->frames.count + model->scopes.locals.count)};
    uint32_t *routines_of_scopes =
        array_zeroed(model->scopes.count + 1, sizeof *routines_of_scopes);
    bool succeeded = routines_of_scopes && code_load(code, report) &&
                     code_find_functions(code, report) && place_all(&placing, routines_of_scopes);
    free(routines_of_scopes);
    free(placing.locations.items);
    return succeeded;
}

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
};

struct placing {
    struct model *model;
    const struct code *code;
    struct runtime_functions functions;
    ARRAY(struct location) locations; /* the model's new ones */
    const struct routine *routine;
    struct cursor bytes; /* of that routine */
    struct borland_frame frame;
};

/* Delphi's Win64 offsets count as if the routine had pushed only RBP: those of parameters from 16
 * below their first home, and those of locals from the 16-byte boundary under the saved registers.
 */
static struct borland_frame win64_frame(const struct placing *placing)
{
    enum { UNWIND_RBP = 5 };
    struct prologue prologue;
    struct borland_frame frame = {.register_number = X64_RSP};
    uint32_t index = ARRAY_FIND(placing->functions, placing->routine->start);
    if (index == NONE || placing->functions.items[index].start != placing->routine->start ||
        !win64_read_prologue(placing->code->image, placing->functions.items[index].unwind_info,
                             &prologue) ||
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
                                  allocated + pushed - 8, allocated & ~15};
}

static struct borland_frame frame_of(const struct placing *placing)
{
    const struct model *model = placing->model;
    if (!model->layout.is64)
        return (struct borland_frame){.is_known = sets_up_ebp(placing->bytes),
                                      .register_number = X86_EBP};
    const struct range *range = model_range_at(model, placing->routine->start, NULL);
    return model->units.items[range->unit].language == LANGUAGE_PASCAL ? win64_frame(placing)
                                                                       : (struct borland_frame){0};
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

/* A variable with a home in the frame is there whenever no register holds it. The register in which
 * a parameter arrives can be listed for longer than it holds the value, so that range ends where
 * the prologue stores it. */
static bool add_home_and_registers(struct placing *placing, struct location home,
                                   struct locations registers)
{
    const struct routine *routine = placing->routine;
    uint32_t reached = routine->start + EBP_PROLOGUE_SIZE;
    if (!registers.count)
        return add(placing, home, 0, UINT32_MAX);
    FOR_EACH (const struct location, held, registers) {
        uint32_t stored =
            held->start == routine->start
                ? prologue_store_end(placing->bytes, held->register_number, (int32_t)home.value)
                : 0;
        uint32_t end = stored ? routine->start + stored : held->end;
        if (!add(placing, home, reached, held->start) || !add(placing, *held, held->start, end))
            return false;
        reached = MAX(reached, end);
    }
    return add(placing, home, reached, routine_end(routine));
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

static bool place_locals(struct model *model, const struct code *code, m2d_report *report)
{
    struct placing placing = {.model = model, .code = code};
    uint32_t *routines_of_scopes =
        array_zeroed(model->scopes.count + 1, sizeof *routines_of_scopes);
    bool succeeded = routines_of_scopes &&
                     win64_load_functions(code->image, &placing.functions, report) &&
                     place_all(&placing, routines_of_scopes);
    free(routines_of_scopes);
    free(placing.functions.items);
    free(placing.locations.items);
    return succeeded;
}

const struct code_pass PLACE_LOCALS_PASS = {has_unplaced_locals, place_locals};

/* GCC places variables from the CFA, which a PDB cannot name, nor DWARF without frames. Each such
 * location becomes one from a register for each stretch in which the frames have the same rule. */
#include "code/passes.h"
#include "code/win64_frames.h"

struct rebasing {
    const struct frames *frames;
    struct ruled_spans spans;
    ARRAY(struct location) locations; /* the model's new ones */
    uint64_t steps_left;              /* so that locals times rules cannot grow without bound */
};

static bool is_from_cfa(const struct location *location)
{
    return location->kind == LOCATION_MEMORY && location->register_number == REGISTER_CFA;
}

static bool rebase(struct rebasing *rebasing, const struct location *location, struct span span)
{
    const struct ruled_spans *spans = &rebasing->spans;
    size_t first = rebasing->locations.count;
    span = span_overlap(span, (struct span){location->start, location->end});
    uint32_t i = ARRAY_FIND(*spans, span.start);
    for (i = i == NONE ? 0 : i;
         i < spans->count && spans->items[i].start < span.end && rebasing->steps_left;
         i++, rebasing->steps_left--) {
        struct span part =
            span_overlap(span, (struct span){spans->items[i].start, spans->items[i].end});
        if (part.start >= part.end)
            continue;
        struct frame_rule rule = frame_rule_numbered(rebasing->frames, spans->items[i].rule);
        struct location rebased = {part.start,
                                   part.end,
                                   LOCATION_MEMORY,
                                   rule.base_register,
                                   0,
                                   (int64_t)((uint64_t)location->value + (uint64_t)rule.offset)};
        struct location *last = rebasing->locations.count > first
                                    ? &rebasing->locations.items[rebasing->locations.count - 1]
                                    : NULL;
        if (rule.flagged_bytes)
            continue;
        if (last && last->end == part.start && last->register_number == rebased.register_number &&
            last->value == rebased.value)
            last->end = part.end;
        else if (!ARRAY_PUSH(rebasing->locations, rebased))
            return false;
    }
    return true;
}

/* `hulls` has, for each scope, the code of its routine. */
static bool rebase_all(struct rebasing *rebasing, struct scopes *scopes, const struct span *hulls)
{
    FOR_EACH (struct local, local, scopes->locals) {
        struct locations given = locations_of(scopes, local);
        struct spans code = spans_of(scopes, &scopes->items[local->scope - 1]);
        local->first_location = (uint32_t)rebasing->locations.count;
        FOR_EACH (const struct location, location, given) {
            if (!is_from_cfa(location) && !ARRAY_PUSH(rebasing->locations, *location))
                return false;
            struct span anywhere = {0, UINT32_MAX};
            struct spans spans = !holds_throughout(location) ? (struct spans){&anywhere, 1}
                                 : code.count                ? code
                                              : (struct spans){&hulls[local->scope], 1};
            for (size_t i = 0; is_from_cfa(location) && i < spans.count; i++)
                if (!rebase(rebasing, location, spans.items[i]))
                    return false;
        }
        local->location_count = (uint32_t)rebasing->locations.count - local->first_location;
    }
    scopes->locations.count = scopes->calls.count = 0;
    return ARRAY_APPEND(scopes->locations, rebasing->locations);
}

bool rebase_cfa_locals(struct model *model, struct code *code, m2d_report *report)
{
    bool has_any = false;
    FOR_EACH (const struct location, location, model->scopes.locations)
        has_any |= is_from_cfa(location);
    if (!has_any || !code->image->layout.count)
        return true;
    struct frames of_win64 = {0};
    struct rebasing rebasing = {.frames = model->layout.is64 ? &of_win64 : &model->frames};
    struct span *hulls = array_zeroed(model->scopes.count + 1, sizeof *hulls);
    bool succeeded =
        hulls &&
        (!model->layout.is64 || win64_make_frames(code->image, model, &of_win64, report)) &&
        frames_list(rebasing.frames, &rebasing.spans);
    for (size_t i = 0; succeeded && i < model->routines.count; i++) {
        const struct routine *routine = &model->routines.items[i];
        /* Of a routine in several pieces, only the first gets the places that hold throughout. */
        for (uint32_t inner = 0; routine->scope && inner <= scope_of(model, routine)->inner_count &&
                                 !hulls[routine->scope + inner].end;
             inner++)
            hulls[routine->scope + inner] = span_of(routine);
    }
    rebasing.steps_left = 64 * (rebasing.spans.count + model->scopes.locations.count);
    succeeded =
        succeeded && (!rebasing.frames->count || rebase_all(&rebasing, &model->scopes, hulls));
    free(hulls);
    free(rebasing.spans.items);
    free(rebasing.locations.items);
    frames_free(&of_win64);
    return succeeded;
}

#include "model/frame_lines.h"

bool has_inlined_calls(const struct scope *scope)
{
    for (uint32_t i = 1; scope && i <= scope->inner_count; i++)
        if (scope[i].kind == SCOPE_INLINED)
            return true;
    return false;
}

/* Those that the frame makes itself, also from within its blocks. */
static bool list_calls(const struct scopes *scopes, const struct scope *frame,
                       struct frame_lines *lines)
{
    lines->calls.count = 0;
    for (const struct scope *inner = frame + 1; inner <= frame + frame->inner_count; inner++) {
        if (inner->kind != SCOPE_INLINED)
            continue;
        FOR_EACH (const struct span, span, spans_of(scopes, inner))
            if (!ARRAY_PUSH(lines->calls, (struct line_span){span->start, span->end,
                                                             inner->call_file, inner->call_line}))
                return false;
        inner += inner->inner_count;
    }
    return ARRAY_SORT(lines->calls);
}

/* The line at `at`, up to where it may change. */
static struct line_span line_from(struct lines own, const struct frame_lines *lines, uint32_t at)
{
    uint32_t call = ARRAY_FIND(lines->calls, at), row = own.count ? ARRAY_FIND(own, at) : NONE;
    if (call != NONE && at < lines->calls.items[call].end)
        return lines->calls.items[call];
    struct line_span line = {.end = UINT32_MAX};
    if (row != NONE)
        line = (struct line_span){0, UINT32_MAX, line_in(own, row).file, line_in(own, row).number};
    if (row + 1 < own.count)
        line.end = own.items[row + 1].rva;
    if (call + 1 < lines->calls.count)
        line.end = MIN(line.end, lines->calls.items[call + 1].start);
    return line;
}

static bool add_code(struct lines own, struct span code, struct frame_lines *lines)
{
    for (uint32_t at = code.start; at < code.end;) {
        struct line_span line = line_from(own, lines, at),
                         *last = lines->count ? &lines->items[lines->count - 1] : NULL;
        line.start = at;
        at = line.end = MIN(line.end, code.end);
        if (last && last->end == line.start && last->number == line.number &&
            last->file == line.file)
            last->end = line.end;
        // NOLINTNEXTLINE(*NullDereference): a count implies items
        else if (!ARRAY_PUSH(*lines, line))
            return false;
    }
    return true;
}

bool list_frame_lines(const struct model *model, const struct routine *routine,
                      const struct scope *frame, struct frame_lines *lines)
{
    struct lines own = lines_of(model, routine);
    lines->count = 0;
    if (!list_calls(&model->scopes, frame, lines))
        return false;
    if (frame->kind == SCOPE_ROUTINE)
        return add_code(own, span_of(routine), lines);
    FOR_EACH (const struct span, span, spans_of(&model->scopes, frame))
        if (!add_code(own, span_overlap(*span, span_of(routine)), lines))
            return false;
    return ARRAY_SORT(*lines);
}

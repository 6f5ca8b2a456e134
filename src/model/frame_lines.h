/* The lines of one frame of a routine: the routine itself, or a call that was inlined into it. The
 * model has only the innermost line at each address. */
#ifndef MODEL_FRAME_LINES_H
#define MODEL_FRAME_LINES_H

#include "model/model.h"

struct line_span {
    uint32_t start, end;
    uint32_t file, number; /* as in struct line */
};

struct frame_lines {
    struct line_span *items; /* sorted. Release them with free, like `calls` */
    size_t count, capacity;
    ARRAY(struct line_span) calls;
};

bool has_inlined_calls(const struct scope *scope);

/* Replaces the lines by those of the scope's code within the routine. Where that code is a further
 * inlined call, the line is that of the call. */
bool list_frame_lines(const struct model *model, const struct routine *routine,
                      const struct scope *frame, struct frame_lines *lines);

#endif

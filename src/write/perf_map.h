/* The symbol map that perf reads from /tmp/perf-PID.map: "START SIZE NAME" for each routine. */
#ifndef WRITE_PERF_MAP_H
#define WRITE_PERF_MAP_H

#include "io/view.h"
#include "model/model.h"

void perf_map_write(const struct model *model, struct buffer *out);

/* The format has no comments, so ours are known by the widths of their numbers. */
bool perf_map_is_ours(const struct view *file);

#endif

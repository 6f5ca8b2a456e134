/* --include and --exclude. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include <stdatomic.h>

#include "model/model.h"

struct pattern {
    struct text text;
    uint32_t segment; /* its label, if the pattern is a segment number; otherwise NONE */
    bool includes;
    atomic_bool has_matched;
};

/* One filter serves all the models of a call, also at the same time. */
struct filter {
    struct pattern *items;
    size_t count, capacity;
    bool has_includes;
};

/* Adds the patterns of a list, which must outlive the filter. free(items) releases one. */
bool filter_add(struct filter *filter, const char *list, bool includes);

/* Keeps what some include matches, if there is one, and no exclude does. */
bool model_filter(struct model *model, struct filter *filter);

void filter_warn_of_unmatched(const struct filter *filter, m2d_report *report);

#endif

/* Says in plain words where a variable is. */
#ifndef QUERY_EXPRESSION_H
#define QUERY_EXPRESSION_H

#include "model/model.h"

struct explaining {
    const struct model *model;
    uint32_t entry_registers; /* gets a bit for each register whose value on entry is named */
};

void explain_location(struct explaining *explaining, const struct location *location,
                      struct buffer *out);

/* For an argument of a call: the value that its expression computes. */
void explain_value(struct explaining *explaining, const struct location *argument,
                   struct buffer *out);

void put_register_name(const struct layout *layout, uint64_t number, struct buffer *out);

#endif

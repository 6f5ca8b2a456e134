/* How much of a program's code the model knows. */
#ifndef MODEL_COVERAGE_H
#define MODEL_COVERAGE_H

#include "model/model.h"

struct coverage {
    uint64_t named_bytes, line_bytes;
};

uint64_t layout_code_bytes(const struct layout *layout);
struct coverage unit_coverage(const struct model *model, const struct unit *unit);
struct coverage model_coverage(const struct model *model);

#endif

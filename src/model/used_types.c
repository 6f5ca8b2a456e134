#include "model/used_types.h"

struct marking {
    bool *is_used;
    uint32_t *waiting; /* types that are marked, and whose references are not yet */
    size_t waiting_count;
};

static void mark(struct marking *marking, uint32_t type)
{
    if (type && !marking->is_used[type]) {
        marking->is_used[type] = true;
        marking->waiting[marking->waiting_count++] = type;
    }
}

static void mark_all(const struct model *model, struct marking *marking)
{
    FOR_EACH (const struct variable, variable, model->variables)
        mark(marking, variable->type);
    FOR_EACH (const struct routine, routine, model->routines) {
        const struct scope *root = scope_of(model, routine);
        for (uint32_t i = 0; root && i <= root->inner_count; i++) {
            mark(marking, root[i].result_type);
            FOR_EACH (const struct local, local, locals_of(&model->scopes, &root[i]))
                mark(marking, local->type);
        }
    }
    while (marking->waiting_count) {
        const struct type *type =
            type_numbered(&model->types, marking->waiting[--marking->waiting_count]);
        mark(marking, type->target);
        FOR_EACH (const struct member, member, members_of(&model->types, type))
            mark(marking, member->type);
    }
}

bool *model_used_types(const struct model *model)
{
    struct marking marking = {array_zeroed(model->types.count + 1, sizeof(bool)),
                              array_new(model->types.count, sizeof(uint32_t)), 0};
    if (marking.is_used && marking.waiting && model->types.count)
        mark_all(model, &marking);
    if (!marking.waiting) {
        free(marking.is_used);
        return NULL;
    }
    free(marking.waiting);
    return marking.is_used;
}

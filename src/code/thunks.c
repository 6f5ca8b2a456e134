/* Names a thunk after what it jumps to, where the source has no name for it or only a number. */
#include "code/imports.h"
#include "code/passes.h"
#include "model/naming.h"

/* `next` is the index of a routine that starts no later. It moves on, for the next procedure. */
static struct routine *nameless_thunk(struct model *model, const struct procedure *procedure,
                                      size_t *next)
{
    while (*next < model->routines.count && model->routines.items[*next].start < procedure->start)
        ++*next;
    struct routine *routine = only_jumps_on(procedure) && *next < model->routines.count
                                  ? &model->routines.items[*next]
                                  : NULL;
    return routine && routine->start == procedure->start &&
                   (routine->naming == NAMING_MADE_UP
                        ? routine->size <= LONGEST_THUNK
                        : text_find(routine->name, THUNK_SUFFIX "_") != NULL)
               ? routine
               : NULL;
}

bool name_thunks(struct model *model, struct code *code, m2d_report *report)
{
    (void)report;
    struct import_names imports = {0};
    struct buffer name = {0};
    size_t next = 0;
    bool succeeded = true, has_imports = model->layout.is64;
    FOR_EACH (const struct procedure, procedure, code->survey.procedures) {
        struct routine *thunk = succeeded ? nameless_thunk(model, procedure, &next) : NULL;
        if (!thunk)
            continue;
        name.count = 0;
        if (procedure->ending == ENDING_JUMPS) {
            const struct routine *target = model_routine_at(model, procedure->detail);
            if (target && target != thunk && target->start == procedure->detail &&
                target->naming != NAMING_MADE_UP)
                put_printf(&name, "%.1000s" THUNK_SUFFIX, target->name.at);
        } else {
            succeeded = has_imports || find_import_names(code->image, &imports);
            has_imports = true;
            uint32_t index = number_map_find(&imports.by_slot, procedure->detail);
            // NOLINTNEXTLINE(*NullDereference): an index implies items
            put_text(&name, index == NONE ? text_of("") : imports.names.items[index]);
        }
        succeeded = succeeded && (!name.count || model_rename(model, thunk, &name));
    }
    free(imports.by_slot.slots);
    names_free(&imports.names);
    return buffer_close(&name) && succeeded;
}

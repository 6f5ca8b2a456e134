#include "write/pdb/spelling.h"

#include "demangle/cxx.h"
#include "model/naming.h"

bool put_pdb_spelling(struct text name, struct buffer *out)
{
    size_t start = out->count;
    if (*name.at == '_' && cxx_demangle(name, out))
        return true;
    if (!memchr(name.at, '@', name.size))
        return false;
    put_text(out, name);
    for (size_t i = start; i < out->count; i++)
        out->items[i] = out->items[i] == '@' ? '_' : out->items[i];
    return true;
}

static void respell(struct text *name, struct pool *pool, struct buffer *scratch)
{
    scratch->count = 0;
    if (put_pdb_spelling(*name, scratch)) {
        *name = buffer_text(scratch);
        scratch->has_failed |= !pool_keep(pool, name);
    }
}

bool pdb_respell(struct model *model, unsigned threads)
{
    struct buffer scratch = {0};
    bool has_mangled = false;
    FOR_EACH (struct routine, routine, model->routines) {
        has_mangled |= text_starts(routine->name, "_Z") || text_starts(routine->name, "__Z");
        respell(&routine->name, &model->pool, &scratch);
    }
    FOR_EACH (struct variable, variable, model->variables)
        respell(&variable->name, &model->pool, &scratch);
    model->is_spelled_for_pdb = true;
    /* A constructor's variants differ only in their mangling. */
    return buffer_close(&scratch) && (!has_mangled || model_tell_twins_apart(model, threads));
}

bool pdb_spelling(const struct model *model, unsigned threads, struct model *spelled)
{
    *spelled = *model;
    spelled->pool = (struct pool){0};
    spelled->routines.capacity = spelled->variables.capacity = 0; /* they are borrowed */
    if (model->is_spelled_for_pdb)
        return true;
    memset(&spelled->routines, 0, sizeof spelled->routines);
    memset(&spelled->variables, 0, sizeof spelled->variables);
    return ARRAY_APPEND(spelled->routines, model->routines) &&
           ARRAY_APPEND(spelled->variables, model->variables) && pdb_respell(spelled, threads);
}

void pdb_spelling_free(struct model *spelled)
{
    free(spelled->routines.capacity ? spelled->routines.items : NULL);
    free(spelled->variables.capacity ? spelled->variables.items : NULL);
    pool_free(&spelled->pool);
}

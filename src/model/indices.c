#include "model/indices.h"

static bool changes(const struct renumbering *renumbering, enum index_kind kind)
{
    return renumbering->tables[kind] || renumbering->shifts[kind];
}

static inline void renumber(const struct renumbering *renumbering, enum index_kind kind,
                            uint32_t *index)
{
    if (!*index && (kind == INDEX_TYPE || kind == INDEX_SCOPE))
        return;
    *index = renumbering->tables[kind] ? renumbering->tables[kind][*index]
                                       : *index + renumbering->shifts[kind];
}

static void renumber_scopes(struct scopes *scopes, const struct renumbering *renumbering)
{
    FOR_EACH (struct scope, scope, *scopes) {
        renumber(renumbering, INDEX_SCOPE, &scope->parent);
        renumber(renumbering, INDEX_SPAN, &scope->first_span);
        renumber(renumbering, INDEX_TYPE, &scope->result_type);
        if (scope->call_line)
            renumber(renumbering, INDEX_FILE, &scope->call_file);
    }
    FOR_EACH (struct local, local, scopes->locals) {
        renumber(renumbering, INDEX_SCOPE, &local->scope);
        renumber(renumbering, INDEX_TYPE, &local->type);
        renumber(renumbering, INDEX_LOCATION, &local->first_location);
    }
    FOR_EACH (struct location, location, scopes->locations)
        if (location->kind == LOCATION_EXPRESSION)
            location->value += renumbering->shifts[INDEX_EXPRESSION];
    FOR_EACH (struct call, call, scopes->calls)
        renumber(renumbering, INDEX_LOCATION, &call->first_argument);
}

void model_renumber(struct model *model, const struct renumbering *renumbering)
{
    FOR_EACH (struct range, range, model->ranges)
        renumber(renumbering, INDEX_UNIT, &range->unit);
    if (changes(renumbering, INDEX_SCOPE))
        FOR_EACH (struct routine, routine, model->routines)
            renumber(renumbering, INDEX_SCOPE, &routine->scope);
    if (changes(renumbering, INDEX_FILE))
        FOR_EACH (struct line_page, page, model->lines.pages)
            renumber(renumbering, INDEX_FILE, &page->file);
    FOR_EACH (struct variable, variable, model->variables) {
        renumber(renumbering, INDEX_UNIT, &variable->unit);
        renumber(renumbering, INDEX_TYPE, &variable->type);
    }
    FOR_EACH (struct type, type, model->types) {
        renumber(renumbering, INDEX_TYPE, &type->target);
        renumber(renumbering, INDEX_MEMBER, &type->first_member);
    }
    FOR_EACH (struct member, member, model->types.members)
        renumber(renumbering, INDEX_TYPE, &member->type);
    renumber_scopes(&model->scopes, renumbering);
}

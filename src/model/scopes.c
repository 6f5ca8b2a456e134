#include "model/scopes.h"

uint32_t scopes_add(struct scopes *scopes, struct scope scope)
{
    scope.first_span = (uint32_t)scopes->spans.count;
    if (!scope.name.at)
        scope.name = text_of("");
    return ARRAY_PUSH(*scopes, scope) ? (uint32_t)scopes->count : 0;
}

bool scopes_add_span(struct scopes *scopes, struct span span)
{
    if (span.start >= span.end)
        return true;
    return ARRAY_PUSH(scopes->spans, span) && ++scopes->items[scopes->count - 1].span_count;
}

bool scopes_add_local(struct scopes *scopes, struct local local)
{
    local.first_location = (uint32_t)scopes->locations.count;
    return ARRAY_PUSH(scopes->locals, local);
}

bool scopes_add_location(struct scopes *scopes, struct location location)
{
    if (location.start >= location.end)
        return true;
    return ARRAY_PUSH(scopes->locations, location) &&
           ++scopes->locals.items[scopes->locals.count - 1].location_count;
}

bool scopes_settle(struct scopes *scopes)
{
    if (!ARRAY_SORT(scopes->locals))
        return false;
    FOR_EACH (struct scope, scope, *scopes)
        scope->inner_count = scope->first_local = scope->local_count = 0;
    for (size_t i = scopes->locals.count; i--;) {
        struct scope *scope = &scopes->items[scopes->locals.items[i].scope - 1];
        scope->first_local = (uint32_t)i;
        scope->local_count++;
    }
    for (size_t i = scopes->count; i--;)
        if (scopes->items[i].parent)
            scopes->items[scopes->items[i].parent - 1].inner_count +=
                1 + scopes->items[i].inner_count;
    return true;
}

void scopes_free(struct scopes *scopes)
{
    free(scopes->items);
    free(scopes->spans.items);
    free(scopes->locals.items);
    free(scopes->locations.items);
    free(scopes->calls.items);
    free(scopes->expressions.items);
}

const struct scope *scope_child_at(const struct scopes *scopes, const struct scope *parent,
                                   uint32_t rva)
{
    FOR_EACH_CHILD (child, parent)
        FOR_EACH (const struct span, span, spans_of(scopes, child))
            if (span->start <= rva && rva < span->end)
                return child;
    return NULL;
}

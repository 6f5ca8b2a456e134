/* --short-names: Unit.{System.Generics.Collections}TList<System.Classes.TThread>.Add becomes
 * Unit.TList<TThread>.Add. */
#include "model/model.h"

static bool looks_like_type(struct text name)
{
    return name.size > 1 && strchr("TIEP", name.at[0]) && name.at[1] >= 'A' && name.at[1] <= 'Z';
}

/* A unit with neither code nor data is not in the map, so custom tells it from an outer type. */
static size_t unit_prefix_size(const struct model *model, struct text argument)
{
    size_t prefix = 0;
    for (size_t i = 0; i < argument.size; i++)
        if (argument.at[i] == '.' &&
            (names_find(&model->unit_names, (struct text){argument.at, i}) != NONE))
            prefix = i + 1;
    for (size_t i = prefix; i < argument.size && !looks_like_type(text_after(argument, prefix));
         i++)
        if (argument.at[i] == '.')
            prefix = i + 1;
    return prefix;
}

void put_short_name(const struct model *model, struct text name, struct buffer *out)
{
    const char *at = name.at;
    enum { LONGEST_UNIT_NAME = 256 };
    for (unsigned depth = 0; *at;) {
        size_t plain = strcspn(at, "{<>,");
        char mark = at[plain];
        put_bytes(out, at, plain);
        at += plain;
        if (mark == '{') {
            at += strcspn(at, "}");
            at += *at != '\0';
        } else if (mark) {
            put_number(out, (uint8_t)*at++, 1);
            depth += mark == '<';
            depth -= mark == '>' && depth;
            if (depth && mark != '>')
                at += unit_prefix_size(
                    model, (struct text){at, MIN(strcspn(at, "{<>,("), (size_t)LONGEST_UNIT_NAME)});
        }
    }
}

static bool shorten(struct model *model, struct text *name, struct buffer *scratch)
{
    if (!text_find(*name, "<") && !text_find(*name, "{"))
        return true;
    scratch->count = 0;
    put_short_name(model, *name, scratch);
    struct text shorter = buffer_text(scratch);
    if (scratch->has_failed || !pool_keep(&model->pool, &shorter))
        return false;
    if (shorter.size)
        *name = shorter;
    return true;
}

bool model_shorten_names(struct model *model)
{
    struct buffer scratch = {0};
    bool succeeded = true;
    FOR_EACH (struct routine, routine, model->routines)
        succeeded = succeeded && shorten(model, &routine->name, &scratch);
    FOR_EACH (struct variable, variable, model->variables)
        succeeded = succeeded && shorten(model, &variable->name, &scratch);
    buffer_close(&scratch);
    return succeeded;
}

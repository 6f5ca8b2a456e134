#include "model/naming.h"

#define ANONYMOUS_MARK "$ActRec"

bool model_rename(struct model *model, struct routine *routine, const struct buffer *name)
{
    routine->name = buffer_text(name);
    if (!name->has_failed && pool_keep(&model->pool, &routine->name))
        return true;
    routine->name = text_of("");
    return false;
}

static struct text without_digits_at_end(struct text text)
{
    while (text.size && is_digit(text.at[text.size - 1]))
        text.size--;
    return text;
}

/* Outer$1847$ActRec<T>.$0$Body becomes Outer<T>.anonymous_0. The first number is a position in the
 * source, which changes with every edit. False for a name of another form. */
static bool put_anonymous(struct text name, struct buffer *out)
{
    const char *mark = text_ends(name, "$Body") ? text_find(name, ANONYMOUS_MARK) : NULL;
    struct text numbered = {name.at, name.size - MIN(name.size, strlen("$Body"))},
                rest = without_digits_at_end(numbered);
    if (!mark || !text_ends(rest, ".$"))
        return false;
    struct text outer = text_between(name.at, mark), bare = without_digits_at_end(outer);
    put_text(out, text_ends(bare, "$") ? (struct text){bare.at, bare.size - 1} : outer);
    put_text(out, text_between(mark + strlen(ANONYMOUS_MARK), text_end(rest) - 2));
    put_printf(out, ".anonymous_%.*s", TEXT_ARGS(text_after(numbered, rest.size)));
    return true;
}

/* Delphi calls a unit's initialization after the unit: Data.DB.Data.DB. Returns the unit. */
static struct text doubled_half(struct text name)
{
    struct text half = {name.at, name.size / 2};
    bool is_doubled = name.size % 2 && name.at[half.size] == '.' &&
                      memcmp(half.at, text_end(half) + 1, half.size) == 0;
    return is_doubled ? half : text_of("");
}

/* The program's own block is the last that Delphi links. It is named like an initialization. */
static const struct routine *last_listed(const struct model *model)
{
    for (size_t i = model->routines.count; i--;)
        if (model->routines.items[i].naming != NAMING_MADE_UP)
            return &model->routines.items[i];
    return NULL;
}

static bool respell(struct model *model, struct buffer *scratch)
{
    const struct routine *main_block = last_listed(model);
    FOR_EACH (const struct range, range, model->ranges) {
        const struct unit *unit = &model->units.items[range->unit];
        for (size_t i = 0; unit->language == LANGUAGE_PASCAL && i < range->routine_count; i++) {
            struct routine *routine = &model->routines.items[range->first_routine + i];
            bool is_initialization = routine->name.size == 2 * unit->name.size + 1 &&
                                     doubled_half(routine->name).size && routine != main_block &&
                                     routine->naming != NAMING_CASELESS;
            scratch->count = 0;
            if (is_initialization)
                put_printf(scratch, "%.*s.initialization", TEXT_ARGS(doubled_half(routine->name)));
            if ((is_initialization || put_anonymous(routine->name, scratch)) &&
                !model_rename(model, routine, scratch))
                return false;
        }
    }
    return true;
}

static struct routine *routine_starting(struct model *model, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(model->routines, rva);
    return index != NONE && model->routines.items[index].start == rva
               ? &model->routines.items[index]
               : NULL;
}

/* A nested routine lies before its outer one, so going backwards finds that one's name complete. */
static bool add_outer_names(struct model *model, struct buffer *scratch)
{
    enum { LONGEST = 4096 };
    uint32_t done = 0;
    for (size_t i = model->name_hints.count; i--;) {
        const struct name_hint *hint = &model->name_hints.items[i];
        struct routine *inner = hint->outer > hint->rva && hint->rva != done
                                    ? routine_starting(model, hint->rva)
                                    : NULL;
        const struct routine *outer = inner ? routine_starting(model, hint->outer) : NULL;
        if (!outer || outer->name.size > LONGEST)
            continue;
        done = hint->rva;
        struct text unit = model->units.items[model_range_at(model, inner->start, NULL)->unit].name;
        struct text own = text_after(inner->name, MIN(unit.size + 1, inner->name.size));
        if (!text_has_prefix(inner->name, unit) || !own.size || text_find(own, "."))
            continue; /* the source has said it already */
        scratch->count = 0;
        put_printf(scratch, "%s.%s", outer->name.at, own.at);
        if (!model_rename(model, inner, scratch))
            return false;
    }
    return true;
}

bool model_name_routines(struct model *model, unsigned threads)
{
    struct buffer scratch = {0};
    bool succeeded = respell(model, &scratch) && add_outer_names(model, &scratch);
    buffer_close(&scratch);
    return succeeded && model_tell_twins_apart(model, threads);
}

static struct text without_suffixes(struct text name, size_t least_size)
{
    const char *opening = text_find(text_after(name, MIN(least_size, name.size)), "(");
    return opening && text_ends(name, ")") ? text_between(name.at, opening) : name;
}

bool is_clearer_form_of(struct text name, struct text listed)
{
    const char *dot = text_find_last(listed, ".");
    struct text unit = doubled_half(listed),
                own = text_between(dot ? dot : listed.at, text_end(listed));
    struct text bare = without_suffixes(name, text_has_prefix(name, listed) ? listed.size : 0);
    if (text_equal_nocase(bare, listed))
        return true;
    if (text_find(listed, ANONYMOUS_MARK) || text_find(listed, THUNK_SUFFIX))
        return text_find(name, ".anonymous_") || text_find(name, THUNK_SUFFIX);
    if (unit.size && text_ends(bare, ".initialization"))
        return text_has_prefix(name, unit);
    return dot && bare.size > listed.size &&
           text_has_prefix(bare, text_between(listed.at, dot + 1)) &&
           text_equal(text_after(bare, bare.size - own.size), own);
}

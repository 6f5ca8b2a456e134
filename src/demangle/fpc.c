#include "demangle/fpc.h"

#include "base/parallel.h"
#include "model/naming.h"

#define NAME_MARK "_$$_"
#define SCOPE_MARK "$_$"
#define CLASS_MARK "_$_"

/* The compiler shortens a scope of over 100 characters, so real ones stay well within these. */
enum { MAX_DEPTH = 16, MAX_SCOPE_SIZE = 512, SHORTEST_CUT_NAME = 50 };

struct parts {
    struct text whole; /* without a variable's prefix */
    struct text unit, classes, outers, name;
    bool is_wrapper;
};

static inline bool take_nocase(struct text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    bool has = text->size >= size && lower_case(*text->at) == *prefix &&
               text_equal_nocase((struct text){text->at, size}, text_of(prefix));
    *text = text_after(*text, has ? size : 0);
    return has;
}

static bool split(struct text mangled, struct parts *parts)
{
    *parts = (struct parts){.name = mangled};
    parts->is_wrapper = take_nocase(&mangled, "wrpr_$");
    if (!take_nocase(&mangled, "u_$"))
        take_nocase(&mangled, "tc_$");
    parts->whole = mangled;
    take_nocase(&mangled, "p$");
    const char *mark = text_find(mangled, NAME_MARK);
    if (!mark)
        return false;
    parts->name = text_between(mark + strlen(NAME_MARK), text_end(mangled));
    const char *scope_mark = text_find(text_between(mangled.at, mark), SCOPE_MARK);
    parts->unit = text_between(mangled.at, scope_mark ? scope_mark : mark);
    struct text scope = text_between(scope_mark ? scope_mark + strlen(SCOPE_MARK) : mark, mark);
    const char *last_class = text_find_last(scope, CLASS_MARK);
    parts->classes =
        text_between(scope.at, last_class ? last_class + strlen(CLASS_MARK) : scope.at);
    parts->outers = text_after(scope, parts->classes.size);
    return parts->unit.size && parts->name.size && !text_find(parts->unit, "$");
}

struct text fpc_unit(struct text mangled)
{
    struct parts parts;
    return split(mangled, &parts) ? parts.unit : text_of("");
}

/* Removes and returns what precedes the next $. */
static struct text take_token(struct text *text)
{
    const char *end = text_find(*text, "$");
    struct text token = end ? text_between(text->at, end) : *text;
    *text = text_after(*text, token.size);
    return token;
}

/* Removes a name with its mark, as in $plus, and with its specialisation, as in tlist$1$crc9f31. */
static struct text take_identifier(struct text *text)
{
    const char *start = text->at;
    text_take(text, "$");
    take_token(text);
    if (text->size > 1 && is_digit(text->at[1])) {
        text_take(text, "$");
        take_token(text);
        if (take_nocase(text, "$crc"))
            take_token(text);
    }
    return text_between(start, text->at);
}

/* The types of a specialisation survive only as a checksum. */
static void put_identifier(struct text identifier, struct buffer *out)
{
    text_take(&identifier, "$");
    put_text(out, take_token(&identifier));
    const char *last = text_find_last(identifier, "$");
    if (last)
        put_printf(out, "<%.*s>", TEXT_ARGS(text_between(last + 1, text_end(identifier))));
}

static const char *special_name(struct text name)
{
    static const char *const names[][2] = {
        {"init$", "initialization"},
        {"finalize$", "finalization"},
        {"init_implicit$", "implicit_initialization"},
        {"finalize_implicit$", "implicit_finalization"},
        {"$create", "class_constructor"},
        {"$destroy", "class_destructor"},
        {"$plus", "operator+"},
        {"$minus", "operator-"},
        {"$star", "operator*"},
        {"$slash", "operator/"},
        {"$equal", "operator="},
        {"$not_equal", "operator<>"},
        {"$greater", "operator>"},
        {"$lower", "operator<"},
        {"$greater_or_equal", "operator>="},
        {"$lower_or_equal", "operator<="},
        {"$sym_diff", "operator><"},
        {"$starstar", "operator**"},
        {"$assign", "operator:="},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal_nocase(name, text_of(names[i][0])))
            return names[i][1];
    return NULL;
}

void fpc_put_own_name(struct text name, struct buffer *out)
{
    struct text rest = name, identifier = take_identifier(&rest);
    const char *special = text_is(rest, "$")       ? special_name(name)
                          : text_starts(name, "$") ? special_name(identifier)
                                                   : NULL;
    if (special) {
        put_text(out, text_of(special));
    } else if (take_nocase(&name, "fin$0")) {
        while (text_take(&name, "0"))
            continue;
        put_text(out, text_of("finally_"));
        put_text(out, take_token(&name));
    } else {
        if (text_starts(identifier, "$"))
            put_text(out, text_of("operator_"));
        put_identifier(identifier, out);
    }
}

static struct text stem_of(const struct parts *parts)
{
    struct text name = parts->name;
    return text_between(parts->whole.at, text_end(take_identifier(&name)));
}

static bool add_stem(struct fpc_routines *routines, const struct parts *parts)
{
    uint32_t stem = names_add(&routines->stems, stem_of(parts));
    if (stem >= routines->routines_of_stems.count)
        return stem != NONE && ARRAY_PUSH(routines->routines_of_stems, parts->whole);
    if (!text_equal_nocase(routines->routines_of_stems.items[stem], parts->whole))
        routines->routines_of_stems.items[stem] = text_of("");
    return true;
}

/* Each task fills one of the two sets. It works on a copy, so that the threads share no line of the
 * cache. */
static bool fill_set(void *context, size_t task, m2d_report *report)
{
    (void)report;
    struct fpc_routines *routines = context, own = {0};
    struct names *set = task ? &own.stems : &own.all;
    set->ignores_case = set->borrows = true;
    bool succeeded = names_reserve(set, routines->listed.count);
    FOR_EACH (const struct text, mangled, routines->listed) {
        struct parts parts;
        if (succeeded && split(*mangled, &parts) && !parts.is_wrapper)
            succeeded = task ? add_stem(&own, &parts) : names_add(set, parts.whole) != NONE;
    }
    if (task) {
        routines->stems = own.stems;
        routines->routines_of_stems = own.routines_of_stems;
    } else {
        routines->all = own.all;
    }
    return succeeded;
}

bool fpc_routines_index(struct fpc_routines *routines, unsigned threads)
{
    enum { WORTH_A_THREAD = 4096 };
    return parallel_run(2, routines->listed.count < WORTH_A_THREAD ? 1 : threads, fill_set,
                        routines, NULL);
}

void fpc_routines_free(struct fpc_routines *routines)
{
    names_free(&routines->all);
    names_free(&routines->stems);
    free(routines->listed.items);
    free(routines->routines_of_stems.items);
}

/* Conversion operators may differ in nothing but their result. */
static void put_types(struct text name, struct buffer *out)
{
    bool is_operator = text_starts(take_identifier(&name), "$");
    put_number(out, '(', 1);
    for (size_t count = 0; name.size > 1 && !text_starts(name, "$$"); count++) {
        if (count)
            put_number(out, ',', 1);
        put_identifier(take_identifier(&name), out);
    }
    put_number(out, ')', 1);
    if (is_operator && text_take(&name, "$") && name.size) {
        put_number(out, ':', 1);
        put_identifier(take_identifier(&name), out);
    }
}

/* Outer routines are joined by _, which their names and types may hold too. Each _ is tried as the
 * start of the innermost, and the one that gives a routine of the program is right. `out` lends the
 * room for that. */
static uint32_t find_outer(const struct fpc_routines *routines, const struct parts *parts,
                           struct buffer *out)
{
    struct text outers = parts->outers;
    for (size_t start = 0; start < outers.size && outers.size < MAX_SCOPE_SIZE; start++) {
        if (start && outers.at[start - 1] != '_')
            continue;
        const char *scope_end = start                 ? outers.at + start - 1
                                : parts->classes.size ? outers.at
                                                      : text_end(parts->unit);
        size_t kept = out->count;
        put_text(out, text_between(parts->whole.at, scope_end));
        put_text(out, text_of(NAME_MARK));
        put_text(out, text_after(outers, start));
        uint32_t index = names_find(&routines->all, text_after(buffer_text(out), kept));
        out->count = kept;
        if (index != NONE)
            return index;
    }
    return NONE;
}

/* Removes and returns what precedes the next class mark. */
static struct text take_class(struct text *classes)
{
    const char *mark = text_find(*classes, CLASS_MARK);
    struct text class = mark ? text_between(classes->at, mark) : *classes;
    *classes = text_after(*classes, class.size + (mark ? strlen(CLASS_MARK) : 0));
    return class;
}

static void put_scope(const struct parts *parts, struct buffer *out)
{
    put_text(out, parts->unit);
    for (struct text classes = parts->classes; classes.size;) {
        put_number(out, '.', 1);
        put_identifier(take_class(&classes), out);
    }
    struct text outers = parts->outers;
    if (outers.size) {
        put_number(out, '.', 1);
        put_identifier(take_identifier(&outers), out);
    }
}

static void put_nested(const struct fpc_routines *routines, struct parts innermost,
                       struct buffer *out);

/* The code through which an interface calls a method: CLASS_$_INTERFACE_$_SLOT_$_TARGET. Newer
 * compilers put the interface's unit before it. The end of a long name is replaced by a hash, and
 * the thunk is then named after its slot, or else after that hash. */
static void put_wrapper(const struct fpc_routines *routines, const struct parts *parts,
                        struct buffer *out)
{
    struct text rest = parts->name, hash = text_after(rest, rest.size);
    const char *last = text_find_last(rest, "$");
    struct text tail = text_between(last ? last : text_end(rest), text_end(rest));
    if (rest.size - tail.size >= SHORTEST_CUT_NAME &&
        (take_nocase(&tail, "$h") || take_nocase(&tail, "$crc"))) {
        hash = tail;
        rest = text_between(rest.at, last);
    }
    struct text class = take_class(&rest), interface = take_class(&rest);
    bool has_slot = text_find(rest, CLASS_MARK);
    struct text slot = take_class(&rest);
    struct parts target;
    if (!hash.size && split(rest, &target) && !target.is_wrapper) {
        put_nested(routines, target, out);
        put_text(out, text_of(THUNK_SUFFIX));
        return;
    }
    const char *mark = text_find(interface, NAME_MARK);
    put_text(out, parts->unit);
    put_number(out, '.', 1);
    put_identifier(class, out);
    put_number(out, '.', 1);
    put_identifier(mark ? text_between(mark + strlen(NAME_MARK), text_end(interface)) : interface,
                   out);
    put_text(out, text_of(THUNK_SUFFIX "_"));
    put_text(out, has_slot ? slot : hash);
}

static void put_nested(const struct fpc_routines *routines, struct parts innermost,
                       struct buffer *out)
{
    struct parts chain[MAX_DEPTH];
    chain[0] = innermost;
    size_t depth = 1;
    for (uint32_t outer; depth < MAX_DEPTH &&
                         (outer = find_outer(routines, &chain[depth - 1], out)) != NONE &&
                         split(routines->all.items[outer], &chain[depth]);)
        depth++;
    put_scope(&chain[depth - 1], out);
    while (depth--) {
        put_number(out, '.', 1);
        fpc_put_own_name(chain[depth].name, out);
        uint32_t stem = names_find(&routines->stems, stem_of(&chain[depth]));
        if (stem != NONE && !routines->routines_of_stems.items[stem].size)
            put_types(chain[depth].name, out);
    }
}

void fpc_demangle(const struct fpc_routines *routines, struct text mangled, struct buffer *out)
{
    struct parts parts;
    size_t start = out->count;
    /* An import's thunk is _$dll$LIBRARY$NAME. */
    const char *import = text_starts(mangled, "_") ? text_find(mangled, "_$dll$") : NULL;
    if (import && import - mangled.at <= 1) {
        struct text rest = text_between(import + strlen("_$dll$"), text_end(mangled)),
                    library = take_token(&rest);
        put_printf(out, "%.*s.%.*s", TEXT_ARGS(library),
                   TEXT_ARGS(text_after(rest, MIN(rest.size, 1))));
        return;
    }
    if (!split(mangled, &parts)) {
        put_text(out, mangled);
        return;
    }
    if (parts.is_wrapper)
        put_wrapper(routines, &parts, out);
    else
        put_nested(routines, parts, out);

    for (size_t i = start; i < out->count; i++)
        out->items[i] = (uint8_t)lower_case((char)out->items[i]);
}

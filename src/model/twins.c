/* Routines that share a name. */
#include "base/parallel.h"
#include "demangle/itanium.h"
#include "model/naming.h"

enum { ROUTINES_PER_TASK = 1 << 15 };

struct hashed_name {
    uint32_t hash, routine;
};

struct twins {
    struct model *model;
    ARRAY(struct hashed_name) hashed;
    struct buffer scratch;
    struct names group;     /* the names of some routines that have one hash */
    ARRAY(uint32_t) counts; /* for each of those names */
};

static void put_as_in_pdb(struct text name, struct buffer *out)
{
    out->count = 0;
    put_text(out, name);
    for (size_t i = 0; i < out->count; i++)
        out->items[i] = out->items[i] == '@' ? '_' : out->items[i];
}

/* Eight bytes at a time, with `@` taken as `_`. */
static uint32_t hash_of(struct text name)
{
    uint64_t hash = name.size;
    for (size_t at = 0; at < name.size; at += sizeof hash) {
        uint64_t word = name.size < sizeof word
                            ? load(name.at, name.size)
                            : load64(name.at + MIN(at, name.size - sizeof word));
        word |= (bytes_between(word, '@', '@') >> 7) * ('_' ^ '@');
        hash = (hash << 23 | hash >> 41) + word * 0x9E3779B97F4A7C15U;
    }
    return (uint32_t)((hash ^ hash >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

static bool hash_some(void *context, size_t task, m2d_report *report)
{
    (void)report;
    struct twins *twins = context;
    size_t end = MIN((task + 1) * ROUTINES_PER_TASK, twins->hashed.count);
    for (size_t i = task * ROUTINES_PER_TASK; i < end; i++)
        twins->hashed.items[i] =
            (struct hashed_name){hash_of(twins->model->routines.items[i].name), (uint32_t)i};
    return true;
}

/* An object is a pointer to its class, and a `var` parameter a reference: both go by their
 * target. */
static struct text type_name(const struct types *types, uint32_t number)
{
    const struct type *type = type_numbered(types, number);
    while (type && !type->name.size && type->target && type->kind <= TYPE_VOLATILE)
        type = type_numbered(types, type->target);
    return !type                                            ? text_of("")
           : !type->name.size && type->kind == TYPE_POINTER ? text_of("Pointer")
                                                            : type->name;
}

/* False, with some of them written, if they are not all known. */
static bool put_parameter_types(const struct model *model, const struct routine *routine,
                                struct buffer *out)
{
    for (uint32_t i = ARRAY_FIND(model->name_hints, routine->start);
         i != NONE && model->name_hints.items[i].rva == routine->start; i--) {
        struct text mangled = model->name_hints.items[i].mangled;
        /* Other characters would need decoding, and numbers serve as well. */
        if (text_is_ascii(mangled) && itanium_pascal_parameters(mangled, out))
            return true;
    }
    if (!routine->scope)
        return false;
    size_t start = out->count;
    FOR_EACH (const struct local, local, locals_of(&model->scopes, scope_of(model, routine))) {
        struct text name = type_name(&model->types, local->type);
        if (!local->is_parameter || text_is(local->name, "Self") || text_is(local->name, "this"))
            continue;
        if (!name.size)
            return false;
        put_printf(out, "%s%s", out->count > start ? "," : "", name.at);
    }
    return true;
}

/* The index of the routine's name in the group, or NONE. */
static uint32_t count_name(struct twins *twins, const struct routine *routine)
{
    put_as_in_pdb(routine->name, &twins->scratch);
    uint32_t index =
        twins->scratch.has_failed ? NONE : names_add(&twins->group, buffer_text(&twins->scratch));
    if (index == NONE || (index == twins->counts.count && !ARRAY_PUSH(twins->counts, 0)))
        return NONE;
    twins->counts.items[index]++;
    return index;
}

/* Renames those of the routines, which are in order of address, that share a name. */
static bool rename_twins(struct twins *twins, struct hashed_name *members, size_t count,
                         bool by_number)
{
    struct model *model = twins->model;
    names_free(&twins->group);
    twins->counts.count = 0;
    for (size_t i = 0; i < count; i++)
        if ((members[i].hash = count_name(twins, &model->routines.items[members[i].routine])) ==
            NONE)
            return false;
    FOR_EACH (uint32_t, uses, twins->counts)
        *uses = *uses > 1; /* now the next number, or 0 for a name that is not shared */
    for (size_t i = 0; i < count; i++) {
        struct routine *routine = &model->routines.items[members[i].routine];
        uint32_t *number = &twins->counts.items[members[i].hash];
        if (!*number || (!by_number && text_ends(routine->name, ")")))
            continue;
        twins->scratch.count = 0;
        put_text(&twins->scratch, routine->name);
        put_number(&twins->scratch, '(', 1);
        if (by_number)
            put_digits(&twins->scratch, "#", (*number)++, 10);
        else if (!put_parameter_types(model, routine, &twins->scratch))
            continue;
        put_number(&twins->scratch, ')', 1);
        if (!model_rename(model, routine, &twins->scratch))
            return false;
    }
    return true;
}

/* Most names are unique. Marking each hash in a small table shows nearly all of those, and only the
 * others need to be sorted. */
static bool drop_unique_hashes(struct twins *twins)
{
    enum { SEEN = 1, SEEN_AGAIN = 2, MARKS_IN_A_BYTE = 4 };
    uint32_t mask = UINT8_MAX;
    while (mask / 8 < twins->hashed.count && mask < UINT32_MAX)
        mask = 2 * mask + 1;
    uint8_t *marks = array_zeroed(mask / MARKS_IN_A_BYTE + 1, 1);
    if (!marks)
        return false;
    FOR_EACH (const struct hashed_name, name, twins->hashed) {
        uint8_t *byte = &marks[(name->hash & mask) / MARKS_IN_A_BYTE];
        unsigned shift = 2 * (name->hash % MARKS_IN_A_BYTE);
        *byte |= (uint8_t)((SEEN + (*byte >> shift & SEEN)) << shift);
    }
    size_t kept = 0;
    FOR_EACH (const struct hashed_name, name, twins->hashed)
        if (marks[(name->hash & mask) / MARKS_IN_A_BYTE] >> 2 * (name->hash % MARKS_IN_A_BYTE) &
            SEEN_AGAIN)
            twins->hashed.items[kept++] = *name;
    twins->hashed.count = kept;
    free(marks);
    return true;
}

/* In order of hash the routines lie all over memory. They are fetched ahead, and then their
 * names. */
static void fetch_ahead(const struct model *model, const struct hashed_name *next, size_t count)
{
    enum { AHEAD = 8, AT_ONCE = 3 };
    for (size_t i = AHEAD; i < AHEAD + AT_ONCE && i + AHEAD < count; i++) {
        __builtin_prefetch(&model->routines.items[next[i + AHEAD].routine]);
        __builtin_prefetch(model->routines.items[next[i].routine].name.at);
    }
}

bool model_tell_twins_apart(struct model *model, unsigned threads)
{
    size_t count = model->routines.count;
    struct twins twins = {.model = model,
                          .hashed = {array_new(count, sizeof(struct hashed_name)), count, count}};
    struct hashed_name *all = twins.hashed.items;
    bool knows_parameters = model->scopes.count || model->name_hints.count;
    bool succeeded = all &&
                     parallel_run((count + ROUTINES_PER_TASK - 1) / ROUTINES_PER_TASK, threads,
                                  hash_some, &twins, NULL) &&
                     drop_unique_hashes(&twins) && ARRAY_SORT(twins.hashed);
    count = twins.hashed.count;
    for (size_t first = 0, end = 0; succeeded && first < count; first = end) {
        fetch_ahead(model, all + first, count - first);
        for (end = first + 1; end < count && all[end].hash == all[first].hash;)
            end++;
        succeeded = end - first == 1 ||
                    ((!knows_parameters || rename_twins(&twins, all + first, end - first, false)) &&
                     rename_twins(&twins, all + first, end - first, true));
    }
    free(all);
    free(twins.counts.items);
    names_free(&twins.group);
    return buffer_close(&twins.scratch) && succeeded;
}

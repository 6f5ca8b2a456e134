#include "model/types.h"

#include <stddef.h>

#include "base/bytes.h"
#include "base/digest.h"
#include "base/number_map.h"

uint32_t types_add(struct types *types, struct type type)
{
    if (!type.name.at)
        type.name = text_of("");
    return ARRAY_PUSH(*types, type) ? (uint32_t)types->count : 0;
}

const struct type *type_unwrapped(const struct types *types, uint32_t number)
{
    const struct type *type = type_numbered(types, number);
    while (type &&
           (type->kind == TYPE_ALIAS || type->kind == TYPE_CONSTANT || type->kind == TYPE_VOLATILE))
        type = type_numbered(types, type->target);
    return type;
}

/* A search through one kind of edge between types, which cuts those that close a cycle. */
struct cutting {
    struct types *types;
    bool (*has_edges)(const struct type *type);
    uint8_t *heights; /* for each type: 0 until it is reached, then IN_PROGRESS, then from 1 up */
};

enum { IN_PROGRESS = UINT8_MAX };

static bool holds_by_value(const struct type *type)
{
    return type_is_record(type) || (type->kind >= TYPE_CONSTANT && type->kind <= TYPE_ARRAY);
}

static bool is_no_record(const struct type *type)
{
    return !type_is_record(type);
}

static void fill_in_size(const struct types *types, struct type *type)
{
    uint64_t size = type->target ? type_numbered(types, type->target)->size : 0;
    uint64_t count = type->kind != TYPE_ARRAY ? 1
                     : type->high < type->low ? 0
                                              : (uint64_t)type->high - (uint64_t)type->low + 1;
    if (!type->size && count <= INT32_MAX && size * count <= INT32_MAX)
        type->size = (uint32_t)(size * count);
}

/* Returns the height of what the edge leads to, after cutting it if need be. */
static unsigned follow(struct cutting *cutting, uint32_t *edge, unsigned depth)
{
    if (!*edge)
        return 0;
    struct type *type = &cutting->types->items[*edge - 1];
    uint8_t *height = &cutting->heights[*edge - 1];
    if (!*height && depth < MAX_TYPE_DEPTH) {
        unsigned below = 0;
        *height = IN_PROGRESS;
        if (cutting->has_edges(type)) {
            below = follow(cutting, &type->target, depth + 1);
            for (uint32_t i = 0; i < type->member_count; i++) {
                unsigned member =
                    follow(cutting, &cutting->types->members.items[type->first_member + i].type,
                           depth + 1);
                below = MAX(below, member);
            }
        }
        if (holds_by_value(type))
            fill_in_size(cutting->types, type);
        *height = (uint8_t)(below + 1);
    }
    if (*height && *height < MAX_TYPE_DEPTH)
        return *height;
    *edge = 0;
    return 0;
}

bool types_settle(struct types *types)
{
    bool (*const relations[])(const struct type *) = {holds_by_value, is_no_record};
    for (size_t i = 0; i < COUNT_OF(relations) && types->count; i++) {
        struct cutting cutting = {types, relations[i], array_zeroed(types->count, 1)};
        if (!cutting.heights)
            return false;
        for (uint32_t number = 1; number <= types->count; number++)
            follow(&cutting, &(uint32_t){number}, 0);
        free(cutting.heights);
    }
    FOR_EACH (struct type, type, *types)
        if (type->kind == TYPE_REFERENCE && !type->target)
            type->kind = TYPE_POINTER;
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return (hash ^ hash >> 32) + 1;
}

static uint64_t mix_text(uint64_t hash, struct text text)
{
    return mix(hash, load64(digest_bytes(text.at, text.size).bytes));
}

/* All of a type but the types that it refers to. */
static uint64_t hash_of_outline(const struct types *types, const struct type *type)
{
    uint64_t hash =
        mix(mix(0, (uint64_t)type->kind << 33 | (uint64_t)type->is_declaration << 32 | type->size),
            (uint64_t)type->low);
    hash = mix_text(mix(hash, (uint64_t)type->high), type->name);
    FOR_EACH (const struct member, member, members_of(types, type))
        hash = mix_text(mix(mix(hash, (uint64_t)member->value),
                            (uint64_t)member->is_base << 16 | (uint64_t)member->bit_count << 8 |
                                member->first_bit),
                        member->name);
    return hash;
}

/* Numbers the types by their hashes, in order of first appearance. Returns how many differ, or
 * 0. */
static uint32_t classify(const uint64_t *hashes, size_t count, struct number_map *seen,
                         uint32_t *numbers)
{
    number_map_clear(seen);
    for (size_t i = 1; i <= count; i++) {
        uint32_t *number = number_map_at(seen, hashes[i]);
        if (!number)
            return 0;
        if (*number == NONE)
            *number = (uint32_t)seen->count;
        numbers[i] = *number;
    }
    return (uint32_t)seen->count;
}

/* Types start in one class if their outlines agree. Each round parts those whose references lead to
 * different classes, until a round parts none. That also works where types refer to each other. */
static bool find_classes(const struct types *types, uint64_t *hashes, uint32_t *numbers)
{
    enum { MAX_ROUNDS = 128 };
    struct number_map seen = {0};
    for (size_t i = 1; i <= types->count; i++)
        hashes[i] = hash_of_outline(types, &types->items[i - 1]);
    uint32_t before = 0, classes = classify(hashes, types->count, &seen, numbers);
    for (unsigned round = 0; round < MAX_ROUNDS && classes > before && classes < types->count;
         round++) {
        for (size_t i = 1; i <= types->count; i++) {
            const struct type *type = &types->items[i - 1];
            hashes[i] = mix(mix(0, numbers[i]), numbers[type->target]);
            FOR_EACH (const struct member, member, members_of(types, type))
                hashes[i] = mix(hashes[i], numbers[member->type]);
        }
        before = classes;
        classes = classify(hashes, types->count, &seen, numbers);
    }
    for (uint32_t i = 1; classes != before && i <= types->count; i++)
        numbers[i] = i; /* nothing is known to be the same */
    free(seen.slots);
    return classes;
}

bool types_share(struct types *types, uint32_t **numbers)
{
    uint64_t *hashes = array_new(types->count + 1, sizeof *hashes);
    struct member *members = array_new(types->members.count, sizeof *members);
    *numbers = array_zeroed(types->count + 1, sizeof **numbers);
    bool succeeded = hashes && members && *numbers && find_classes(types, hashes, *numbers);
    free(hashes);
    if (!succeeded) {
        free(members);
        return false;
    }
    size_t kept = 0, member_count = 0;
    for (size_t i = 1; i <= types->count; i++) {
        if ((*numbers)[i] <= kept)
            continue;
        struct type type = types->items[i - 1];
        for (uint32_t k = 0; k < type.member_count; k++)
            members[member_count + k] = types->members.items[type.first_member + k];
        type.first_member = (uint32_t)member_count;
        member_count += type.member_count;
        types->items[kept++] = type;
    }
    free(types->members.items);
    types->members.items = members;
    types->members.count = types->members.capacity = member_count;
    types->count = kept;
    return true;
}

#include "base/names.h"

/* FNV-1a, which folds case a byte at a time. */
static size_t hash_name(struct text name)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ (uint8_t)lower_case(name.at[i])) * 0x100000001B3U;
    return (size_t)(hash ^ hash >> 32);
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_of(const struct names *names, struct text name)
{
    for (size_t at = hash_name(name);; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (*slot == NONE || (names->ignores_case ? text_equal_nocase(names->items[*slot], name)
                                                  : text_equal(names->items[*slot], name)))
            return slot;
    }
}

static bool grow_slots(struct names *names)
{
    size_t count = MAX(names->slot_count * 4, 64);
    uint32_t *slots = array_new(count, sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0xFF, count * sizeof *slots);
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    for (uint32_t i = 0; i < names->count; i++)
        *slot_of(names, names->items[i]) = i;
    return true;
}

uint32_t names_add(struct names *names, struct text name)
{
    if (names->count * 2 >= names->slot_count && !grow_slots(names))
        return NONE;
    uint32_t *slot = slot_of(names, name);
    if (*slot == NONE && pool_keep(&names->pool, &name) && ARRAY_PUSH(*names, name))
        *slot = (uint32_t)names->count - 1;
    return *slot;
}

uint32_t names_find(const struct names *names, struct text name)
{
    return names->count ? *slot_of(names, name) : NONE;
}

void names_lower(struct names *names, uint32_t number)
{
    for (char *at = (char *)(uintptr_t)names->items[number].at; *at; at++)
        *at = lower_case(*at);
}

void names_free(struct names *names)
{
    free(names->items);
    free(names->slots);
    pool_free(&names->pool);
    *names = (struct names){0};
}

#include "base/names.h"

#include "base/bytes.h"

/* Holding the hash spares a search, and the growing table, a look at each name. */
struct name_slot {
    uint32_t number, hash;
};

/* Eight bytes at a time, with the bit that tells letter case set in each. */
uint32_t names_hash(struct text name)
{
    uint64_t hash = name.size;
    for (size_t at = 0; at < name.size; at += 8) {
        uint64_t word =
            name.size < 8 ? load(name.at, name.size) : load64(name.at + MIN(at, name.size - 8));
        hash = (hash ^ (word | 0x2020202020202020U)) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9E3779B97F4A7C15U >> 32);
}

/* The slot that holds the name, or the empty one where it belongs. */
static struct name_slot *slot_of(const struct names *names, struct text name, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct name_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (slot->number == NONE ||
            (slot->hash == hash &&
             (names->ignores_case ? text_equal_nocase(names->items[slot->number], name)
                                  : text_equal(names->items[slot->number], name))))
            return slot;
    }
}

bool names_reserve(struct names *names, size_t name_count)
{
    size_t count = 64;
    while (count <= 2 * name_count)
        count *= 2;
    if (count <= names->slot_count)
        return true;
    struct name_slot *slots = array_new(count, sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0xFF, count * sizeof *slots);
    for (size_t i = 0; i < names->slot_count; i++) {
        if (names->slots[i].number == NONE)
            continue;
        size_t at = names->slots[i].hash;
        while (slots[at & (count - 1)].number != NONE)
            at++;
        slots[at & (count - 1)] = names->slots[i];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    return true;
}

uint32_t names_add(struct names *names, struct text name)
{
    if (names->count * 2 >= names->slot_count && !names_reserve(names, 2 * names->count))
        return NONE;
    uint32_t hash = names_hash(name);
    struct name_slot *slot = slot_of(names, name, hash);
    if (slot->number == NONE && (names->borrows || pool_keep(&names->pool, &name)) &&
        ARRAY_PUSH(*names, name))
        *slot = (struct name_slot){(uint32_t)names->count - 1, hash};
    return slot->number;
}

uint32_t names_find(const struct names *names, struct text name)
{
    return names->count ? slot_of(names, name, names_hash(name))->number : NONE;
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

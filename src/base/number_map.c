#include "base/number_map.h"

#include <string.h>

static struct number_slot *slot_of(const struct number_map *map, uint64_t key)
{
    for (size_t at = (size_t)((key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32);; at++) {
        struct number_slot *slot = &map->slots[at & (map->slot_count - 1)];
        if (slot->number == NONE || slot->key == key)
            return slot;
    }
}

void number_map_clear(struct number_map *map)
{
    if (map->slots)
        memset(map->slots, 0xFF, map->slot_count * sizeof *map->slots);
    map->count = 0;
}

static bool grow(struct number_map *map)
{
    struct number_map larger = {.slot_count = MAX(4 * map->slot_count, 64)};
    larger.slots = array_new(larger.slot_count, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    number_map_clear(&larger);
    for (size_t i = 0; i < map->slot_count; i++)
        if (map->slots[i].number != NONE)
            *slot_of(&larger, map->slots[i].key) = map->slots[i];
    larger.count = map->count;
    free(map->slots);
    *map = larger;
    return true;
}

uint32_t *number_map_at(struct number_map *map, uint64_t key)
{
    if (2 * map->count >= map->slot_count && !grow(map))
        return NULL;
    struct number_slot *slot = slot_of(map, key);
    map->count += slot->number == NONE;
    slot->key = key;
    return &slot->number;
}

uint32_t number_map_find(const struct number_map *map, uint64_t key)
{
    return map->slot_count ? slot_of(map, key)->number : NONE;
}

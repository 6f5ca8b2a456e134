/* A table from 64-bit keys to numbers. Zero is the empty table; free(slots) releases one. */
#ifndef BASE_NUMBER_MAP_H
#define BASE_NUMBER_MAP_H

#include "base/array.h"

struct number_slot {
    uint64_t key;
    uint32_t number; /* NONE in a slot that is free */
};

struct number_map {
    struct number_slot *slots;
    size_t count, slot_count;
};

/* The key's number, to be read or set. A new key has the number NONE, which the caller must
 * replace. The pointer lasts until the next call. NULL when memory runs out. */
uint32_t *number_map_at(struct number_map *map, uint64_t key);

/* The key's number, or NONE. */
uint32_t number_map_find(const struct number_map *map, uint64_t key);

/* Forgets all keys, and keeps the memory. */
void number_map_clear(struct number_map *map);

#endif

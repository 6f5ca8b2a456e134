/* Flat, growable arrays. Zero is the empty array; free(items) releases one.
 *
 * All memory comes from here, and running out of it is noted as a mishap: see base/report.h. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof *(fixed))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The index of nothing. Arrays hold fewer items than this, so every index fits 32 bits. */
#define NONE UINT32_MAX

/* Both are false when memory runs out, and leave the array as it was. */
#define ARRAY_RESERVE(array, extra)                                                                \
    ((array).capacity - (array).count >= (size_t)(extra) ||                                        \
     array_grow((void *)&(array).items, &(array).capacity, (uint64_t)(array).count + (extra),      \
                sizeof *(array).items))
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, 1) && ((array).items[(array).count] = (__VA_ARGS__), ++(array).count))

/* Adds all items of another array of the same type. */
#define ARRAY_APPEND(array, other)                                                                 \
    (!(other).count ||                                                                             \
     (ARRAY_RESERVE(array, (other).count) && (memcpy((array).items + (array).count, (other).items, \
                                                     (other).count * sizeof *(array).items),       \
                                              (array).count += (other).count)))

#define FOR_EACH(type, item, array)                                                                \
    for (type *item = (array).items, *item##_limit = item ? item + (array).count : NULL;           \
         item != item##_limit; item++)

bool array_grow(void *items_pointer, size_t *capacity, uint64_t needed, size_t item_size);

/* A large array gives back the room that it does not use. It may move. */
void array_trim(void *items_pointer, size_t *capacity, size_t count, size_t item_size);
#define ARRAY_TRIM(array)                                                                          \
    array_trim((void *)&(array).items, &(array).capacity, (array).count, sizeof *(array).items)

/* Room for count items, which may be none: uninitialised, or zeros. Release it with free. */
void *array_new(size_t count, size_t item_size);
void *array_zeroed(size_t count, size_t item_size);

/* Zeros too, for a table that is read before it is written. The system would first lend it a shared
 * page of zeros, and then stop every thread to replace that. */
void *array_cleared(size_t count, size_t item_size);

/* A stable sort in linear time, for items that start with a uint32_t key. */
bool sort_by_key(void *items, size_t count, size_t item_size);
#define ARRAY_SORT(array) sort_by_key((array).items, (array).count, sizeof *(array).items)

/* In such items, once sorted: the index of the last whose key is at most `key`, or NONE. */
static inline uint32_t find_by_key(const void *items, size_t count, size_t item_size, uint32_t key)
{
    const uint8_t *bytes = items;
    size_t low = 0;
    if (!count || load32(bytes) > key)
        return NONE;
    /* Which half it is cannot be predicted, so this is written to compile without a branch. */
    for (size_t half; (half = count / 2); count -= half)
        low += load32(bytes + (low + half) * item_size) <= key ? half : 0;
    return (uint32_t)low;
}
#define ARRAY_FIND(array, key) find_by_key((array).items, (array).count, sizeof *(array).items, key)

#endif

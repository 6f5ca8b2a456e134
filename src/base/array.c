#include "base/array.h"

#include "base/bytes.h"
#include "base/heap.h"
#include "base/report.h"

static void *noting_failure(void *memory)
{
    if (!memory)
        mishaps()->is_out_of_memory = true;
    return memory;
}

static void *resize(void *items, size_t old_count, uint64_t count, size_t item_size)
{
    if (count >= NONE || count > SIZE_MAX / item_size)
        return noting_failure(NULL);
    return noting_failure(
        heap_resize(items, old_count * item_size, MAX((size_t)count * item_size, 1)));
}

void *array_zeroed(size_t count, size_t item_size)
{
    return noting_failure(heap_zeroed(MAX(count, 1), item_size));
}

bool array_grow(void *items_pointer, size_t *capacity, uint64_t needed, size_t item_size)
{
    uint64_t wanted = MAX(needed, MAX((uint64_t)*capacity * 2, 16));
    if (*capacity && wanted < SIZE_MAX / item_size)
        wanted = heap_ample_size((size_t)wanted * item_size) / item_size;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = resize(items, *capacity, wanted, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (size_t)wanted;
    return true;
}

void array_trim(void *items_pointer, size_t *capacity, size_t count, size_t item_size)
{
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    if (count * item_size < LARGE_PAGE || !(items = realloc(items, count * item_size)))
        return;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = count;
}

void *array_new(size_t count, size_t item_size)
{
    return resize(NULL, 0, count, item_size);
}

void *array_cleared(size_t count, size_t item_size)
{
    void *items = array_new(count, item_size);
    if (items)
        memset(items, 0, count * item_size);
    return items;
}

static bool is_sorted(const uint8_t *items, size_t count, size_t item_size)
{
    for (size_t i = 1; i < count; i++)
        if (load32(items + (i - 1) * item_size) > load32(items + i * item_size))
            return false;
    return true;
}

/* One pass of a radix sort. False, with nothing moved, if all keys agree in this byte. */
static inline __attribute__((always_inline)) bool
distribute(const uint8_t *from, uint8_t *to, size_t count, size_t item_size, size_t byte)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[from[i * item_size + byte] + 1]++;
    if (starts[from[byte] + 1] == count)
        return false;
    for (size_t digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++, from += item_size)
        memcpy(to + starts[from[byte]]++ * item_size, from, item_size);
    return true;
}

bool sort_by_key(void *items, size_t count, size_t item_size)
{
    if (is_sorted(items, count, item_size))
        return true;
    uint8_t *spare = array_new(count, item_size);
    if (!spare)
        return false;
    uint8_t *current = items;
    for (size_t byte = 0; byte < sizeof(uint32_t); byte++) {
        uint8_t *other = current == spare ? items : spare;
        /* With its size known, an item is moved without a call. */
        if (item_size == 8    ? distribute(current, other, count, 8, byte)
            : item_size == 12 ? distribute(current, other, count, 12, byte)
                              : distribute(current, other, count, item_size, byte))
            current = other;
    }
    if (current == spare)
        memcpy(items, spare, count * item_size);
    free(spare);
    return true;
}

#define _DEFAULT_SOURCE /* for madvise */
#include "base/array.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "base/bytes.h"
#include "base/report.h"

/* One fault for a large page costs far less than 512 faults for small ones. Advising every page of
 * the block keeps its mapping in one piece, so that realloc need not copy. */
static void prefer_large_pages(void *memory, size_t size)
{
#ifdef __linux__
    enum { LARGE_PAGE = 2 << 20 };
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    if (size >= (size_t)2 * LARGE_PAGE)
        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)size;
#endif
}

static void *noting_failure(void *memory)
{
    if (!memory)
        mishaps()->is_out_of_memory = true;
    return memory;
}

static void *resize(void *items, uint64_t count, size_t item_size)
{
    if (count >= NONE || count > SIZE_MAX / item_size)
        return noting_failure(NULL);
    size_t size = MAX((size_t)count * item_size, 1);
    void *resized = realloc(items, size);
    if (resized)
        prefer_large_pages(resized, size);
    return noting_failure(resized);
}

void *array_zeroed(size_t count, size_t item_size)
{
    void *items = calloc(MAX(count, 1), item_size);
    if (items)
        prefer_large_pages(items, count * item_size);
    return noting_failure(items);
}

bool array_grow(void *items_pointer, size_t *capacity, uint64_t needed, size_t item_size)
{
    uint64_t wanted = MAX(needed, MAX((uint64_t)*capacity * 2, 16));
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = resize(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (size_t)wanted;
    return true;
}

void *array_new(size_t count, size_t item_size)
{
    return resize(NULL, count, item_size);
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

#define _DEFAULT_SOURCE /* for madvise */
#include "base/heap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* A smaller block is often used only in part. */
enum { SMALLEST_WITH_LARGE_PAGES = 2 * LARGE_PAGE };

/* Left to itself, glibc keeps ever larger freed blocks, which then add to the peak. */
void heap_tune(void)
{
    enum { LARGEST_KEPT_BLOCK = 3 << 20, KEPT_IN_ALL = 16 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
    mallopt(M_TRIM_THRESHOLD, KEPT_IN_ALL);
}

/* Advising every page of the block keeps its mapping in one piece, so that realloc need not
 * copy. */
static void *with_large_pages(void *memory, size_t size)
{
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    if (memory && size >= SMALLEST_WITH_LARGE_PAGES)
        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
    return memory;
}

void *heap_resize(void *old, size_t old_size, size_t size)
{
    if (size < SMALLEST_WITH_LARGE_PAGES || old_size >= SMALLEST_WITH_LARGE_PAGES)
        return with_large_pages(realloc(old, size), size);
    /* realloc would touch the new pages before the advice. */
    void *memory = with_large_pages(malloc(size), size);
    if (memory && old) {
        memcpy(memory, old, old_size);
        free(old);
    }
    return memory;
}

void *heap_zeroed(size_t count, size_t item_size)
{
    return with_large_pages(calloc(count, item_size), count * item_size);
}

/* Addresses cost nothing until they are used, and a block that need not move keeps its large
 * pages. */
size_t heap_ample_size(size_t size)
{
    enum { AMPLE_SIZE = 32 << 20 };
    return size > LARGE_PAGE && size < AMPLE_SIZE ? AMPLE_SIZE : size;
}

void heap_release(void)
{
    malloc_trim(0);
}
#else
void heap_tune(void)
{
}

void *heap_resize(void *old, size_t old_size, size_t size)
{
    (void)old_size;
    return realloc(old, size);
}

void *heap_zeroed(size_t count, size_t item_size)
{
    return calloc(count, item_size);
}

size_t heap_ample_size(size_t size)
{
    return size;
}

void heap_release(void)
{
}
#endif

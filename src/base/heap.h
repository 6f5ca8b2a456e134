/* What makes the C library's heap fast and small for large arrays. Only glibc's is tuned. To
 * allocate, use base/array.h. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stddef.h>

/* One fault for a large page costs far less than 512 faults for small ones. */
enum { LARGE_PAGE = 2 << 20 };

/* For a program's start, since it holds for the whole process. */
void heap_tune(void);

/* As realloc and calloc. */
void *heap_resize(void *old, size_t old_size, size_t size);
void *heap_zeroed(size_t count, size_t item_size);

/* The least that is worth giving to a block that grows to this size. */
size_t heap_ample_size(size_t size);

/* After many small blocks have been freed, so that they do not add to a later peak. */
void heap_release(void);

#endif

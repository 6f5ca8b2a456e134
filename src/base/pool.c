#include "base/pool.h"

#include "base/array.h"

/* Blocks grow with the pool: a small input touches few pages, and a large one gets large pages. */
enum { SMALLEST_BLOCK = 16 << 10, LARGEST_BLOCK = 32 << 20 };

struct pool_block {
    struct pool_block *previous;
    char characters[];
};

char *pool_take(struct pool *pool, size_t size)
{
    if (size >= pool->room) {
        size_t room = MAX(size + 1, MIN(SMALLEST_BLOCK + 3 * pool->total, (size_t)LARGEST_BLOCK));
        struct pool_block *block = array_new(sizeof *block + room, 1);
        if (!block)
            return NULL;
        block->previous = pool->blocks;
        *pool = (struct pool){block, block->characters, room, pool->total + room};
    }
    char *string = pool->next;
    string[size] = '\0';
    pool->next += size + 1;
    pool->room -= size + 1;
    return string;
}

bool pool_keep(struct pool *pool, struct text *text)
{
    char *copy = pool_take(pool, text->size);
    if (!copy)
        return false;
    if (text->size)
        memcpy(copy, text->at, text->size);
    text->at = copy;
    return true;
}

void pool_adopt(struct pool *pool, struct pool *other)
{
    struct pool_block **last = &pool->blocks;
    while (*last)
        last = &(*last)->previous;
    *last = other->blocks;
    *other = (struct pool){0};
}

void pool_free(struct pool *pool)
{
    for (struct pool_block *block = pool->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *pool = (struct pool){0};
}

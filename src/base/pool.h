/* Strings that never move and are freed together. Zero is the empty pool. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/text.h"

struct pool {
    struct pool_block *blocks;
    char *next;
    size_t room, total;
};

/* Room for `size` characters, with a NUL after them. NULL when memory runs out. */
char *pool_take(struct pool *pool, size_t size);

/* Points `text` at a copy of itself that ends in a NUL. */
bool pool_keep(struct pool *pool, struct text *text);

/* Moves every string of `other` into `pool`. */
void pool_adopt(struct pool *pool, struct pool *other);
void pool_free(struct pool *pool);

#endif

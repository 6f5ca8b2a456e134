/* 128-bit content hashes (XXH3). They tell builds and edits apart; they do not resist forgery. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { DIGEST_SIZE = 16, MD5_SIZE = 16 };

struct digest {
    uint8_t bytes[DIGEST_SIZE];
};

static inline bool digest_equal(struct digest a, struct digest b)
{
    return memcmp(a.bytes, b.bytes, DIGEST_SIZE) == 0;
}

struct digest digest_bytes(const void *bytes, size_t size);

/* Folds more bytes into a digest. The result depends on how they were divided. */
void digest_extend(struct digest *digest, const void *bytes, size_t size);

#endif

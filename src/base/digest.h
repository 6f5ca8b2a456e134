/* 128-bit content hashes (XXH3). They tell builds and edits apart; they do not resist forgery. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include "base/view.h"

enum { DIGEST_SIZE = 16 };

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

/* The digest of the digests of each 128 KiB of a view, which undo records store: it cannot change.
 * If `word_sum` is given, it gets the sum of the view's 16-bit words, modulo 0xFFFF. */
bool digest_view(const struct view *view, unsigned threads, struct digest *digest,
                 uint32_t *word_sum, m2d_report *report);

#endif

#include "base/digest.h"

/* Where the library has a variant that chooses the widest instructions, that one is twice as
 * fast. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

#include "base/bytes.h"

struct digest digest_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    struct digest digest;
    store(store(digest.bytes, hash.low64, 8), hash.high64, 8);
    return digest;
}

void digest_extend(struct digest *digest, const void *bytes, size_t size)
{
    struct digest pair[2] = {*digest, digest_bytes(bytes, size)};
    *digest = digest_bytes(pair, sizeof pair);
}

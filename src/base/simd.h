/* Compares sixteen bytes at once. This is the only code that depends on the processor. */
#ifndef BASE_SIMD_H
#define BASE_SIMD_H

#include <stddef.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SIMD_WIDTH = 16 };

/* Bit i is set where at[i] is `byte`. */
static inline unsigned simd_match(const char *at, char byte)
{
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const void *)at);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
#else
    unsigned mask = 0;
    for (unsigned i = 0; i < SIMD_WIDTH; i++)
        mask |= (unsigned)(at[i] == byte) << i;
    return mask;
#endif
}

/* The same for the bytes from `low` to `high`, which are ASCII. */
static inline unsigned simd_between(const char *at, char low, char high)
{
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const void *)at);
    return (unsigned)_mm_movemask_epi8(
        _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)(low - 1))),
                      _mm_cmplt_epi8(bytes, _mm_set1_epi8((char)(high + 1)))));
#else
    unsigned mask = 0;
    for (unsigned i = 0; i < SIMD_WIDTH; i++)
        mask |= (unsigned)(at[i] >= low && at[i] <= high) << i;
    return mask;
#endif
}

#endif

/* Little-endian numbers at any alignment. Each store returns the position after what it wrote. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

enum { LEB128_MAX_SIZE = 10 };

/* Reads a number of one to eight bytes. */
static inline uint64_t load(const void *at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static inline uint16_t load16(const void *at)
{
    return (uint16_t)load(at, 2);
}

static inline uint32_t load32(const void *at)
{
    return (uint32_t)load(at, 4);
}

static inline uint64_t load64(const void *at)
{
    return load(at, 8);
}

static inline uint8_t *store_bytes(uint8_t *at, const void *bytes, size_t size)
{
    if (size)
        memcpy(at, bytes, size);
    return at + size;
}

/* Writes the low bytes of a number. */
static inline uint8_t *store(uint8_t *at, uint64_t value, size_t size)
{
    return store_bytes(at, &value, size);
}

static inline uint8_t *store_uleb(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *store_sleb(uint8_t *at, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)(value & 0x7F);
    return at;
}

/* The top bit of each byte that lies from `low` to `high`. */
static inline uint64_t bytes_between(uint64_t word, unsigned low, unsigned high)
{
    uint64_t seven_bits = word & EACH_BYTE(0x7F);
    return (seven_bits + EACH_BYTE(0x80 - low)) & ~(seven_bits + EACH_BYTE(0x7F - high)) & ~word &
           EACH_BYTE(0x80);
}

static inline uint64_t align_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* Whether `size` bytes from `offset` end within `limit`, with no overflow. */
static inline bool fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

#endif

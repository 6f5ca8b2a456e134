/* Numbers in the rows of a map, eight characters at a time.
 *
 * These read up to 16 bytes past the number, and rely on a character that is no digit to end it. A
 * row from the line reader has both. Each advances `at` over what it took. */
#ifndef READ_SCAN_H
#define READ_SCAN_H

#include "base/bytes.h"

static inline unsigned leading_zero_bytes(uint64_t word)
{
    return word ? (unsigned)__builtin_ctzll(word) / 8 : 8;
}

/* The top bit of each byte that is one. */
static inline uint64_t hex_digits(uint64_t word)
{
    return bytes_between(word, '0', '9') | bytes_between(word | EACH_BYTE(0x20), 'a', 'f');
}

static inline unsigned count_hex_digits(uint64_t word)
{
    return leading_zero_bytes(hex_digits(word) ^ EACH_BYTE(0x80));
}

/* The value of the first one to eight digits: neighbours merge, then pairs, then fours. */
static inline uint32_t digits_value(uint64_t word, unsigned count, uint64_t radix)
{
    word <<= 8 * (8 - count);
    word = (word & EACH_BYTE(0x0F)) + (radix > 10 ? 9 * (word >> 6 & EACH_BYTE(1)) : 0);
    word = (word * radix + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * radix * radix + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(word * radix * radix * radix * radix + (word >> 32));
}

static inline void scan_blanks(const char **at)
{
    for (;;) {
        *at += leading_zero_bytes(load64(*at) ^ EACH_BYTE(' '));
        if (__builtin_expect(**at != ' ' && **at != '\t', 1))
            return;
        ++*at;
    }
}

/* One to eight decimal digits. */
static inline bool scan_decimal(const char **at, uint32_t *value)
{
    uint64_t word = load64(*at);
    unsigned count = leading_zero_bytes(bytes_between(word, '0', '9') ^ EACH_BYTE(0x80));
    if (!count)
        return false;
    *value = digits_value(word, count, 10);
    *at += count;
    return true;
}

/* Exactly that many hexadecimal digits, one to eight. */
static inline bool scan_fixed_hex(const char **at, unsigned count, uint32_t *value)
{
    uint64_t word = load64(*at);
    if (count_hex_digits(word) < count)
        return false;
    *value = digits_value(word, count, 16);
    *at += count;
    return true;
}

/* One to sixteen hexadecimal digits. Returns how many. */
static inline unsigned scan_hex(const char **at, uint64_t *value)
{
    uint64_t first = load64(*at), second = load64(*at + 8);
    unsigned count = count_hex_digits(first), more = count == 8 ? count_hex_digits(second) : 0;
    *value = count ? digits_value(first, count, 16) : 0;
    if (more)
        *value = *value << 4 * more | digits_value(second, more, 16);
    *at += count + more;
    return count + more;
}

static inline bool scan_char(const char **at, char wanted)
{
    return **at == wanted && (++*at, true);
}

/* An address as Borland's and Microsoft's maps write it: 0001:00001234. */
struct map_address {
    uint32_t label;
    uint64_t offset;
};

/* The offset has eight digits or sixteen. A six-digit line number may follow it with no blank. */
static inline bool scan_address(const char **at, struct map_address *address)
{
    uint32_t low;
    if (!scan_fixed_hex(at, 4, &address->label) || !scan_char(at, ':') ||
        !scan_fixed_hex(at, 8, &low))
        return false;
    address->offset = low;
    if (__builtin_expect(**at > ' ', 0) && scan_fixed_hex(at, 8, &low))
        address->offset = address->offset << 32 | low;
    return true;
}

#endif

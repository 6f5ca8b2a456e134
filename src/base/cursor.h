/* Reads through bytes in memory. Running short is remembered and yields zeros from then on, so a
 * parser reads straight through and checks once. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/text.h"

struct cursor {
    const uint8_t *at;
    size_t size;
    bool is_short;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes ? bytes : (const void *)"", size, false};
}

static inline struct cursor cursor_of(const struct buffer *buffer)
{
    return cursor_over(buffer->items, buffer->count);
}

/* Removes the next `size` bytes, and returns a cursor over them. */
static inline struct cursor take_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->size) {
        *cursor = (struct cursor){cursor->at, 0, true};
        return *cursor;
    }
    struct cursor taken = {cursor->at, (size_t)size, cursor->is_short};
    cursor->at += size;
    cursor->size -= (size_t)size;
    return taken;
}

static inline void skip(struct cursor *cursor, uint64_t size)
{
    take_bytes(cursor, size);
}

/* A cursor that starts `offset` bytes further on. */
static inline struct cursor cursor_at(struct cursor cursor, uint64_t offset)
{
    skip(&cursor, offset);
    return cursor;
}

static inline struct cursor cursor_slice(struct cursor cursor, uint64_t offset, uint64_t size)
{
    skip(&cursor, offset);
    return take_bytes(&cursor, size);
}

/* A number of one to eight bytes. */
static inline uint64_t take(struct cursor *cursor, size_t size)
{
    struct cursor field = take_bytes(cursor, size);
    return field.size ? load(field.at, size) : 0;
}

static inline uint8_t take8(struct cursor *cursor)
{
    return (uint8_t)take(cursor, 1);
}

static inline uint16_t take16(struct cursor *cursor)
{
    return (uint16_t)take(cursor, 2);
}

static inline uint32_t take32(struct cursor *cursor)
{
    return (uint32_t)take(cursor, 4);
}

/* Sets *bits to the number of bits that the value was given in. */
static inline uint64_t take_leb(struct cursor *cursor, unsigned *bits)
{
    if (cursor->size && *cursor->at < 0x80) {
        *bits = 7;
        return take8(cursor);
    }
    uint64_t value = 0, byte = 0x80;
    for (*bits = 0; byte & 0x80 && *bits < 64; *bits += 7) {
        byte = take8(cursor);
        value |= (byte & 0x7F) << *bits;
    }
    return value;
}

static inline uint64_t take_uleb(struct cursor *cursor)
{
    unsigned bits;
    return take_leb(cursor, &bits);
}

static inline int64_t sign_extended(uint64_t value, size_t bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline int64_t take_sleb(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = take_leb(cursor, &bits);
    return sign_extended(value, bits);
}

static inline struct text cursor_text(struct cursor cursor)
{
    return (struct text){(const char *)cursor.at, cursor.size};
}

/* Text up to a NUL, or up to the end where there is none. */
static inline struct text take_string(struct cursor *cursor)
{
    const uint8_t *end = memchr(cursor->at, 0, cursor->size);
    struct text text =
        cursor_text(take_bytes(cursor, end ? (size_t)(end - cursor->at) : cursor->size));
    skip(cursor, end != NULL);
    return text;
}

#endif

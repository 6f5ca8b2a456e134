/* Bytes being written. A failure is remembered and later writes do nothing, so a writer runs
 * straight through and its caller checks once. Zero is an empty buffer in memory. With a sink,
 * buffer_drain passes the bytes on, and the same few pages serve a file of any size. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/array.h"
#include "base/bytes.h"
#include "base/text.h"

struct buffer {
    uint8_t *items;
    size_t count, capacity;
    uint64_t offset; /* of items[0] in the sink */
    bool (*sink)(void *context, uint64_t offset, const void *bytes, size_t size);
    void *context;
    bool has_failed;
};

/* Where up to `size` bytes may be stored, or NULL. buffer_advance then says where they ended. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (ARRAY_RESERVE(*buffer, size + 1))
        return buffer->items + buffer->count;
    buffer->has_failed = true;
    return NULL;
}

static inline void buffer_advance(struct buffer *buffer, const uint8_t *end)
{
    buffer->count = (size_t)(end - buffer->items);
}

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *at = buffer_room(buffer, size);
    if (at)
        buffer_advance(buffer, store_bytes(at, bytes, size));
}

/* The low `size` bytes of a number. */
static inline void put_number(struct buffer *buffer, uint64_t value, size_t size)
{
    /* All eight bytes take one instruction, where a size that varies would take a call. */
    uint8_t *at = buffer_room(buffer, sizeof value);
    if (at) {
        store(at, value, sizeof value);
        buffer->count += size;
    }
}

static inline void put_text(struct buffer *buffer, struct text text)
{
    put_bytes(buffer, text.at, text.size);
}

/* The text and a NUL. */
static inline void put_string(struct buffer *buffer, struct text text)
{
    put_text(buffer, text);
    put_number(buffer, 0, 1);
}

static inline uint64_t buffer_position(const struct buffer *buffer)
{
    return buffer->offset + buffer->count;
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->items ? (const char *)buffer->items : "", buffer->count};
}

void put_uleb(struct buffer *buffer, uint64_t value);
void put_sleb(struct buffer *buffer, int64_t value);
void put_zeros(struct buffer *buffer, size_t count);
/* Repeats bytes that the buffer holds. */
void put_again(struct buffer *buffer, size_t at, size_t size);
/* Zeros up to the next position that is a multiple of `unit`. */
void put_padding(struct buffer *buffer, size_t unit);
void put_printf(struct buffer *buffer, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* The prefix, and a number in small letters. printf would take most of the time of a look-up. */
void put_digits(struct buffer *out, const char *prefix, uint32_t value, uint32_t radix);

static inline void buffer_patch(struct buffer *buffer, size_t field, uint64_t value, size_t size)
{
    if (!buffer->has_failed)
        store(buffer->items + field, value, size);
}

/* Reserves a length field of `size` bytes. end_length fills it with the number of bytes that
 * follow it; the buffer must not be drained in between. */
static inline size_t begin_length(struct buffer *buffer, size_t size)
{
    size_t field = buffer->count;
    put_number(buffer, 0, size);
    return field;
}

static inline void end_length(struct buffer *buffer, size_t field, size_t size)
{
    buffer_patch(buffer, field, buffer->count - field - size, size);
}

/* Passes everything to the sink, if there is one. False if any write has failed. */
bool buffer_flush(struct buffer *buffer);
void buffer_flush_chunks(struct buffer *buffer);

enum { BUFFER_CHUNK = 256 << 10 };

/* Passes bytes to the sink, if enough have gathered. Call it between records. */
static inline void buffer_drain(struct buffer *buffer)
{
    if (buffer->count >= BUFFER_CHUNK && buffer->sink)
        buffer_flush_chunks(buffer);
}

/* Flushes and frees. False if any write has failed. */
bool buffer_close(struct buffer *buffer);

#endif

#include "base/buffer.h"

#include <stdio.h>

void put_uleb(struct buffer *buffer, uint64_t value)
{
    uint8_t *at = buffer_room(buffer, LEB128_MAX_SIZE);
    if (at)
        buffer_advance(buffer, store_uleb(at, value));
}

void put_sleb(struct buffer *buffer, int64_t value)
{
    uint8_t *at = buffer_room(buffer, LEB128_MAX_SIZE);
    if (at)
        buffer_advance(buffer, store_sleb(at, value));
}

void put_zeros(struct buffer *buffer, size_t count)
{
    uint8_t *at = buffer_room(buffer, count);
    if (at) {
        memset(at, 0, count);
        buffer->count += count;
    }
}

void put_again(struct buffer *buffer, size_t at, size_t size)
{
    uint8_t *room = buffer_room(buffer, size);
    if (room)
        buffer_advance(buffer, store_bytes(room, buffer->items + at, size));
}

void put_padding(struct buffer *buffer, size_t unit)
{
    uint64_t position = buffer_position(buffer);
    put_zeros(buffer, (size_t)(align_up(position, unit) - position));
}

void put_printf(struct buffer *buffer, const char *pattern, ...)
{
    for (size_t room = 128;;) {
        char *at = (char *)buffer_room(buffer, room);
        if (!at)
            return;
        va_list arguments;
        va_start(arguments, pattern);
        int size = vsnprintf(at, room, pattern, arguments);
        va_end(arguments);
        if (size < 0 || (size_t)size < room) {
            buffer->count += (size_t)MAX(size, 0);
            return;
        }
        room = (size_t)size + 1;
    }
}

static void pass_on(struct buffer *buffer, size_t size)
{
    if (!buffer->has_failed && !buffer->sink(buffer->context, buffer->offset, buffer->items, size))
        buffer->has_failed = true;
    buffer->offset += size;
    buffer->count -= size;
    memmove(buffer->items, buffer->items + size, buffer->count);
}

/* Writes that end on a multiple of the chunk let the system cache a file in large pieces. */
void buffer_flush_chunks(struct buffer *buffer)
{
    pass_on(buffer, buffer->count - (size_t)(buffer_position(buffer) % BUFFER_CHUNK));
}

bool buffer_flush(struct buffer *buffer)
{
    if (buffer->sink && buffer->count)
        pass_on(buffer, buffer->count);
    return !buffer->has_failed;
}

bool buffer_close(struct buffer *buffer)
{
    bool is_whole = buffer_flush(buffer);
    free(buffer->items);
    buffer->items = NULL;
    buffer->count = buffer->capacity = 0;
    return is_whole;
}

void put_digits(struct buffer *out, const char *prefix, uint32_t value, uint32_t radix)
{
    char digits[10];
    size_t start = sizeof digits;
    do
        digits[--start] = "0123456789abcdef"[value % radix];
    while (value /= radix);
    put_text(out, text_of(prefix));
    put_bytes(out, digits + start, sizeof digits - start);
}

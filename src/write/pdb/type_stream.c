#include "write/pdb/type_stream.h"

#include <zlib.h>

#include "write/pdb/streams.h"

enum { TYPES_VERSION = 20040203, HASH_BUCKETS = 0x3FFFF, BYTES_BETWEEN_OFFSETS = 8 << 10 };
enum { LF_LONG = 0x8003, LF_ULONG = 0x8004, LF_QUADWORD = 0x8009, LF_PAD0 = 0xF0 };

struct buffer *type_begin(struct type_stream *stream, uint16_t kind)
{
    stream->record.count = 0;
    begin_length(&stream->record, 2);
    put_number(&stream->record, kind, 2);
    return &stream->record;
}

void put_type_padding(struct buffer *out)
{
    for (size_t left = (0 - out->count) % 4; left; left--)
        put_number(out, LF_PAD0 + left, 1);
}

void put_numeric(struct buffer *out, int64_t value)
{
    if (value >= 0 && value <= INT16_MAX) {
        put_number(out, (uint64_t)value, 2);
        return;
    }
    bool has_32_bits = value >= INT32_MIN && value <= UINT32_MAX;
    put_number(out, !has_32_bits ? LF_QUADWORD : value < 0 ? LF_LONG : LF_ULONG, 2);
    put_number(out, (uint64_t)value, has_32_bits ? 4 : 8);
}

uint32_t type_end(struct type_stream *stream, struct text defined_name)
{
    struct buffer *record = &stream->record;
    put_type_padding(record);
    end_length(record, 0, 2);
    uint32_t number = record->has_failed ? NONE : names_add(&stream->records, buffer_text(record));
    record->has_failed |= number == NONE;
    if (number == stream->hashes.count) {
        /* The format's CRC is zlib's, without the inversions at both ends. */
        uint32_t hash = defined_name.size
                            ? pdb_hash(defined_name)
                            : ~(uint32_t)crc32(UINT32_MAX, record->items, (uInt)record->count);
        record->has_failed |= !ARRAY_PUSH(stream->hashes, hash % HASH_BUCKETS);
    }
    return FIRST_TYPE_RECORD + number;
}

/* Readers want both streams even when there are no types. */
void type_stream_write(const struct type_stream *stream, size_t number, size_t hashes_number,
                       struct msf_writer *writer)
{
    struct buffer *out = &writer->buffer;
    uint32_t count = (uint32_t)stream->hashes.count, size = 0;
    out->has_failed |= stream->record.has_failed;
    put_bytes(out, stream->hashes.items, count * sizeof(uint32_t));
    for (uint32_t i = 0, next_noted = 0; i < count;
         size += (uint32_t)stream->records.items[i++].size) {
        if (size >= next_noted) {
            put_bytes(out, (const uint32_t[]){FIRST_TYPE_RECORD + i, size}, 8);
            next_noted = size + BYTES_BETWEEN_OFFSETS;
        }
    }
    uint32_t hashes_size = 4 * count, end = msf_stream_offset(writer);
    msf_end_stream(writer, hashes_number);

    const uint32_t counts[] = {TYPES_VERSION, TYPES_HEADER_SIZE, FIRST_TYPE_RECORD,
                               FIRST_TYPE_RECORD + count, size};
    /* The size of a hash, and where the hashes, the offsets and no adjustments lie in their
     * stream. */
    const uint32_t hashing[] = {4,           HASH_BUCKETS,      0,   hashes_size,
                                hashes_size, end - hashes_size, end, 0};
    put_bytes(out, counts, sizeof counts);
    put_number(out, count ? hashes_number : NO_STREAM, 2);
    put_number(out, NO_STREAM, 2);
    put_bytes(out, hashing, sizeof hashing);
    for (uint32_t i = 0; i < count; i++) {
        put_text(out, stream->records.items[i]);
        buffer_drain(out);
    }
    msf_end_stream(writer, number);
}

void type_stream_free(struct type_stream *stream)
{
    names_free(&stream->records);
    free(stream->hashes.items);
    buffer_close(&stream->record);
}

/* The stream of types, or that of ids, which has the same form. Each distinct record is kept
 * once. */
#ifndef WRITE_PDB_TYPE_STREAM_H
#define WRITE_PDB_TYPE_STREAM_H

#include "base/buffer.h"
#include "base/names.h"
#include "write/pdb/msf.h"

/* Zero is an empty one. */
struct type_stream {
    struct names records;
    ARRAY(uint32_t) hashes;
    struct buffer record; /* the one in hand. Its failure is the stream's */
};

/* Records have at most 64 KB, and Microsoft's tools want a margin. */
enum { LONGEST_TYPE_RECORD = 0xFF00, LONGEST_TYPE_NAME = 4000 };

/* Starts a record, and returns where its fields go. */
struct buffer *type_begin(struct type_stream *stream, uint16_t kind);

/* Returns the record's index. Give the name of a definition, by which declarations find it, and
 * else an empty one. */
uint32_t type_end(struct type_stream *stream, struct text defined_name);

/* A size, an offset or a value, in as few bytes as hold it. */
void put_numeric(struct buffer *out, int64_t value);

/* Within a list of fields, up to the next one. */
void put_type_padding(struct buffer *out);

void type_stream_write(const struct type_stream *stream, size_t number, size_t hashes_number,
                       struct msf_writer *writer);
void type_stream_free(struct type_stream *stream);

#endif

/* The container of a PDB: streams in numbered blocks.
 *
 * Writers see one flat space in which each stream starts on a block. The file has the same blocks
 * in the same order, with the two free page maps of each interval let in between. */
#ifndef WRITE_PDB_MSF_H
#define WRITE_PDB_MSF_H

#include "io/staged.h"

struct msf_extent {
    uint64_t start, size;
};

struct msf {
    struct staged *staged;
    uint32_t block_size;
    struct msf_extent *streams; /* by number; zero is an empty stream */
    size_t stream_count;
};

struct msf_writer {
    struct buffer buffer;
    struct msf *msf;
    m2d_report *report;
    uint64_t stream_start;
};

/* Writes from a place in the flat space, where the first stream may start at block_size. Several
 * writers may work at once on places that lie apart. Ends with buffer_close on the result. */
struct buffer *msf_open(struct msf_writer *writer, struct msf *msf, uint64_t place,
                        m2d_report *report);

/* Where the next byte lies in the stream that is being written. */
static inline uint32_t msf_stream_offset(const struct msf_writer *writer)
{
    return (uint32_t)(buffer_position(&writer->buffer) - writer->stream_start);
}

/* Makes what was written since the last call the stream of that number. */
void msf_end_stream(struct msf_writer *writer, size_t stream);

/* Writes the directory after the last stream, then the free page maps and the header. Closes the
 * writer. */
bool msf_finish(struct msf_writer *writer);

#endif

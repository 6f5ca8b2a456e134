#include "write/pdb/msf.h"

#include "formats/pdb.h"

/* An interval has as many blocks as a block has bytes. Its second and third are the maps. */
enum { MAPS_PER_INTERVAL = 2, ACTIVE_MAP = 1 };

static uint64_t file_block(const struct msf *msf, uint64_t flat_block)
{
    uint64_t usable = msf->block_size - MAPS_PER_INTERVAL, place = flat_block % usable;
    return flat_block / usable * msf->block_size + (place ? place + MAPS_PER_INTERVAL : 0);
}

static bool write_flat(void *context, uint64_t offset, const void *bytes, size_t size)
{
    const struct msf_writer *writer = context;
    const struct msf *msf = writer->msf;
    uint64_t usable = msf->block_size - MAPS_PER_INTERVAL;
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t block = (offset + done) / msf->block_size,
                 within = (offset + done) % msf->block_size;
        uint64_t blocks_to_maps = align_up(block, usable) + 1 - block;
        part = (size_t)MIN(size - done, blocks_to_maps * msf->block_size - within);
        if (!staged_write(msf->staged, file_block(msf, block) * msf->block_size + within,
                          (const uint8_t *)bytes + done, part, writer->report))
            return false;
    }
    return true;
}

struct buffer *msf_open(struct msf_writer *writer, struct msf *msf, uint64_t place,
                        m2d_report *report)
{
    *writer = (struct msf_writer){
        {.offset = place, .sink = write_flat, .context = writer}, msf, report, place};
    return &writer->buffer;
}

static struct msf_extent end_extent(struct msf_writer *writer)
{
    struct msf_extent extent = {writer->stream_start,
                                buffer_position(&writer->buffer) - writer->stream_start};
    put_padding(&writer->buffer, writer->msf->block_size);
    buffer_drain(&writer->buffer);
    writer->stream_start = buffer_position(&writer->buffer);
    return extent;
}

void msf_end_stream(struct msf_writer *writer, size_t stream)
{
    writer->msf->streams[stream] = end_extent(writer);
}

static void put_block_list(struct msf_writer *writer, struct msf_extent extent)
{
    uint32_t block_size = writer->msf->block_size;
    for (uint64_t at = extent.start; at < extent.start + extent.size; at += block_size)
        put_number(&writer->buffer, file_block(writer->msf, at / block_size), 4);
}

/* A set bit is a free block. VTune refuses a map that is not exact. Each map block holds the bits
 * of eight intervals, so most hold only those of blocks past the end. */
static bool write_free_page_maps(const struct msf *msf, uint64_t block_count, m2d_report *report)
{
    size_t size = msf->block_size;
    uint8_t *maps = array_new(MAPS_PER_INTERVAL * size, 1);
    bool succeeded = maps;
    for (uint64_t interval = 0; succeeded && interval * size < block_count; interval++) {
        for (size_t i = 0; i < size; i++) {
            uint64_t first = (interval * size + i) * 8,
                     used = first < block_count ? MIN(block_count - first, 8) : 0;
            maps[i] = maps[size + i] = (uint8_t)(0xFF << used);
        }
        succeeded = staged_write(msf->staged, (interval * size + 1) * size, maps,
                                 MAPS_PER_INTERVAL * size, report);
    }
    free(maps);
    return succeeded;
}

static bool write_header(struct msf_writer *writer, uint64_t block_count,
                         struct msf_extent directory, struct msf_extent map)
{
    struct msf *msf = writer->msf;
    struct buffer *out = msf_open(writer, msf, 0, writer->report);
    put_bytes(out, MSF_SIGNATURE, sizeof MSF_SIGNATURE);
    put_number(out, msf->block_size, 4);
    put_number(out, ACTIVE_MAP, 4);
    put_number(out, block_count, 4);
    put_number(out, directory.size, 4);
    put_number(out, 0, 4);
    put_block_list(writer, map);
    put_padding(out, msf->block_size);
    return buffer_close(out);
}

bool msf_finish(struct msf_writer *writer)
{
    struct msf *msf = writer->msf;
    struct buffer *out = &writer->buffer;
    uint64_t largest = 0;
    put_number(out, msf->stream_count, 4);
    for (size_t i = 0; i < msf->stream_count; i++) {
        put_number(out, msf->streams[i].size, 4);
        largest = MAX(largest, msf->streams[i].size);
    }
    for (size_t i = 0; i < msf->stream_count; i++)
        put_block_list(writer, msf->streams[i]);
    struct msf_extent directory = end_extent(writer);
    put_block_list(writer, directory);
    struct msf_extent map = end_extent(writer);
    if (!buffer_close(out))
        return false;
    /* LLVM reads only one block of the directory's block list, and Microsoft's sizes are signed. */
    if (map.size > msf->block_size || largest > INT32_MAX)
        return FAIL(writer->report, msf->staged->path,
                    "the PDB would have %" PRIu64 " MB, past the limit for blocks of %" PRIu32
                    " bytes\n"
                    "Leave units out with --exclude, or choose a larger -blocksize.",
                    writer->stream_start / 1000000, msf->block_size);
    /* An interval that is begun has its maps, even if no block follows them. */
    uint64_t block_count = file_block(msf, map.start / msf->block_size) + 1;
    if (block_count % msf->block_size == 1)
        block_count += MAPS_PER_INTERVAL;
    return write_free_page_maps(msf, block_count, writer->report) &&
           write_header(writer, block_count, directory, map);
}

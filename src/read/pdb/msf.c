#include "read/pdb/msf.h"

enum { HEADER_SIZE = sizeof MSF_SIGNATURE + 20, DBI_AGE_AT = 8 };

bool msf_recognise(const struct view *file)
{
    return view_starts(file, MSF_SIGNATURE);
}

bool msf_damaged(const struct msf_file *msf, const char *part)
{
    return FAIL(msf->report, msf->file->path,
                "the PDB is damaged or cut short, in its %s\nWrite or copy it again.", part);
}

static uint64_t list_size(const struct msf_file *msf, uint32_t size)
{
    return align_up(size, msf->block_size) / msf->block_size * 4;
}

/* Blocks that follow each other are read at once. */
static bool load_blocks(struct msf_file *msf, struct msf_stream stream, struct buffer *content)
{
    content->count = 0;
    if (stream.size > msf->unread)
        return msf_damaged(msf, "stream directory");
    msf->unread -= stream.size;
    uint8_t *room = buffer_room(content, stream.size);
    for (uint64_t done = 0, size; room && done < stream.size; done += size) {
        const uint8_t *numbers = stream.blocks + done / msf->block_size * 4;
        uint64_t first = load32(numbers), count = 1;
        while (done + count * msf->block_size < stream.size &&
               load32(numbers + 4 * count) == first + count)
            count++;
        size = MIN(count * msf->block_size, stream.size - done);
        if (!view_read(msf->file, first * msf->block_size, room + done, (size_t)size, msf->report))
            return false;
    }
    content->count = room ? stream.size : 0;
    return room;
}

bool msf_load(struct msf_file *msf, uint32_t stream, struct buffer *content)
{
    return load_blocks(
        msf, stream < msf->streams.count ? msf->streams.items[stream] : (struct msf_stream){0},
        content);
}

static bool list_streams(struct msf_file *msf)
{
    struct cursor lists = cursor_of(&msf->directory);
    struct cursor sizes = take_bytes(&lists, 4 * (uint64_t)take32(&lists));
    while (sizes.size && msf->streams.count < NO_STREAM) {
        uint32_t size = take32(&sizes);
        size = size == UINT32_MAX ? 0 : size; /* a deleted stream */
        if (!ARRAY_PUSH(msf->streams,
                        (struct msf_stream){size, take_bytes(&lists, list_size(msf, size)).at}))
            return false;
    }
    return !lists.is_short || msf_damaged(msf, "stream directory");
}

/* The header lists the blocks of a list of the directory's blocks. */
static bool read_directory(struct msf_file *msf)
{
    uint8_t header[MSF_SMALLEST_BLOCK];
    if (!view_read(msf->file, 0, header, sizeof header, msf->report))
        return false;
    msf->block_size = load32(header + sizeof MSF_SIGNATURE);
    uint32_t size = load32(header + sizeof MSF_SIGNATURE + 12);
    if (!is_power_of_two(msf->block_size) || msf->block_size < MSF_SMALLEST_BLOCK ||
        msf->block_size > MSF_LARGEST_BLOCK ||
        list_size(msf, (uint32_t)list_size(msf, size)) > sizeof header - HEADER_SIZE)
        return msf_damaged(msf, "header");
    struct buffer list = {0};
    bool succeeded =
        load_blocks(msf, (struct msf_stream){(uint32_t)list_size(msf, size), header + HEADER_SIZE},
                    &list) &&
        load_blocks(msf, (struct msf_stream){size, list.items}, &msf->directory) &&
        list_streams(msf);
    buffer_close(&list);
    return succeeded;
}

static bool parse_info(struct msf_file *msf, struct cursor in)
{
    skip(&in, 8); /* the version and the time stamp */
    msf->age = take32(&in);
    struct cursor guid = take_bytes(&in, DIGEST_SIZE);
    memcpy(msf->guid.bytes, guid.at, guid.size);
    struct cursor names = take_bytes(&in, take32(&in));
    uint32_t count = take32(&in);
    skip(&in, 4);                         /* the number of slots */
    skip(&in, 4 * (uint64_t)take32(&in)); /* which slots are taken */
    skip(&in, 4 * (uint64_t)take32(&in)); /* and which are deleted */
    for (; count && !in.is_short; count--) {
        struct cursor name = cursor_at(names, take32(&in));
        uint32_t stream = take32(&in);
        name.size = MIN(name.size, sizeof PDB_OWN_STREAM);
        struct text text = take_string(&name);
        if (text_is(text, PDB_OWN_STREAM))
            msf->own_stream = stream;
        if (text_is(text, PDB_NAMES_STREAM))
            msf->names_stream = stream;
    }
    return !in.is_short || msf_damaged(msf, "information stream");
}

/* Tools such as pdbstr raise the information stream's age, but not the DBI stream's. */
static bool read_linked_age(struct msf_file *msf, struct buffer *content)
{
    if (msf->streams.count <= STREAM_DBI || msf->streams.items[STREAM_DBI].size < DBI_AGE_AT + 4)
        return true;
    if (!load_blocks(msf,
                     (struct msf_stream){DBI_AGE_AT + 4, msf->streams.items[STREAM_DBI].blocks},
                     content))
        return false;
    if (load32(content->items + DBI_AGE_AT))
        msf->age = load32(content->items + DBI_AGE_AT);
    return true;
}

bool msf_file_open(struct msf_file *msf, const struct view *file, m2d_report *report)
{
    *msf = (struct msf_file){.file = file,
                             .report = report,
                             .unread = file->size,
                             .names_stream = NO_STREAM,
                             .own_stream = NO_STREAM};
    if (!msf_recognise(file))
        return FAIL(report, file->path,
                    "this is not a PDB of version 7\nWrite it again with --pdb.");
    struct buffer content = {0};
    bool succeeded = read_directory(msf) && msf_load(msf, STREAM_INFO, &content) &&
                     parse_info(msf, cursor_of(&content)) && read_linked_age(msf, &content);
    buffer_close(&content);
    return succeeded;
}

void msf_file_close(struct msf_file *msf)
{
    buffer_close(&msf->directory);
    free(msf->streams.items);
}

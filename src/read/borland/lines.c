/* The blocks of line numbers. */
#include "read/borland/borland.h"

/* "1 0001:00000000" and a blank. */
enum { SHORTEST_RECORD = 16 };

/* As Delphi writes them, "    31 0001:00026710": six columns for the number. */
enum { USUAL_RECORD = 20, USUAL_NUMBER_WIDTH = 6 };

struct block {
    struct buffer heading; /* holds the unit and the path */
    struct text unit, path;
    uint64_t offset;
    uint32_t file; /* NONE until a row needs it: a path that is never written need not be valid */

    /* The offsets of one segment that were last found to be the unit's code. */
    uint32_t label, rva;
    uint64_t first, size;
};

static inline bool scan_record(const char **at, uint32_t *number, struct map_address *address)
{
    scan_blanks(at);
    if (!scan_decimal(at, number) || !is_blank(**at))
        return false;
    do
        ++*at;
    while (is_blank(**at));
    return scan_address(at, address);
}

/* The same for a record of the usual width. With its places known, it takes half the time. */
static inline bool scan_usual_record(const char *at, uint32_t *number, struct map_address *address)
{
    uint64_t columns = load64(at) << 8 * (8 - USUAL_NUMBER_WIDTH) | load16("  ");
    uint64_t blanks = bytes_between(columns, ' ', ' '), digits = bytes_between(columns, '0', '9');
    uint64_t label = load32(at + 7) | (uint64_t)load32("0000") << 32, offset = load64(at + 12);
    /* The blanks come first, so their bits are all below the lowest digit's. */
    if ((blanks | digits) != EACH_BYTE(0x80) || blanks >= (digits & -digits) || at[6] != ' ' ||
        at[11] != ':' || hex_digits(offset) != EACH_BYTE(0x80))
        return false;
    *number = digits_value(columns, 8, 10);
    address->offset = digits_value(offset, 8, 16);
    if (label ==
        EACH_BYTE('0') + (UINT64_C(1) << 24)) { /* nearly all code is in the first segment */
        address->label = 1;
        return true;
    }
    address->label = digits_value(label, 4, 16);
    return hex_digits(label) == EACH_BYTE(0x80);
}

bool borland_is_line_row(struct text row)
{
    uint32_t number;
    struct map_address address;
    for (const char *at = row.at; at < text_end(row);)
        if (!scan_record(&at, &number, &address))
            return false;
    return true;
}

/* A path may hold parentheses, and a unit may not. */
static bool start_block(struct block *block, struct line_reader *reader, struct text row)
{
    block->heading.count = 0;
    put_text(&block->heading, text_after(row, strlen(LINES_HEADING)));
    struct text heading = buffer_text(&block->heading);
    const char *open = text_find(heading, "("), *close = text_find_last(heading, ") segment ");
    if (block->heading.has_failed)
        return false;
    if (!open || !close || close < open)
        return row_malformed(reader, row, LINES_HEADING "Unit(Unit.pas) segment .text");
    *block = (struct block){.heading = block->heading,
                            .unit = without_package_dot(text_between(heading.at, open)),
                            .path = text_between(open + 1, close),
                            .offset = reader->row_offset,
                            .file = NONE};
    return true;
}

/* A row outside its own unit's ranges is not code: an offset 0, or an `end.` at the next unit. */
static bool enter_range(const struct borland_map *map, struct block *block,
                        struct map_address address)
{
    const struct borland_segment *segment = borland_segment_of(map, address, NULL);
    if (!segment || segment->use != SEGMENT_CODE || !block->path.size)
        return false;
    const struct range *range =
        model_range_at(map->model, segment->rva + (uint32_t)address.offset, NULL);
    if (!range || range->start < segment->rva ||
        !(map->is_ilink ||
          text_equal_nocase(without_package_dot(map->spellings.items[range->unit]), block->unit)))
        return false;
    block->label = address.label;
    block->rva = segment->rva;
    block->first = range->start - segment->rva;
    block->size = range->end - range->start;
    return true;
}

static bool add_file(struct model *model, struct line_reader *reader, struct block *block)
{
    struct text path = block->path;
    uint64_t row_offset = reader->row_offset;
    reader->row_offset = block->offset;
    block->file = row_decode(reader, &path) ? names_add(&model->files, path) : NONE;
    reader->row_offset = row_offset;
    return block->file != NONE;
}

static bool read_row(const struct borland_map *map, struct line_reader *reader,
                     struct line_blocks *blocks, struct block *block, struct text row)
{
    struct model *model = blocks->model;
    size_t indent = row_indent(reader, row);
    bool is_usual = (indent + row.size) % USUAL_RECORD == 0;
    for (const char *at = row.at - (is_usual ? indent : 0); at < text_end(row);) {
        uint32_t number;
        struct map_address address;
        if ((is_usual =
                 is_usual && at[USUAL_RECORD] <= ' ' && scan_usual_record(at, &number, &address)))
            at += USUAL_RECORD;
        else if (!scan_record(&at, &number, &address))
            return row_malformed(reader, row, "31 0001:00026710    32 0001:0002672F");
        if (address.label != block->label || address.offset - block->first >= block->size ||
            !number) {
            if (!number || !enter_range(map, block, address)) {
                blocks->dropped_count++;
                continue;
            }
            if (block->file == NONE && !add_file(model, reader, block))
                return false;
        }
        if (!line_table_add(&model->lines, (struct line){block->rva + (uint32_t)address.offset,
                                                         number, block->file}))
            return false;
    }
    return true;
}

bool borland_read_lines(const struct borland_map *map, struct line_reader *reader,
                        struct line_blocks *blocks)
{
    line_reader_seek(reader, blocks->start);
    if (!skip_to(reader, LINES_HEADING))
        return true;
    /* Pages that stay untouched cost nothing, and the array need not move as it fills. */
    uint64_t most = (reader->file->size - line_reader_position(reader)) / SHORTEST_RECORD;
    bool succeeded = ARRAY_RESERVE(blocks->model->lines, MIN(most, (uint64_t)16 << 20));
    struct block block = {0};
    struct text row;
    while (succeeded && next_row(reader, &row)) {
        bool starts_block = !is_digit(*row.at) && text_starts(row, LINES_HEADING);
        if (starts_block && reader->row_offset + row_indent(reader, row) < blocks->end)
            succeeded = start_block(&block, reader, row);
        else if (is_digit(*row.at) || !borland_is_heading(row))
            succeeded = read_row(map, reader, blocks, &block, row);
        else
            break;
    }
    buffer_close(&block.heading);
    return succeeded;
}

/* Delphi and ilink maps: their parts in order, and the ranges of units. */
#include "base/parallel.h"
#include "read/borland/borland.h"

#define RANGES_HEADING "Detailed map of segments"
#define PUBLICS_BY_VALUE "Publics by Value"

/* Below this size a second thread costs more than it saves. */
enum { PARALLEL_SIZE = 512 << 10, TAIL_SIZE = 64 << 10 };

static bool is_publics_heading(struct text row)
{
    return text_starts(row, "Address") && text_find(row, "Publics by ");
}

bool borland_is_heading(struct text row)
{
    return text_starts(row, RANGES_HEADING) || is_publics_heading(row) ||
           text_starts(row, LINES_HEADING) || text_starts(row, "Bound resource files") ||
           text_starts(row, ENTRY_HEADING);
}

/* Reads the table, and passes over blocks that some linkers put behind it. Leaves the next known
 * heading in `row`, which is empty at the end of the file. */
static bool read_segment_table(struct borland_map *map, struct line_reader *reader,
                               struct text *row)
{
    uint64_t block_at = 0;
    while (next_row(reader, row)) {
        if (borland_is_heading(*row))
            return true;
        if (block_at && borland_is_segment(*row)) {
            /* The table goes on, so that was no block but a damaged row. Read it as one. */
            line_reader_seek(reader, block_at);
            return next_row(reader, row) && borland_read_segment(map, reader, *row);
        }
        if (!block_at && map->segment_count && !borland_resembles_segment(*row))
            block_at = reader->row_offset;
        if (!block_at && !borland_read_segment(map, reader, *row))
            return false;
    }
    *row = text_of("");
    return !reader->has_failed;
}

/* A module's name may hold blanks: it runs from M= to the last word, if that is an attribute. */
static struct text module_of(struct text attributes)
{
    const char *mark = text_find(attributes, " M=");
    struct text module = text_between(mark ? mark + 3 : text_end(attributes), text_end(attributes));
    const char *last = text_find_last(module, " ACBP=");
    if (!last)
        last = text_find_last(module, " ALIGN=");
    return text_trim(last ? text_between(module.at, last) : module);
}

static uint32_t add_unit(struct borland_map *map, struct line_reader *reader, struct text module)
{
    struct text name = map->is_ilink ? ilink_unit_name(module) : without_package_dot(module);
    if (!row_decode(reader, &name))
        return NONE;
    uint32_t unit =
        model_add_unit(map->model, name, map->is_ilink ? LANGUAGE_CXX : LANGUAGE_PASCAL);
    if (unit == map->spellings.count &&
        !(pool_keep(&map->pool, &module) && ARRAY_PUSH(map->spellings, module)))
        return NONE;
    return unit;
}

static bool read_range(struct borland_map *map, struct line_reader *reader, struct text row)
{
    const char *at = row.at;
    struct map_address address;
    uint64_t size = 0;
    struct text module = {0};
    if (scan_address(&at, &address) && is_blank(*at) && (scan_blanks(&at), scan_hex(&at, &size)) &&
        is_blank(*at))
        module = module_of(text_between(at, text_end(row)));
    if (!without_package_dot(module).size)
        return row_malformed(reader, row,
                             "0001:00000000 00009320 C=CODE S=.text G=(none) M=System ACBP=A9");
    const struct borland_segment *segment = borland_segment_of(map, address, NULL);
    if (map->is_rewritten && address.label == map->segments->label &&
        !fits(address.offset, size, map->segments->reach))
        return source_mismatch(map->source, reader->report,
                               "its unit %.*s lies past the end of the image's code",
                               TEXT_ARGS(module));
    if (!segment || segment->use == SEGMENT_OTHER)
        return true;
    uint32_t unit = add_unit(map, reader, module);
    return unit != NONE && model_add_range(map->model, unit, segment->rva + address.offset, size);
}

/* Leaves the next part's heading in `row`, which is empty at the end of the file. */
static bool read_ranges(struct borland_map *map, struct line_reader *reader, struct text *row)
{
    while (next_row(reader, row)) {
        if (borland_is_heading(*row))
            return true;
        if (!read_range(map, reader, *row))
            return false;
    }
    *row = text_of("");
    return !reader->has_failed;
}

/* Delphi writes the entry point last, so a map without one is not whole. */
static bool read_entry(struct line_reader *reader, struct map_address *entry)
{
    struct text row;
    uint64_t size = reader->file->size;
    line_reader_seek(reader, size - MIN(size, (uint64_t)TAIL_SIZE));
    if (!skip_to(reader, ENTRY_HEADING) || !next_row(reader, &row))
        return false;
    const char *at = row.at + strlen(ENTRY_HEADING);
    scan_blanks(&at);
    return scan_address(&at, entry);
}

static bool fail_not_detailed(const struct borland_map *map, const char *lack, m2d_report *report)
{
    map->source->is_empty = true;
    return FAIL(
        report, map->source->file.path,
        "the map is not detailed: it has no %s\nUnder Project > Options, set %s, and build again.",
        lack,
        map->is_ilink ? "C++ Linker > Output > Map file type to Detailed segment map (ilink32 -s)"
                      : "Delphi Compiler > Linking > Map file to Detailed (dcc32 -GD)");
}

bool borland_fail_cut(struct line_reader *reader, const char *sign)
{
    return FAIL(
        reader->report, reader->file->path,
        "the map is cut short: %s\n"
        "Link the program again with a detailed map, and let the linker finish before converting.",
        sign);
}

/* ilink's maps have no last line by which to tell that they are whole. */
static bool count_publics_by_name(struct borland_map *map, struct line_reader *reader,
                                  struct text row)
{
    while (!text_find(row, PUBLICS_BY_VALUE)) {
        if (!next_row(reader, &row))
            return !reader->has_failed && borland_fail_cut(reader, "it has no publics by value");
        map->public_count += is_digit(*row.at);
    }
    return true;
}

/* Whether the first whole rows after an offset are those of publics or their heading. */
static bool lies_in_publics(struct line_reader *reader, uint64_t offset)
{
    struct text row;
    struct map_address address;
    line_reader_seek(reader, offset);
    return skip_to(reader, "\n") && next_row(reader, &row) &&
           (scan_address(&row.at, &address) || is_publics_heading(row));
}

/* The list by value is in the order that the model wants, and the one by name only repeats it. Half
 * of a map is thus not worth reading. Halving finds about where the two lists end, and since they
 * are equally long, the second starts in the middle. In a map that is laid out otherwise, it is
 * searched for. */
static bool find_lists(struct borland_map *map, struct line_reader *reader)
{
    enum { NEAR = 128 << 10 };
    uint64_t start = reader->row_offset, low = start;
    for (uint64_t high = reader->file->size; high - low > NEAR;) {
        uint64_t middle = low + (high - low) / 2;
        *(lies_in_publics(reader, middle) ? &low : &high) = middle;
    }
    uint64_t middle = start + (low - start) / 2;
    line_reader_seek(reader, middle - MIN(middle - start, (uint64_t)NEAR));
    bool is_found = skip_to(reader, PUBLICS_BY_VALUE);
    if (!is_found) {
        line_reader_seek(reader, start);
        is_found = skip_to(reader, PUBLICS_BY_VALUE);
    }
    map->publics_at = is_found ? line_reader_position(reader) : start;
    map->lines_from = MAX(low, map->publics_at);
    return !reader->has_failed;
}

static bool read_head(struct borland_map *map, struct line_reader *reader, m2d_report *report)
{
    struct text row = text_of("");
    struct map_address entry;
    bool has_entry = read_entry(reader, &entry);
    line_reader_seek(reader, 0);
    while (next_row(reader, &row) && !has_segment_table_heading(row))
        continue;
    if (reader->has_failed || !row_check_characters(reader, row))
        return false;
    /* A cut may fall within a row: say that the map is cut, not that the row is malformed. */
    if (!map->is_ilink && !has_entry)
        return borland_fail_cut(reader, "it does not end with \"" ENTRY_HEADING "\"");
    if (!read_segment_table(map, reader, &row))
        return false;
    if (!map->segment_count || !text_starts(row, RANGES_HEADING))
        return fail_not_detailed(map, "list of units", report);
    if (!borland_place_segments(map, map->is_ilink || !has_entry ? NULL : &entry, report) ||
        !read_ranges(map, reader, &row))
        return false;
    if (!is_publics_heading(row))
        return fail_not_detailed(map, "list of publics", report);
    return (!map->is_ilink || count_publics_by_name(map, reader, row)) &&
           model_settle_ranges(map->model) && find_lists(map, reader);
}

/* In a large map the lines take longer than the publics. So their last part is a task of its
 * own. */
struct lists {
    struct borland_map *map;
    struct line_blocks lines[2];
};

static bool read_list(void *context, size_t list, m2d_report *report)
{
    struct lists *lists = context;
    struct borland_map *map = lists->map;
    struct line_reader reader;
    line_reader_open(&reader, &map->source->file, map->source->encoding, report);
    line_reader_seek(&reader, map->publics_at);
    bool succeeded = list ? borland_read_lines(map, &reader, &lists->lines[list - 1])
                          : borland_read_publics(map, &reader);
    return line_reader_close(&reader) && succeeded;
}

static bool read_lists(struct borland_map *map, m2d_report *report)
{
    struct source *source = map->source;
    struct model last_part = {0};
    uint64_t size = source->file.size, last_from = size - (size - map->lines_from) / 6;
    struct lists lists = {
        map, {{map->lines_from, last_from, map->model, 0}, {last_from, size, &last_part, 0}}};
    bool succeeded =
        parallel_run(3, size < PARALLEL_SIZE ? 1 : source->threads, read_list, &lists, report);
    /* Rows that only look like publics may have misled the halving. Those lines are then read
     * again. */
    if (succeeded && map->lines_from > map->publics_end) {
        lists.lines[0] = (struct line_blocks){map->publics_end, last_from, map->model, 0};
        map->model->lines.count = 0;
        succeeded = read_list(&lists, 1, report);
    }
    source->dropped.lines += lists.lines[0].dropped_count + lists.lines[1].dropped_count;
    succeeded = succeeded && model_append(map->model, &last_part);
    model_free(&last_part);
    return succeeded;
}

static bool read_borland_map(struct source *source, struct model *model, m2d_report *report)
{
    struct borland_map map = {
        .source = source, .model = model, .is_ilink = source->kind == &ILINK_MAP_SOURCE};
    struct line_reader reader;
    line_reader_open(&reader, &source->file, source->encoding, report);
    bool succeeded = read_head(&map, &reader, report);
    succeeded = line_reader_close(&reader) && succeeded && read_lists(&map, report) &&
                (!map.is_rewritten || borland_cover_publics(model));
    buffer_close(&map.scratch);
    free(map.spellings.items);
    pool_free(&map.pool);
    return succeeded;
}

static bool is_borland_map(const struct file_head *head)
{
    return has_segment_table_heading(head->words);
}

/* ilink starts its segments' names with an underscore, as in "0001:00401000 000002F94H _TEXT". */
static bool is_ilink_map(const struct file_head *head)
{
    const char *first_row = text_find(head->words, "0001:");
    struct text row = text_between(first_row ? first_row : head->words.at, text_end(head->words));
    text_take_word(&row); /* the start */
    text_take_word(&row); /* the length */
    return is_borland_map(head) && text_starts(text_take_word(&row), "_");
}

const struct source_kind DELPHI_MAP_SOURCE = {
    .name = "Delphi or C++Builder map",
    .extension = ".map",
    .recognise = is_borland_map,
    .rank = RANK_MAP,
    .naming = NAMING_DECLARED,
    .max_gigabytes = 8,
    .line_advice =
        "Turn on Compiling > Debug information (dcc32 -$D+), and build every unit again.",
    .read = read_borland_map,
};

const struct source_kind ILINK_MAP_SOURCE = {
    .name = "Delphi or C++Builder map",
    .extension = ".map",
    .recognise = is_ilink_map,
    .rank = RANK_MAP,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 8,
    .line_advice =
        "C++Builder keeps them in the .tds: build with debug information, and leave that "
        "file beside the image.",
    .read = read_borland_map,
};

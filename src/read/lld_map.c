/* lld's own map, from ld.lld -Map or lld-link /lldmap. The indentation tells its rows apart:
 *
 *     Address  Size     Align Out     In      Symbol
 *     00001000 00000060  4096 .text                          an output section
 *     00001000 00000060    16         a.o:(.text)            an input section
 *     00001014 00000000     0                 triple         a symbol, already demangled
 *
 * Addresses are RVAs. The map does not record the image's base. */
#include <inttypes.h>
#include <stdio.h>

#include "base/path.h"
#include "read/line_reader.h"
#include "read/source.h"

enum { INDENT_STEP = 8 };

struct lld_map {
    struct source *source;
    struct model *model;
    struct line_reader reader;
    bool holds_code, holds_variables; /* the output section in hand */
    uint32_t unit;                    /* of the input section in hand, or NONE */
    bool is_listed[MAX_SECTIONS];
    bool has_entry;
};

struct lld_row {
    uint64_t rva, size;
    size_t level; /* 0 for an output section, 1 for an input section, 2 for a symbol */
    struct text name;
};

static bool has_heading(struct text text)
{
    return has_words(
        text, (const char *const[]){"Address", "Size", "Align", "Out", "In", "Symbol", NULL});
}

static bool parse_row(struct text text, struct lld_row *row)
{
    const char *at = text.at;
    uint32_t alignment;
    if (scan_hex(&at, &row->rva) < 8 || !scan_char(&at, ' ') || scan_hex(&at, &row->size) < 8)
        return false;
    scan_blanks(&at);
    if (!scan_decimal(&at, &alignment) || at >= text_end(text))
        return false;
    row->name = text_skip_blanks(text_between(at, text_end(text)));
    row->level = (size_t)(row->name.at - at) / INDENT_STEP;
    return row->rva < PE_MAX_IMAGE_SIZE && row->size < PE_MAX_IMAGE_SIZE;
}

static bool start_output_section(struct lld_map *map, const struct lld_row *row)
{
    struct layout *layout = &map->model->layout;
    char name[SECTION_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", TEXT_ARGS(row->name));
    map->unit = NONE;
    map->holds_code = text_is(row->name, ".text");
    map->holds_variables =
        text_is(row->name, ".data") || text_is(row->name, ".rdata") || text_is(row->name, ".bss");
    if (!map->source->image) {
        layout_append(layout, name, row->rva, row->size, map->holds_code);
        return true;
    }
    const struct section *section = section_at(layout, row->rva);
    bool is_there = section && section->rva == row->rva && section->size == row->size;
    if (is_there) {
        map->is_listed[section - layout->items] = true;
        map->holds_code = section_is_code(section);
    }
    /* Other sections may have been stripped or edited since. */
    return is_there || !row->size || !(map->holds_code || map->holds_variables) ||
           source_mismatch(map->source, map->reader.report,
                           "section %s has %" PRIu64 " bytes at RVA %#" PRIx64
                           " in the map, and the image has no such section",
                           name, row->size, row->rva);
}

static bool start_input_section(struct lld_map *map, const struct lld_row *row)
{
    const char *section_name = text_find_last(row->name, ":(");
    struct text object = name_stem(source_path_name(
        text_between(row->name.at, section_name ? section_name : text_end(row->name))));
    map->unit = NONE;
    if (!row->size || !(map->holds_code || map->holds_variables))
        return true;
    if (!row_decode(&map->reader, &object))
        return false;
    map->unit = model_add_unit(map->model, object.size ? object : text_of("linker"), LANGUAGE_CXX);
    return map->unit != NONE &&
           (!map->holds_code || model_add_range(map->model, map->unit, row->rva, row->size));
}

static bool add_symbol(struct lld_map *map, struct lld_row *row)
{
    static const char *const labels[] = {".", "$", "__declspec(dllimport)", "__imp_"};
    map->has_entry |= map->source->image && row->rva == map->source->image->entry;
    if (map->unit == NONE || text_starts_any(row->name, labels, COUNT_OF(labels))) {
        map->source->dropped.symbols++;
        return true;
    }
    return row_decode(&map->reader, &row->name) &&
           (map->holds_code
                ? model_add_routine(map->model, (uint32_t)row->rva, 0, row->name)
                : model_add_variable(map->model, map->unit, (uint32_t)row->rva, row->name));
}

/* The map has no last line. But it lists every section that the linker wrote. */
static bool check_whole(const struct lld_map *map)
{
    static const char *const always_listed[] = {".text", ".rdata", ".data", ".pdata"};
    const struct pe_image *image = map->source->image;
    for (size_t i = 0; image && i < COUNT_OF(always_listed); i++) {
        const struct section *section = section_named(&image->layout, always_listed[i]);
        if (section && !map->is_listed[section - image->layout.items])
            return FAIL(map->reader.report, map->source->file.path,
                        "the map is cut short: it does not list the section %s\n"
                        "Link the program again, and let the linker finish before converting.",
                        section->name);
    }
    return !image || !image->entry || map->has_entry ||
           source_mismatch(map->source, map->reader.report,
                           "the map has no symbol at the image's entry point, RVA %#" PRIx32,
                           image->entry);
}

static bool read_rows(struct lld_map *map)
{
    struct text text = text_of("");
    while (next_row(&map->reader, &text) && !has_heading(text))
        continue;
    bool succeeded = !map->reader.has_failed && row_check_characters(&map->reader, text);
    while (succeeded && next_row(&map->reader, &text)) {
        struct lld_row row;
        if (!parse_row(text, &row))
            return row_malformed(&map->reader, text, "00001000 00000060    16         a.o:(.text)");
        succeeded = row.level == 0   ? start_output_section(map, &row)
                    : row.level == 1 ? start_input_section(map, &row)
                                     : add_symbol(map, &row);
    }
    return succeeded && !map->reader.has_failed && check_whole(map);
}

static bool read_lld_map(struct source *source, struct model *model, m2d_report *report)
{
    struct lld_map map = {.source = source, .model = model, .unit = NONE};
    line_reader_open(&map.reader, &source->file, source->encoding, report);
    bool succeeded = read_rows(&map);
    return line_reader_close(&map.reader) && succeeded;
}

static bool is_lld_map(const struct file_head *head)
{
    return has_heading(head->words);
}

const struct source_kind LLD_MAP_SOURCE = {
    .name = "ld.lld map",
    .extension = ".map",
    .recognise = is_lld_map,
    .rank = RANK_MAP,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 8,
    .line_advice = "This linker's maps never have any. Compile with -g, and do not strip.",
    .read = read_lld_map,
};

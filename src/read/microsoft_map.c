/* Maps in Microsoft's layout, which lld writes for C++Builder's Win64x. Names stay mangled, since
 * profilers demangle them. */
#include "base/path.h"
#include "pe/undo.h"
#include "read/line_reader.h"
#include "read/source.h"

static const char BASE_LABEL[] = "Preferred load address is";

struct input_section {
    uint32_t offset, end;
};

struct listed_section {
    ARRAY(struct input_section) inputs;
    char name[SECTION_NAME_SIZE];
    uint64_t size, rva;
    bool is_code;
};

struct microsoft_map {
    struct source *source;
    struct model *model;
    struct line_reader reader;
    uint64_t base;
    struct listed_section sections[MAX_SECTIONS];
};

struct public
{
    struct listed_section *section; /* NULL for an absolute symbol */
    uint64_t offset, address;
    struct text name, object;
};

static struct listed_section *section_of(struct microsoft_map *map, struct map_address address)
{
    return address.label - 1 < MAX_SECTIONS && address.offset < PE_MAX_IMAGE_SIZE
               ? &map->sections[address.label - 1]
               : NULL;
}

static const char *const BASE_WORDS[] = {"Preferred", "load", "address", NULL};

static bool read_labelled_number(struct text row, const char *label, uint64_t *value)
{
    const char *at = row.at + MIN(strlen(label), row.size);
    return text_starts(row, label) && (scan_blanks(&at), scan_hex(&at, value));
}

static bool read_header(struct microsoft_map *map)
{
    struct text row = text_of("");
    uint64_t timestamp = 0;
    while (next_row(&map->reader, &row) && !has_segment_table_heading(row))
        if (!read_labelled_number(row, "Timestamp is", &timestamp) &&
            !read_labelled_number(row, BASE_LABEL, &map->base) && has_words(row, BASE_WORDS))
            row_malformed(&map->reader, row, "Preferred load address is 0000000140000000");
    if (map->reader.has_failed || !row_check_characters(&map->reader, row))
        return false;
    const struct pe_image *image = map->source->image;
    if (!image)
        return true;
    bool is_restamped = !is_meaningful_timestamp((uint32_t)timestamp) && pe_is_converted(image);
    return ((timestamp == image->timestamp || is_restamped) && map->base == image->layout.base) ||
           source_mismatch(map->source, map->reader.report,
                           "the time stamp and base are %08" PRIx64 " and %#" PRIx64
                           " in the map, and %08" PRIx32 " and %#" PRIx64 " in the image",
                           timestamp, map->base, image->timestamp, image->layout.base);
}

static bool read_input_section(struct microsoft_map *map, struct text row)
{
    const char *at = row.at;
    struct map_address address;
    uint64_t size = PE_MAX_IMAGE_SIZE;
    struct listed_section *section = scan_address(&at, &address) ? section_of(map, address) : NULL;
    if (!section || !(scan_blanks(&at), scan_hex(&at, &size)) || !scan_char(&at, 'H') ||
        size >= PE_MAX_IMAGE_SIZE)
        return row_malformed(&map->reader, row, "0001:00000000 00002410H .text CODE");
    struct text rest = text_between(at, text_end(row)), name = text_take_word(&rest);
    for (size_t i = 0; !section->inputs.count &&
                       i < MIN(name.size, (size_t)SECTION_SHORT_NAME_SIZE) && name.at[i] != '$';
         i++)
        section->name[i] = name.at[i];
    section->is_code |= text_ends(row, "CODE");
    section->size = MAX(section->size, address.offset + size);
    return !size ||
           ARRAY_PUSH(section->inputs, (struct input_section){(uint32_t)address.offset,
                                                              (uint32_t)(address.offset + size)});
}

static bool parse_public(struct microsoft_map *map, struct text row, struct public *public)
{
    const char *at = row.at;
    struct map_address address;
    if (!scan_address(&at, &address))
        return false;
    struct text rest = text_between(at, text_end(row));
    *public = (struct public){.section = section_of(map, address),
                              .offset = address.offset,
                              .name = text_take_word(&rest)};
    struct text number = text_take_word(&rest);
    at = number.at;
    /* Microsoft's linker marks functions with f, and inlined ones with i. */
    rest = text_skip_blanks(rest);
    text_take(&rest, "f ");
    text_take(&rest, "i ");
    const char *library = text_find_last(rest, ":");
    public->object = name_stem(
        source_path_name(text_trim(library ? text_between(library + 1, text_end(rest)) : rest)));
    map->model->layout.is64 |= !map->source->image && number.size > 8;
    return number.size >= 8 && scan_hex(&at, &public->address) == number.size &&
           public->object.size;
}

static bool is_compiler_data(struct text name)
{
    static const char *const prefixes[] = {
        ".", "$", "__imp_", "GCC_except_table", "_ZT", "_ZGV", "??_", "__real@", "__xmm@"};
    return text_starts_any(name, prefixes, COUNT_OF(prefixes));
}

/* The linker's own code, such as import thunks, lies in no input section. */
static uint64_t end_of_input(const struct listed_section *section, uint32_t offset)
{
    uint32_t input = ARRAY_FIND(section->inputs, offset);
    if (input != NONE && offset < section->inputs.items[input].end)
        return section->inputs.items[input].end;
    return input + 1 < section->inputs.count ? section->inputs.items[input + 1].offset
                                             : section->size;
}

/* A routine runs to the next, or to the end of its input section. */
static bool add_public(struct microsoft_map *map, struct public *public)
{
    struct model *model = map->model;
    const struct listed_section *section = public->section;
    if (!section || !section->rva || public->offset >= section->size ||
        strcmp(section->name, ".tls") == 0 ||
        (section->is_code ? *public->name.at == '.' : is_compiler_data(public->name))) {
        map->source->dropped.symbols++;
        return true;
    }
    uint32_t rva = (uint32_t)(section->rva + public->offset);
    uint32_t unit = row_decode(&map->reader, &public->object)
                        ? model_add_unit(model, public->object, LANGUAGE_CXX)
                        : NONE;
    if (unit == NONE || !row_decode(&map->reader, &public->name))
        return false;
    if (!section->is_code)
        return model_add_variable(model, unit, rva, public->name);
    return model_add_range(model, unit, rva,
                           end_of_input(section, (uint32_t) public->offset) - public->offset) &&
           model_add_routine(model, rva, 0, public->name);
}

static bool locate_section(struct microsoft_map *map, struct public *public)
{
    enum { THUNK_SIZE = 6 };
    struct listed_section *section = public->section;
    if (section)
        section->rva = public->address - map->base - public->offset;
    if (section && section->is_code)
        section->size = MAX(section->size, public->offset + THUNK_SIZE);
    return true;
}

static bool walk_publics(struct microsoft_map *map, uint64_t start,
                         bool (*visit)(struct microsoft_map *map, struct public *public))
{
    struct text row;
    struct public public;
    bool has_entry = false;
    line_reader_seek(&map->reader, start);
    while (next_row(&map->reader, &row) && !text_is(row, "Exports") &&
           !text_starts(row, "Line numbers for")) {
        if (text_starts(row, "entry point at") || text_is(row, "Static symbols"))
            has_entry = true;
        else if (!parse_public(map, row, &public))
            return row_malformed(&map->reader, row, "0001:00000110 name 0000000140001110 unit.o");
        else if (!visit(map, &public))
            return false;
    }
    return !map->reader.has_failed &&
           (has_entry || FAIL(map->reader.report, map->source->file.path,
                              "the map is cut short: it has no entry point line\nLink the program "
                              "again, and let the linker finish before converting."));
}

/* Here the map's numbers are those of the image's sections. */
static bool place_sections(struct microsoft_map *map)
{
    struct layout *layout = &map->model->layout;
    for (uint32_t i = 0; i < MAX_SECTIONS; i++) {
        struct listed_section *section = &map->sections[i];
        if (!map->source->image) {
            layout_append(layout, section->name, section->rva, section->size, section->is_code);
        } else if (section->is_code && section->size > layout->items[i].size) {
            return source_mismatch(map->source, map->reader.report,
                                   "section %s has %" PRIu64 " bytes in the map, and %" PRIu32
                                   " in the image",
                                   section->name, section->size, layout->items[i].size);
        } else {
            section->rva = layout->items[i].rva;
            section->size = layout->items[i].size;
        }
        if (!ARRAY_SORT(section->inputs) ||
            (section->rva &&
             !ARRAY_PUSH(map->model->segments,
                         (struct segment){i + 1, (uint32_t)section->rva, (uint32_t)section->size})))
            return false;
    }
    layout->base = map->base;
    if (!map->source->image)
        layout->machine = layout->is64 ? MACHINE_X64 : MACHINE_X86;
    return true;
}

static bool read_parts(struct microsoft_map *map)
{
    struct text row;
    if (!read_header(map))
        return false;
    while (next_row(&map->reader, &row) && !text_find(row, "Publics by Value"))
        if (!read_input_section(map, row))
            return false;
    /* Without the image, only the publics tell where each section lies. */
    uint64_t publics = line_reader_position(&map->reader);
    bool is_cut = publics >= map->source->file.size;
    return ((map->source->image && !is_cut) || walk_publics(map, publics, locate_section)) &&
           place_sections(map) && walk_publics(map, publics, add_public);
}

static bool read_microsoft_map(struct source *source, struct model *model, m2d_report *report)
{
    struct microsoft_map map = {.source = source, .model = model};
    line_reader_open(&map.reader, &source->file, source->encoding, report);
    bool succeeded = read_parts(&map);
    for (size_t i = 0; i < MAX_SECTIONS; i++)
        free(map.sections[i].inputs.items);
    return line_reader_close(&map.reader) && succeeded;
}

static bool is_microsoft_map(const struct file_head *head)
{
    return has_words(head->words, BASE_WORDS);
}

const struct source_kind MICROSOFT_MAP_SOURCE = {
    .name = "lld map",
    .extension = ".map",
    .recognise = is_microsoft_map,
    .rank = RANK_MAP,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 8,
    .line_advice = "This linker's maps never have any. Build with debug information, and it writes "
                   "a PDB itself.",
    .read = read_microsoft_map,
};

/* The DBI stream: the list of modules, what each contributes to the image, and the sections. */
#include "pe/image.h"
#include "write/pdb/streams.h"

enum { DBI_VERSION = 19990903, CONTRIBUTION_SIZE = 28 };
/* "New format, toolset 14.11". DIA reads less from a file that claims an older one. */
enum { BUILD_NUMBER = 0x8E0B };
enum {
    MAP_READ = 1,
    MAP_WRITE = 2,
    MAP_EXECUTE = 4,
    MAP_32_BIT = 8,
    MAP_SELECTOR = 0x100,
    MAP_ABSOLUTE = 0x200
};

static void put_contribution(const struct pdb *pdb, const struct range *range, struct buffer *out)
{
    const struct section *section = section_at(&pdb->model->layout, range->start);
    put_number(out, section_number(&pdb->model->layout, section), 4);
    put_number(out, range->start - section->rva, 4);
    put_number(out, range->end - range->start, 4);
    put_number(out, section->flags, 4);
    put_number(out, pdb->unit_modules[range->unit], 4);
    put_zeros(out, 8); /* no checksums */
}

static void put_module_entry(const struct pdb *pdb, size_t index, struct buffer *out)
{
    const struct model *model = pdb->model;
    bool is_linker = index == pdb->modules.count;
    struct pdb_module module = is_linker
                                   ? (struct pdb_module){.symbols_size = pdb->linker_symbols_size}
                                   : pdb->modules.items[index];
    const struct unit *unit = &model->units.items[module.first_unit];
    put_number(out, index, 4);
    if (is_linker) {
        const uint32_t nowhere[CONTRIBUTION_SIZE / 4] = {UINT16_MAX, 0, UINT32_MAX, 0, UINT16_MAX};
        put_bytes(out, nowhere, sizeof nowhere);
    } else {
        put_contribution(pdb, &model->ranges.items[unit->first_range], out);
    }
    put_number(out, 0, 2);
    put_number(out, STREAM_FIRST_MODULE + index, 2);
    put_number(out, module.symbols_size, 4);
    put_number(out, 0, 4); /* no lines in the old form */
    put_number(out, module.lines_size, 4);
    put_number(out, MIN(module.file_count, UINT16_MAX), 4);
    put_zeros(out, 12);
    put_string(out, is_linker ? text_of(LINKER_MODULE) : unit->name);
    put_string(out, is_linker ? text_of("") : unit->name);
    put_padding(out, 4);
}

static void put_section_map_entry(uint32_t flags, size_t frame, uint32_t size, struct buffer *out)
{
    put_number(out, flags, 2);
    put_zeros(out, 4);
    put_number(out, frame, 2);
    put_number(out, UINT32_MAX, 4); /* no name and no class */
    put_number(out, 0, 4);
    put_number(out, size, 4);
}

/* WinDbg needs it in the order of the sections. A last entry stands for absolute symbols. */
static void put_section_map(struct cursor table, struct buffer *out)
{
    size_t count = table.size / SECTION_HEADER_SIZE;
    put_number(out, count + 1, 2);
    put_number(out, count + 1, 2);
    for (size_t i = 0; i < count; i++) {
        struct section section = pe_parse_section(table.at + i * SECTION_HEADER_SIZE);
        uint32_t access = (section.flags >> 30 & 1 ? MAP_READ : 0) |
                          (section.flags >> 31 ? MAP_WRITE : 0) |
                          (section.flags & SECTION_EXECUTE ? MAP_EXECUTE : 0);
        put_section_map_entry(access | MAP_32_BIT | MAP_SELECTOR, i + 1, section.size, out);
    }
    put_section_map_entry(MAP_32_BIT | MAP_ABSOLUTE, count + 1, UINT32_MAX, out);
}

/* Its counts have 16 bits. Readers add up those of the modules, and ignore the others. */
static void put_file_lists(const struct pdb *pdb, struct buffer *out)
{
    put_number(out, pdb->modules.count + 1, 2);
    put_number(out, MIN(pdb->module_files.count, UINT16_MAX), 2);
    FOR_EACH (const struct pdb_module, module, pdb->modules)
        put_number(out, module->first_file, 2);
    put_number(out, pdb->module_files.count, 2);
    FOR_EACH (const struct pdb_module, module, pdb->modules)
        put_number(out, MIN(module->file_count, UINT16_MAX), 2);
    put_number(out, 0, 2);
    FOR_EACH (const struct pdb_module, module, pdb->modules)
        if (module->file_count)
            put_bytes(out, pdb->module_files.items + module->first_file,
                      4 * (size_t)MIN(module->file_count, UINT16_MAX));
    put_bytes(out, pdb->strings.items, pdb->files_size);
    put_padding(out, 4);
}

/* Sets the header's field to the size of the part that was written since *start. */
static void end_part(struct buffer *out, size_t field, size_t *start)
{
    buffer_patch(out, field, out->count - *start, 4);
    *start = out->count;
}

void pdb_put_dbi(const struct pdb *pdb, uint32_t age, struct cursor section_table,
                 struct buffer *out)
{
    enum {
        MODULES = 0,
        CONTRIBUTIONS = 4,
        SECTION_MAP = 8,
        FILES = 12,
        EXTRA = 24,
        EDIT_NAMES = 28,
        SIZES = 32
    };
    const uint16_t streams[] = {STREAM_GLOBALS, BUILD_NUMBER, STREAM_PUBLICS, 0, STREAM_RECORDS, 0};
    put_number(out, UINT32_MAX, 4);
    put_number(out, DBI_VERSION, 4);
    put_number(out, age, 4);
    put_bytes(out, streams, sizeof streams);
    size_t sizes = out->count;
    put_zeros(out, SIZES + 2);
    put_number(out, pdb->model->layout.machine, 2);
    put_zeros(out, 4);

    size_t start = out->count;
    for (size_t i = 0; i <= pdb->modules.count; i++)
        put_module_entry(pdb, i, out);
    end_part(out, sizes + MODULES, &start);
    /* Sorted and with no overlap, or samply refuses the file. */
    put_number(out, CONTRIBUTIONS_V60, 4);
    FOR_EACH (const struct range, range, pdb->model->ranges)
        put_contribution(pdb, range, out);
    end_part(out, sizes + CONTRIBUTIONS, &start);
    put_section_map(section_table, out);
    end_part(out, sizes + SECTION_MAP, &start);
    put_file_lists(pdb, out);
    end_part(out, sizes + FILES, &start);
    pdb_put_string_table((struct text){"", 1}, out);
    end_part(out, sizes + EDIT_NAMES, &start);
    for (size_t i = 0; i < EXTRA_STREAM_COUNT; i++)
        put_number(out,
                   i == EXTRA_SECTION_HEADERS                      ? STREAM_SECTION_HEADERS
                   : i == EXTRA_FRAMES && pdb->model->frames.count ? STREAM_FRAMES
                                                                   : NO_STREAM,
                   2);
    end_part(out, sizes + EXTRA, &start);
}

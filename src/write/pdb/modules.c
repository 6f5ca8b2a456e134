/* The module streams: each unit's procedure records, source files and lines. */
#include "pe/image.h"
#include "write/file_table.h"
#include "write/pdb/procedures.h"

enum { MAX_MODULES = 65000 };
enum { OBJNAME_FIELDS = 4, COMPILE_FIELDS = 22, SECTION_FIELDS = 16 };
enum {
    CV_LANGUAGE_CXX = 1,
    CV_LANGUAGE_PASCAL = 4,
    CV_LANGUAGE_LINK = 7,
    CV_PENTIUM = 0x07,
    CV_X64 = 0xD0,
    CV_ARM64 = 0xF6
};
enum { LINES_HEADER_SIZE = 20, BLOCK_HEADER_SIZE = 12, ROW_SIZE = 8 };

static const char PRODUCER[] = "map2dwarf " M2D_VERSION;

/* Walks the ranges of a module's units. Start with NULL. */
static const struct range *next_range(const struct model *model, const struct pdb_module *module,
                                      const struct range *range)
{
    uint32_t index = range ? range->next_of_unit : NONE;
    for (uint32_t unit = range ? range->unit + 1 : module->first_unit;
         index == NONE && unit < module->unit_end; unit++)
        index = model->units.items[unit].first_range;
    return index == NONE ? NULL : &model->ranges.items[index];
}

static void put_preamble(const struct layout *layout, struct text name, uint32_t language,
                         struct buffer *out)
{
    put_number(out, MODULE_SIGNATURE_C13, 4);
    uint8_t *at = put_record(out, S_OBJNAME, OBJNAME_FIELDS, name);
    if (at)
        memset(at, 0, OBJNAME_FIELDS);
    at = put_record(out, S_COMPILE3, COMPILE_FIELDS, text_of(PRODUCER));
    if (!at)
        return;
    memset(at, 0, COMPILE_FIELDS);
    at = store(store(at, language, 4),
               layout->machine == MACHINE_ARM64 ? CV_ARM64
               : layout->is64                   ? CV_X64
                                                : CV_PENTIUM,
               2);
    /* Microsoft's debuggers take a low back-end version for that of an ancient tool. */
    store(at + 8, 14, 2);
}

bool pdb_plan_modules(struct pdb *pdb)
{
    const struct model *model = pdb->model;
    uint32_t units_each = (uint32_t)(model->units.count / MAX_MODULES + 1), room = 0;
    for (uint32_t i = 0; i < model->units.count; i++) {
        if (model->units.items[i].first_range == NONE)
            continue;
        if (!room && !ARRAY_PUSH(pdb->modules, (struct pdb_module){.first_unit = i}))
            return false;
        room = (room ? room : units_each) - 1;
        pdb->unit_modules[i] = (uint32_t)pdb->modules.count - 1;
        pdb->modules.items[pdb->modules.count - 1].unit_end = i + 1;
    }
    return true;
}

/* Sets `entries`: for each file of the table, the offset by which lines name it. */
static void put_checksums(struct pdb *pdb, const struct file_table *files, uint32_t *entries,
                          struct buffer *out)
{
    const struct model *model = pdb->model;
    put_number(out, SUBSECTION_CHECKSUMS, 4);
    size_t length = begin_length(out, 4);
    FOR_EACH (const uint32_t, file, *files) {
        if (!pdb->name_offsets[*file]) {
            pdb->name_offsets[*file] = (uint32_t)pdb->strings.count;
            put_string(&pdb->strings, model->files.items[*file]);
        }
        out->has_failed |= !ARRAY_PUSH(pdb->module_files, pdb->name_offsets[*file]);
        bool has_md5 = model->file_facts && model->file_facts[*file].has_md5;
        entries[*file] = (uint32_t)(out->count - length - 4);
        put_number(out, pdb->name_offsets[*file], 4);
        put_number(out, has_md5 ? MD5_SIZE : 0, 1);
        put_number(out, has_md5 ? CHECKSUM_MD5 : CHECKSUM_NONE, 1);
        if (has_md5)
            put_bytes(out, model->file_facts[*file].md5, MD5_SIZE);
        put_padding(out, 4);
    }
    end_length(out, length, 4);
}

/* samply reads one subsection for a routine, and lends a neighbour's lines to one that has none. */
static void put_lines(const struct model *model, const struct routine *routine, struct lines lines,
                      const uint32_t *entries, struct buffer *out)
{
    uint8_t *start =
        buffer_room(out, LINES_HEADER_SIZE + lines.count * (BLOCK_HEADER_SIZE + ROW_SIZE));
    if (!start)
        return;
    uint8_t *at = store(store(store_place(start + 8, &model->layout, routine->start), 0, 2),
                        routine->size, 4);
    for (size_t next = 0; next < lines.count;) {
        uint8_t *block = at;
        size_t first = next;
        uint32_t file = line_in(lines, first).file;
        for (at += BLOCK_HEADER_SIZE; next < lines.count && line_in(lines, next).file == file;
             next++) {
            struct line line = line_in(lines, next);
            at = store(store(at, line.rva - routine->start, 4),
                       (line.number <= LINE_NUMBER_MASK ? line.number : 0) | LINE_IS_STATEMENT, 4);
        }
        store(store(store(block, entries[file], 4), next - first, 4), (uint64_t)(at - block), 4);
    }
    store(store(start, SUBSECTION_LINES, 4), (uint64_t)(at - start - 8), 4);
    buffer_advance(out, at);
    buffer_drain(out);
}

/* In inlined code, the routine's own line is that of the call. */
static void put_own_lines(struct procedure_writer *writer, const struct routine *routine)
{
    const struct model *model = writer->pdb->model;
    const struct scope *root = scope_of(model, routine);
    struct buffer *out = &writer->stream->buffer;
    struct line_table rows = {0};
    if (!root || !has_inlined_calls(root)) {
        put_lines(model, routine, lines_of(model, routine), writer->file_entries, out);
        return;
    }
    bool succeeded = list_frame_lines(model, routine, root, &writer->lines);
    uint32_t file = NONE;
    FOR_EACH (const struct line_span, line, writer->lines) {
        file = line->number ? line->file : file;
        succeeded =
            succeeded &&
            (file == NONE || line_table_add(&rows, (struct line){line->start, line->number, file}));
    }
    out->has_failed |= !succeeded;
    put_lines(model, routine, lines_between(&rows, 0, rows.count), writer->file_entries, out);
    line_table_free(&rows);
}

static void put_inlinees(struct procedure_writer *writer)
{
    struct buffer *out = &writer->stream->buffer;
    if (!writer->inlinees.count)
        return;
    put_number(out, SUBSECTION_INLINEES, 4);
    size_t length = begin_length(out, 4);
    put_number(out, 0, 4); /* each has one file */
    put_bytes(out, writer->inlinees.items, writer->inlinees.count * sizeof(struct inlinee));
    end_length(out, length, 4);
    writer->inlinees.count = 0;
    free(writer->inlinee_indices.slots);
    writer->inlinee_indices = (struct number_map){0};
}

/* Inlined calls name their files as the lines do, so the files are numbered first. */
static void put_module(struct procedure_writer *writer, struct pdb_module *module,
                       struct file_table *files, struct buffer *checksums)
{
    struct pdb *pdb = writer->pdb;
    struct buffer *out = &writer->stream->buffer;
    const struct model *model = pdb->model;
    const struct unit *unit = &model->units.items[module->first_unit];
    file_table_clear(files);
    for (const struct range *range = NULL; (range = next_range(model, module, range));)
        file_table_add(files, model, range);
    module->first_file = (uint32_t)pdb->module_files.count;
    module->file_count = (uint32_t)files->count;
    checksums->count = 0;
    if (files->count)
        put_checksums(pdb, files, writer->file_entries, checksums);

    put_preamble(&model->layout, unit->name,
                 unit->language == LANGUAGE_PASCAL ? CV_LANGUAGE_PASCAL : CV_LANGUAGE_CXX, out);
    for (const struct range *range = NULL; (range = next_range(model, module, range));) {
        FOR_EACH (const struct routine, routine, routines_of(model, range)) {
            pdb->procedures[routine - model->routines.items] = (struct pdb_procedure){
                (uint32_t)(module - pdb->modules.items), msf_stream_offset(writer->stream)};
            put_procedure(writer, routine);
        }
    }
    module->symbols_size = msf_stream_offset(writer->stream);
    put_text(out, buffer_text(checksums));
    put_inlinees(writer);
    for (const struct range *range = NULL;
         files->count && (range = next_range(model, module, range));)
        FOR_EACH (const struct routine, routine, routines_of(model, range))
            put_own_lines(writer, routine);
    module->lines_size = msf_stream_offset(writer->stream) - module->symbols_size;
    put_number(out, 0, 4); /* no references to globals */
}

bool pdb_write_modules(struct pdb *pdb, struct msf_writer *stream)
{
    struct file_table files;
    struct buffer checksums = {0};
    struct procedure_writer writer = {.pdb = pdb,
                                      .stream = stream,
                                      .file_entries =
                                          array_new(pdb->model->files.count, sizeof(uint32_t))};
    bool succeeded = file_table_new(&files, pdb->model) && writer.file_entries;
    put_number(&pdb->strings, 0, 1);
    for (size_t i = 0; succeeded && !stream->buffer.has_failed && i < pdb->modules.count; i++) {
        put_module(&writer, &pdb->modules.items[i], &files, &checksums);
        msf_end_stream(stream, STREAM_FIRST_MODULE + i);
    }
    pdb->files_size = pdb->strings.count;
    file_table_free(&files);
    free(writer.file_entries);
    free(writer.inlinees.items);
    free(writer.inlinee_indices.slots);
    free(writer.lines.items);
    free(writer.lines.calls.items);
    buffer_close(&writer.scratch);
    return buffer_close(&checksums) && succeeded && !pdb->strings.has_failed;
}

void pdb_write_linker_module(struct pdb *pdb, struct cursor section_table,
                             struct msf_writer *writer)
{
    enum { PAGE_ALIGNMENT = 12 };
    struct buffer *out = &writer->buffer;
    put_preamble(&pdb->model->layout, text_of(LINKER_MODULE), CV_LANGUAGE_LINK, out);
    for (uint32_t number = 1; section_table.size >= SECTION_HEADER_SIZE; number++) {
        struct section section =
            pe_parse_section(take_bytes(&section_table, SECTION_HEADER_SIZE).at);
        uint8_t *at = put_record(out, S_SECTION, SECTION_FIELDS, text_of(section.name));
        if (at)
            store(store(store(store(store(at, number, 2), PAGE_ALIGNMENT, 2), section.rva, 4),
                        section.size, 4),
                  section.flags, 4);
    }
    pdb->linker_symbols_size = msf_stream_offset(writer);
    put_number(out, 0, 4);
    msf_end_stream(writer, STREAM_FIRST_MODULE + pdb->modules.count);
}

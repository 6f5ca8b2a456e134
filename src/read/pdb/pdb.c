/* A PDB as a source: ours, lld-link's or Microsoft's. Types and local variables are not read. */
#include "read/parts.h"
#include "read/pdb/reader.h"

static bool parse_dbi(struct pdb_reader *reader, struct dbi *dbi)
{
    struct cursor in = cursor_of(&reader->dbi);
    bool is_known = take32(&in) == UINT32_MAX;
    skip(&in, 16); /* the version, the age, the streams of two hash tables, and build numbers */
    dbi->records_stream = take16(&in);
    skip(&in, 2); /* another build number */
    struct cursor sizes = take_bytes(&in, 24), last_sizes = take_bytes(&in, 8);
    skip(&in, 2); /* flags */
    dbi->machine = take16(&in);
    skip(&in, 4); /* padding */
    dbi->modules = take_bytes(&in, take32(&sizes));
    dbi->contributions = take_bytes(&in, take32(&sizes));
    dbi->section_map = take_bytes(&in, take32(&sizes));
    skip(&in, take32(&sizes)); /* source files, which the modules also list */
    skip(&in, take32(&sizes)); /* type servers */
    uint32_t extra_size = take32(&last_sizes);
    skip(&in, take32(&last_sizes)); /* names for edit and continue */
    dbi->extra = take_bytes(&in, extra_size);
    return (is_known && !in.is_short) || msf_damaged(&reader->msf, "DBI stream");
}

static uint32_t extra_stream(const struct dbi *dbi, size_t index)
{
    struct cursor number = cursor_at(dbi->extra, 2 * index);
    return number.size >= 2 ? take16(&number) : NO_STREAM;
}

/* map2pdb writes no section headers, but the sections follow each other in any case. */
static void imagine_sections(struct cursor section_map, struct layout *layout)
{
    enum { ENTRY_SIZE = 20, EXECUTE = 4 };
    uint64_t rva = PE_PAGE_SIZE;
    skip(&section_map, 4); /* the number of entries, twice */
    while (section_map.size >= ENTRY_SIZE) {
        const uint8_t *entry = take_bytes(&section_map, ENTRY_SIZE).at;
        uint32_t size = MAX(load32(entry + 16), 1);
        layout_append(layout, "", rva, size, load16(entry) & EXECUTE);
        rva += align_up(size, PE_PAGE_SIZE);
    }
}

static bool read_layout(struct pdb_reader *reader, const struct dbi *dbi)
{
    struct layout *layout = &reader->layout;
    *layout = (struct layout){.machine = dbi->machine,
                              .is64 = dbi->machine == MACHINE_X64 || dbi->machine == MACHINE_ARM64};
    if (!msf_load(&reader->msf, reader->msf.own_stream, &reader->stream))
        return false;
    struct cursor in = cursor_of(&reader->stream);
    layout->base = take(&in, 8);
    if (!msf_load(&reader->msf, extra_stream(dbi, EXTRA_SECTION_HEADERS), &reader->stream))
        return false;
    for (in = cursor_of(&reader->stream);
         in.size >= SECTION_HEADER_SIZE && layout->count < MAX_SECTIONS;)
        layout->items[layout->count++] = pe_parse_section(take_bytes(&in, SECTION_HEADER_SIZE).at);
    if (!layout->count)
        imagine_sections(dbi->section_map, layout);
    return layout_sound_count(layout) == layout->count ||
           msf_damaged(&reader->msf, "section headers");
}

static bool read_module_list(struct pdb_reader *reader, struct cursor in)
{
    while (in.size) {
        size_t size_before = in.size;
        skip(&in, 34); /* a handle, its first contribution, and flags */
        struct module module = {.stream = take16(&in)};
        module.symbols_size = take32(&in);
        module.old_lines_size = take32(&in);
        module.lines_size = take32(&in);
        skip(&in, 16); /* its number of files, and three offsets */
        module.name = take_string(&in);
        take_string(&in);                                     /* the object file or library */
        skip(&in, MIN((in.size - size_before) % 4, in.size)); /* padding */
        if (in.is_short || reader->modules.count == NO_STREAM)
            return msf_damaged(&reader->msf, "list of modules");
        if (!ARRAY_PUSH(reader->modules, module))
            return false;
    }
    return true;
}

static bool read_contributions(struct pdb_reader *reader, struct cursor in)
{
    enum { SECTION_AT = 0, OFFSET_AT = 4, SIZE_AT = 8, MODULE_AT = 16 };
    size_t entry_size = take32(&in) == CONTRIBUTIONS_V2 ? 32 : 28;
    while (in.size >= entry_size) {
        const uint8_t *entry = take_bytes(&in, entry_size).at;
        uint32_t rva =
            rva_of(&reader->layout, load16(entry + SECTION_AT), load32(entry + OFFSET_AT));
        struct contribution contribution = {load16(entry + MODULE_AT), rva,
                                            load32(entry + SIZE_AT)};
        if (rva && contribution.module < reader->modules.count &&
            !ARRAY_PUSH(reader->contributions, contribution))
            return false;
    }
    return ARRAY_SORT(reader->contributions);
}

static bool read_modules(struct pdb_reader *reader)
{
    for (uint32_t i = 0; i < reader->modules.count; i++)
        if (!pdb_read_module(reader, i))
            return false;
    reader->procedure_count = reader->model->routines.count;
    return ARRAY_SORT(reader->model->routines) && model_settle_ranges(reader->model);
}

static bool has_procedure(const struct pdb_reader *reader, uint32_t rva)
{
    const struct routine *procedures = reader->model->routines.items;
    uint32_t index = find_by_key(procedures, reader->procedure_count, sizeof *procedures, rva);
    return index != NONE &&
           rva <= MAX(routine_end(&procedures[index]) - 1, procedures[index].start);
}

/* Publics name the code that has no procedure record, which in map2pdb's files is all of it. */
static bool add_global(struct pdb_reader *reader, uint16_t kind, struct cursor in)
{
    struct model *model = reader->model;
    skip(&in, 4); /* flags, or the type */
    uint32_t rva = take_rva(model, &in);
    bool is_code = rva && section_is_code(section_at(&model->layout, rva));
    if (!rva || (kind == S_PUB32 ? !is_code || has_procedure(reader, rva) : !model->units.count))
        return true;
    struct text name = take_string(&in);
    const struct range *range = model_range_at(model, rva, NULL);
    return decode_pdb_name(reader, &name) &&
           (kind == S_PUB32 ? model_add_routine(model, rva, 0, name)
                            : model_add_variable(model, range ? range->unit : 0, rva, name));
}

static bool read_globals(struct pdb_reader *reader, const struct dbi *dbi)
{
    uint16_t kind;
    if (!msf_load(&reader->msf, dbi->records_stream, &reader->stream))
        return false;
    struct cursor in = cursor_of(&reader->stream);
    while (in.size && !in.is_short) {
        struct cursor fields = take_record(&in, &kind);
        if ((kind == S_PUB32 || kind == S_GDATA32 || kind == S_LDATA32) &&
            !add_global(reader, kind, fields))
            return false;
    }
    return !in.is_short || msf_damaged(&reader->msf, "symbol records");
}

static bool check_identity(struct source *source, const struct msf_file *msf)
{
    struct build_id id;
    char ours[BUILD_ID_TEXT_SIZE], theirs[BUILD_ID_TEXT_SIZE];
    if (!pe_read_build_id(source->image, &id))
        return source_mismatch(source, msf->report, "the image is bound to no PDB");
    build_id_text(id.guid, id.age, ours);
    build_id_text(msf->guid, msf->age, theirs);
    return strcmp(ours, theirs) == 0 ||
           source_mismatch(
               source, msf->report,
               "it is another build's PDB: its GUID and age are %s, and the image asks for %s",
               theirs, ours);
}

/* Reads what all modules need. close_reader must follow. */
static bool open_reader(struct pdb_reader *reader, struct source *source, m2d_report *report)
{
    *reader = (struct pdb_reader){
        .source = source, .decoder = {.encoding = source->encoding, .is_mostly_utf8 = true}};
    struct msf_file *msf = &reader->msf;
    struct dbi *dbi = &reader->parts;
    if (!msf_file_open(msf, &source->file, report) ||
        (source->image && !check_identity(source, msf)) ||
        !msf_load(msf, STREAM_DBI, &reader->dbi) || !parse_dbi(reader, dbi))
        return false;
    source->is_own = msf->own_stream != NO_STREAM;
    uint32_t moves = extra_stream(dbi, EXTRA_OMAP_FROM_SOURCE);
    if (moves < msf->streams.count && msf->streams.items[moves].size)
        return FAIL(msf->report, source->file.path,
                    "its code was rearranged after linking (OMAP), which map2dwarf does not "
                    "follow\nUse the PDB as the linker wrote it.");
    if (source->image)
        reader->layout = source->image->layout;
    return (source->image || read_layout(reader, dbi)) && read_module_list(reader, dbi->modules) &&
           read_contributions(reader, dbi->contributions) &&
           msf_load(msf, msf->names_stream, &reader->names);
}

static void close_reader(struct pdb_reader *reader)
{
    msf_file_close(&reader->msf);
    name_decoder_free(&reader->decoder);
    buffer_close(&reader->dbi);
    buffer_close(&reader->names);
    buffer_close(&reader->ids);
    free(reader->id_offsets.items);
    buffer_close(&reader->stream);
    free(reader->modules.items);
    free(reader->contributions.items);
}

static bool read_pdb(struct source *source, struct model *model, m2d_report *report)
{
    struct pdb_reader reader;
    bool succeeded = open_reader(&reader, source, report);
    reader.model = model;
    model->layout = reader.layout;
    succeeded = succeeded && read_modules(&reader) && read_globals(&reader, &reader.parts);
    close_reader(&reader);
    return succeeded;
}

static bool open_parts(struct source *source, struct layout *layout, struct part_index *index,
                       void **state, m2d_report *report)
{
    struct pdb_reader *reader = *state = array_zeroed(1, sizeof *reader);
    if (!reader || !open_reader(reader, source, report))
        return false;
    *layout = reader->layout;
    index->part_count = (uint32_t)reader->modules.count;
    index->is_partial = !source->is_own; /* some of its code may have only a public */
    FOR_EACH (const struct contribution, given, reader->contributions)
        if (!ARRAY_PUSH(index->spans,
                        (struct part_span){given->rva,
                                           given->rva + MIN(given->size, UINT32_MAX - given->rva),
                                           given->module}))
            return false;
    return true;
}

static bool read_part(void *state, uint32_t part, struct model *model, m2d_report *report)
{
    struct pdb_reader *reader = state;
    reader->model = model;
    reader->msf.report = report;
    return pdb_read_module(reader, part);
}

static void close_parts(void *reader)
{
    if (reader)
        close_reader(reader);
    free(reader);
}

static bool list_framed(struct source *source, struct span_list *framed, m2d_report *report)
{
    struct pdb_reader reader;
    bool succeeded =
        open_reader(&reader, source, report) &&
        msf_load(&reader.msf, extra_stream(&reader.parts, EXTRA_FRAMES), &reader.stream);
    struct cursor in = cursor_of(&reader.stream);
    skip(&in, in.size % FRAME_RECORD_SIZE); /* some writers put a pointer first */
    while (succeeded && in.size) {
        const uint8_t *record = take_bytes(&in, FRAME_RECORD_SIZE).at;
        if (load32(record + FRAME_FLAGS_AT) & IS_FUNCTION_START)
            succeeded = ARRAY_PUSH(
                *framed, (struct span){load32(record), load32(record) + load32(record + 4)});
    }
    close_reader(&reader);
    return succeeded;
}

static bool is_pdb(const struct file_head *head)
{
    return msf_recognise(head->file);
}

const struct source_kind PDB_SOURCE = {
    .name = "PDB",
    .recognise = is_pdb,
    .rank = RANK_FULL,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 32,
    .line_advice = "Write the PDB from a source that has them.",
    .read = read_pdb,
    .list_framed = list_framed,
    .by_parts = &(const struct part_reader){open_parts, read_part, close_parts},
};

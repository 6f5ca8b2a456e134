/* The order of a PDB's streams, and the small ones. */
#include "base/parallel.h"
#include "read/pdb/msf.h"
#include "write/pdb/spelling.h"
#include "write/pdb/streams.h"

enum { INFO_VERSION = 20000404, FEATURE_HAS_IDS = 20140508 };

static void pdb_free(struct pdb *pdb);

static struct pdb *pdb_new(const struct model *model, struct staged *staged, uint32_t block_size)
{
    struct pdb *pdb = array_zeroed(1, sizeof *pdb);
    if (!pdb)
        return NULL;
    pdb->model = model;
    pdb->unit_modules = array_new(model->units.count, sizeof *pdb->unit_modules);
    pdb->procedures = array_new(model->routines.count, sizeof *pdb->procedures);
    pdb->name_offsets = array_zeroed(model->files.count + 1, sizeof *pdb->name_offsets);
    if (pdb->unit_modules && pdb->procedures && pdb->name_offsets && pdb_plan_modules(pdb)) {
        size_t count = STREAM_FIRST_MODULE + pdb->modules.count + 1;
        pdb->msf = (struct msf){staged, block_size ? block_size : MSF_DEFAULT_BLOCK,
                                array_zeroed(count, sizeof(struct msf_extent)), count};
    }
    if (pdb->msf.streams)
        return pdb;
    pdb_free(pdb);
    return NULL;
}

static void pdb_free(struct pdb *pdb)
{
    if (!pdb)
        return;
    free(pdb->msf.streams);
    pdb_types_free(&pdb->types);
    type_stream_free(&pdb->ids);
    free(pdb->modules.items);
    free(pdb->unit_modules);
    free(pdb->procedures);
    free(pdb->module_files.items);
    buffer_close(&pdb->strings);
    free(pdb->name_offsets);
    free(pdb->frames_parts.items);
    free(pdb->programs);
    free(pdb->records);
    free(pdb->by_name);
    free(pdb);
}

/* One task writes the modules and the records, while the other sorts the symbols. */
static bool write_bulk(void *context, size_t task, m2d_report *report)
{
    struct pdb *pdb = context;
    if (task == 1)
        return pdb_order_by_name(pdb);
    struct msf_writer writer;
    struct buffer *out = msf_open(&writer, &pdb->msf, pdb->msf.block_size, report);
    bool succeeded = pdb_types_start(&pdb->types, pdb->model) && pdb_write_modules(pdb, &writer) &&
                     pdb_write_records(pdb, &writer);
    pdb->end = writer.stream_start;
    return buffer_close(out) && succeeded && pdb_plan_frames(pdb);
}

/* Each task writes a part of the frames, and the last one the tables that follow them. */
static bool write_tables_and_frames(void *context, size_t task, m2d_report *report)
{
    struct pdb *pdb = context;
    if (task < pdb->frames_parts.count)
        return pdb_write_frames(pdb, task, report);
    struct msf_writer writer;
    struct buffer *out = msf_open(&writer, &pdb->msf, pdb->end, report);
    pdb_write_tables(pdb, &writer);
    pdb->end = writer.stream_start;
    return buffer_close(out);
}

static bool pdb_write_symbols(struct pdb *pdb, unsigned threads, m2d_report *report)
{
    /* No file is smaller: a routine's name is in three records, and a line takes eight bytes. */
    enum { LEAST_FOR_A_ROUTINE = 72 };
    uint64_t least = 0;
    FOR_EACH (const struct routine, routine, pdb->model->routines)
        least +=
            LEAST_FOR_A_ROUTINE + 3 * pdb_name(routine->name).size + 8ULL * routine->line_count;
    staged_reserve(pdb->msf.staged, least);
    if (!parallel_run(2, threads, write_bulk, pdb, report))
        return false;
    staged_reserve(pdb->msf.staged, pdb->end);
    return parallel_run(1 + pdb->frames_parts.count, threads, write_tables_and_frames, pdb, report);
}

static void put_named_streams(struct buffer *out)
{
    static const struct {
        const char *name;
        uint32_t stream;
    } named[] = {{"/LinkInfo", STREAM_LINK_INFO},
                 {PDB_NAMES_STREAM, STREAM_NAMES},
                 {PDB_OWN_STREAM, STREAM_OWN}};
    enum { SLOTS = 8 };
    uint32_t slots[SLOTS][2], present = 0;
    size_t length = begin_length(out, 4);
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        uint32_t slot = pdb_hash(text_of(named[i].name)) % SLOTS;
        while (present >> slot & 1)
            slot = (slot + 1) % SLOTS;
        present |= 1U << slot;
        slots[slot][0] = (uint32_t)(out->count - length - 4);
        slots[slot][1] = named[i].stream;
        put_string(out, text_of(named[i].name));
    }
    end_length(out, length, 4);
    const uint32_t header[] = {COUNT_OF(named), SLOTS, 1, present, 0};
    put_bytes(out, header, sizeof header);
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (present >> slot & 1)
            put_bytes(out, slots[slot], sizeof slots[slot]);
    put_number(out, 0, 4);
}

static void put_info(struct digest guid, uint32_t age, struct buffer *out)
{
    put_number(out, INFO_VERSION, 4);
    put_bytes(out, guid.bytes, 4); /* in place of a time stamp */
    put_number(out, age, 4);
    put_bytes(out, guid.bytes, DIGEST_SIZE);
    put_named_streams(out);
    put_number(out, FEATURE_HAS_IDS, 4);
}

static bool pdb_finish(struct pdb *pdb, struct digest guid, uint32_t age,
                       struct cursor section_table, m2d_report *report)
{
    struct msf_writer writer;
    struct buffer *out = msf_open(&writer, &pdb->msf, pdb->end, report);
    pdb_write_linker_module(pdb, section_table, &writer);
    put_bytes(out, section_table.at, section_table.size);
    msf_end_stream(&writer, STREAM_SECTION_HEADERS);
    pdb_put_string_table(buffer_text(&pdb->strings), out);
    msf_end_stream(&writer, STREAM_NAMES);
    pdb_put_dbi(pdb, age, section_table, out);
    msf_end_stream(&writer, STREAM_DBI);
    type_stream_write(&pdb->types.stream, STREAM_TYPES, STREAM_TYPE_HASHES, &writer);
    type_stream_write(&pdb->ids, STREAM_IDS, STREAM_ID_HASHES, &writer);
    put_number(out, pdb->model->layout.base, 8);
    msf_end_stream(&writer, STREAM_OWN);
    put_info(guid, age, out);
    msf_end_stream(&writer, STREAM_INFO);
    return msf_finish(&writer);
}

/* The section table of the image as it will ship. With no image, the one that the source
 * implies. */
static bool put_section_table(const struct build *build, struct buffer *out, m2d_report *report)
{
    if (build->image) {
        const struct pe_image *result = build->await_result(build->context);
        if (!result)
            return false;
        struct view table =
            view_slice(&result->file, result->table_at, result->layout.count * SECTION_HEADER_SIZE);
        return view_copy(&table, out, report);
    }
    FOR_EACH (const struct section, section, build->model->layout) {
        uint8_t header[SECTION_HEADER_SIZE] = {0};
        pe_store_section(header, section);
        put_bytes(out, header, sizeof header);
    }
    return !out->has_failed;
}

static bool write_pdb(const struct build *build, struct staged *staged, m2d_report *report)
{
    struct buffer table = {0};
    struct model spelled;
    struct pdb *pdb = pdb_spelling(build->model, build->threads, &spelled)
                          ? pdb_new(&spelled, staged, build->options->pdb_block_size)
                          : NULL;
    bool succeeded = pdb && pdb_write_symbols(pdb, build->threads, report) &&
                     put_section_table(build, &table, report) &&
                     pdb_finish(pdb, build->id->guid, build->id->age, cursor_of(&table), report);
    buffer_close(&table);
    pdb_free(pdb);
    pdb_spelling_free(&spelled);
    return succeeded;
}

static bool has_mark(const struct view *file, struct digest *id)
{
    struct msf_file msf;
    bool is_ours = msf_file_open(&msf, file, NULL) && msf.own_stream != NO_STREAM;
    *id = msf.guid;
    msf_file_close(&msf);
    return is_ours;
}

const struct output_kind PDB_OUTPUT = {
    .option = "pdb",
    .key = "pdb",
    .extension = ".pdb",
    .option_at = offsetof(m2d_options, pdb),
    .outcome_at = offsetof(m2d_outcome, pdb),
    .has_mark = has_mark,
    .write = write_pdb,
};

/* Joins the writers to their containers. */
#include <stdio.h>

#include "base/parallel.h"
#include "base/path.h"
#include "job/conversion.h"
#include "write/coff_symbols.h"
#include "write/dwarf/dwarf.h"
#include "write/elf.h"
#include "write/pdb/pdb.h"
#include "write/perf_map.h"

struct outputs {
    struct conversion *conversion;
    struct dwarf dwarf;
    struct pdb *pdb;
};

static bool derive_id(struct conversion *conversion)
{
    const m2d_options *options = conversion->space.options;
    struct build_id *id = &conversion->id;
    const char *pdb = conversion->space.job->sides[SIDE_PDB];
    const char *stored = options->pdb_path ? options->pdb_path : pdb ? path_name(pdb) : "";
    /* What shows in the PDB, beside the model and the image. */
    const uint32_t form[] = {options->no_dwarf, conversion->space.job->sides[SIDE_SPLIT] != NULL,
                             options->pdb_block_size};
    *id = (struct build_id){.guid = conversion->original.digest, .age = 1};
    snprintf(id->pdb_path, sizeof id->pdb_path, "%s", stored);
    digest_extend(&id->guid, M2D_VERSION, sizeof M2D_VERSION);
    digest_extend(&id->guid, form, sizeof form);
    return model_digest(&conversion->model, conversion->space.threads, &id->guid,
                        conversion->space.report);
}

/* An image keeps the id that it has, unless it is about to be bound to a new PDB. */
static bool choose_id(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    bool wants_pdb = space->job->sides[SIDE_PDB];
    if (space->options->read_only)
        conversion->has_foreign_id =
            space->job->has_image && pe_read_build_id(&space->current, &conversion->id);
    else if (!wants_pdb)
        conversion->has_foreign_id = pe_read_build_id(&conversion->original.image, &conversion->id);
    if (space->options->read_only && wants_pdb &&
        !(conversion->has_foreign_id && *conversion->id.pdb_path))
        NOTE(space->report, M2D_HINT, space->job->sides[SIDE_PDB],
             "no image is bound to it, so a debugger loads it only when told to\n"
             "In WinDbg use .reload /i. A conversion that may edit the image binds it.");
    return conversion->has_foreign_id || derive_id(conversion);
}

static struct pe_additions dwarf_additions(struct outputs *outputs)
{
    const struct model *model = &outputs->conversion->model;
    struct pe_additions additions = {.least_size = dwarf_least_size(model),
                                     .symbols = coff_symbols(model)};
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        additions.parts[additions.part_count++] =
            (struct pe_part){DWARF_SECTIONS[i].name, DWARF_SECTIONS[i].write, &outputs->dwarf};
    return additions;
}

static bool write_debug_file(struct outputs *outputs, struct debug_link *link, m2d_report *report)
{
    struct conversion *conversion = outputs->conversion;
    struct staged *staged = conversion->sides[SIDE_SPLIT];
    struct build_id id = {.guid = conversion->id.guid, .age = conversion->id.age};
    struct pe_additions additions = dwarf_additions(outputs);
    additions.id = &id;
    snprintf(link->name, sizeof link->name, "%s", path_name(staged->path));
    if (!conversion->space.job->has_image)
        return FAIL(report, conversion->space.job->image,
                    "--split needs the image, and none lies beside it\nName the image, and pass "
                    "this file with --from.");
    if (!pe_write_debug_file(&conversion->original.image, &additions, staged, report))
        return false;
    struct view written = staged_view(staged);
    return !staged->file || !conversion->space.image_output ||
           debug_link_crc(&written, conversion->space.threads, &link->crc, report);
}

static bool write_image(struct outputs *outputs, m2d_report *report)
{
    struct conversion *conversion = outputs->conversion;
    struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->original.image;
    struct pe_additions additions = {0};
    struct debug_link link = {0};
    if (conversion->sides[SIDE_SPLIT]) {
        if (!write_debug_file(outputs, &link, report))
            return false;
        additions.parts[additions.part_count++] =
            (struct pe_part){DEBUG_LINK_SECTION, pe_put_debug_link, &link};
    } else if (!space->options->no_dwarf && space->image_output) {
        additions = dwarf_additions(outputs);
    }
    if (!space->image_output)
        return true;
    /* The JCL reads TD32 only while that is the sole entry of the debug directory. */
    if (outputs->pdb || !(pe_has_td32(image) || pe_debug_data(image, DEBUG_TYPE_CODEVIEW).size))
        additions.id = &conversion->id;
    bool succeeded = pe_edit(&conversion->original, &additions, space->image_output, space->threads,
                             &conversion->result, report);
    space->job->outcome.bytes_added =
        (int64_t)conversion->result.file_size - (int64_t)image->file.size;
    return succeeded;
}

static bool write_bulk(void *context, size_t task, m2d_report *report)
{
    struct outputs *outputs = context;
    struct workspace *space = &outputs->conversion->space;
    if (task == 0)
        return write_image(outputs, report);
    return !outputs->pdb || pdb_write_symbols(outputs->pdb, space->threads, report);
}

static bool finish_pdb(struct outputs *outputs)
{
    struct conversion *conversion = outputs->conversion;
    const struct pe_image *image = &conversion->result.image;
    m2d_report *report = conversion->space.report;
    uint8_t table[MAX_SECTIONS * SECTION_HEADER_SIZE] = {0};
    const struct layout *layout =
        conversion->space.job->has_image ? &image->layout : &conversion->model.layout;
    size_t size = layout->count * SECTION_HEADER_SIZE;
    for (size_t i = 0; i < layout->count && !conversion->space.job->has_image; i++)
        pe_store_section(table + i * SECTION_HEADER_SIZE, &layout->items[i]);
    return (!conversion->space.job->has_image ||
            view_read(&image->file, image->table_at, table, size, report)) &&
           pdb_finish(outputs->pdb, conversion->id.guid, conversion->id.age,
                      cursor_over(table, size), report);
}

/* These give addresses as they are at run time. */
static bool write_for_linux(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    struct staged *elf = conversion->sides[SIDE_ELF], *perf_map = conversion->sides[SIDE_PERF_MAP];
    struct model loaded = conversion->model;
    if (space->options->load_address)
        loaded.layout.base = space->options->load_address;
    if ((elf || perf_map) && !loaded.layout.base)
        return FAIL(space->report, space->job->image,
                    "it does not record the image's base\nPass --load-address, or put the image "
                    "beside it.");
    if (elf && !elf_write(&loaded, conversion->id.guid,
                          space->job->has_image ? &conversion->original.image : NULL,
                          &conversion->result.image.layout, elf, space->report))
        return false;
    if (!perf_map)
        return true;
    struct stream stream;
    perf_map_write(&loaded, stream_open(&stream, perf_map, 0, space->report));
    return buffer_close(&stream.buffer);
}

static bool write_all(struct outputs *outputs)
{
    struct conversion *conversion = outputs->conversion;
    struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    if (!choose_id(conversion) || !(options->read_only || workspace_write_image(space)) ||
        !stage_side_files(conversion) || !dwarf_plan(&outputs->dwarf, &conversion->model))
        return false;
    if (conversion->sides[SIDE_PDB] &&
        !(outputs->pdb =
              pdb_new(&conversion->model, conversion->sides[SIDE_PDB], options->pdb_block_size)))
        return false;
    conversion->result.image = space->current;
    return parallel_run(2, outputs->pdb ? space->threads : 1, write_bulk, outputs, space->report) &&
           (!outputs->pdb || finish_pdb(outputs)) && write_for_linux(conversion) &&
           (!options->symbol_store || file_in_symbol_store(conversion));
}

bool write_outputs(struct conversion *conversion)
{
    struct outputs outputs = {.conversion = conversion};
    bool succeeded = write_all(&outputs);
    dwarf_free(&outputs.dwarf);
    pdb_free(outputs.pdb);
    return succeeded;
}

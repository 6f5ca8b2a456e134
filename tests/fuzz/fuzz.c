/* libFuzzer's entry. An input goes to the parser that its content calls for, and what is accepted
 * goes on through the writers. A run keeps to one parser by its seeds. */
#include "pe/debug_link.h"
#include "pe/rules.h"
#include "read/source.h"
#include "write/coff_symbols.h"
#include "write/dwarf/dwarf.h"
#include "write/pdb/pdb.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* What the model promises its writers. */
static void check_model(const struct model *model)
{
    uint32_t reached = 0;
    FOR_EACH (const struct routine, routine, model->routines) {
        if (routine->start < reached || !routine->size || !routine->name.size ||
            strlen(routine->name.at) != routine->name.size ||
            !model_range_at(model, routine->start, NULL))
            abort();
        FOR_EACH (const struct line, line, lines_of(model, routine))
            if (line->rva - routine->start >= routine->size || line->file >= model->files.count ||
                !model->files.items[line->file].size)
                abort();
        reached = routine_end(routine);
    }
}

static void write_model(struct model *model, m2d_report *report)
{
    struct dwarf dwarf;
    struct staged nowhere = {.path = (char[]){"out"}};
    bool is_planned = dwarf_plan(&dwarf, model);
    for (size_t i = 0; i < DWARF_SECTION_COUNT && is_planned; i++) {
        struct buffer out = {0};
        DWARF_SECTIONS[i].write(&dwarf, &out);
        buffer_close(&out);
    }
    dwarf_free(&dwarf);
    struct pdb *pdb = pdb_new(model, &nowhere, 0);
    if (pdb && pdb_write_symbols(pdb, 1, report))
        pdb_finish(pdb, (struct digest){0}, 1, cursor_over("", 0), report);
    pdb_free(pdb);
    model_shorten_names(model);
}

static void try_source(const struct view *file, const struct pe_image *image, m2d_report *report)
{
    struct model model = {0};
    struct source source = {
        .file = *file, .format = source_recognise(file), .image = image, .threads = 1};
    /* DWARF is parsed by libdwarf, and not by us. */
    if (source.format != SOURCE_DWARF && source_read(&source, &model, report)) {
        check_model(&model);
        write_model(&model, report);
    }
    model_free(&model);
}

static void put_filler(void *context, struct buffer *out)
{
    (void)context;
    put_zeros(out, 100);
}

static void try_edit(const struct pe_image *image, enum undo_check check, m2d_report *report)
{
    struct pe_original original = {0};
    struct pe_result result = {0};
    struct staged nowhere = {.path = (char[]){"out"}};
    struct build_id id = {.age = 1};
    struct pe_additions additions = {
        .parts = {{".debug_info", put_filler, NULL}}, .part_count = 1, .id = &id};
    if (pe_original_open(&original, image, check, 1, report) &&
        pe_check_unpacked(&original.image, report) &&
        pe_check_editable(&original, (struct consent){true, true}, report) &&
        pe_original_hash(&original, 1, report))
        pe_edit(&original, &additions, &nowhere, 1, &result, report);
    free(result.bytes);
    pe_original_close(&original);
}

/* What follows the sections is tried as the image's debug source. */
static void try_image(const struct view *file, m2d_report *report)
{
    struct pe_image image;
    if (!pe_open(&image, file, report))
        return;
    pe_read_build_id(&image, &(struct build_id){0});
    pe_read_debug_link(&image, &(struct debug_link){0});
    pe_has_td32(&image);
    try_edit(&image, UNDO_SEALED_OR_SIGNED, report);
    if (pe_is_converted(&image))
        try_edit(&image, UNDO_UNCHECKED, report);
    uint64_t end = 0;
    FOR_EACH (const struct section, section, image.layout)
        end = MAX(end, (uint64_t)section->raw_at + section->raw_size);
    struct view overlay = view_slice(file, end, UINT64_MAX);
    try_source(&overlay, &image, report);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    m2d_report report = {0};
    struct view file = view_of_memory("input", bytes, size);
    if (pe_recognise(&file))
        try_image(&file, &report);
    else
        try_source(&file, NULL, &report);
    m2d_report_free(&report);
    return 0;
}

/* libFuzzer's entry. An input goes to the parser that its content calls for, and what is accepted
 * goes on through the writers. A run keeps to one parser by its seeds. */
#include "code/passes.h"
#include "pe/debug_link.h"
#include "pe/rules.h"
#include "pe/scrub.h"
#include "query/expression.h"
#include "read/source.h"
#include "write/dwarf/dwarf.h"
#include "write/outputs.h"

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
        FOR_EACH (const struct line_row, row, lines_of(model, routine)) {
            struct line line = line_of_row(model->lines.pages.items, *row);
            if (line.rva - routine->start >= routine->size || line.file >= model->files.count ||
                !model->files.items[line.file].size)
                abort();
        }
        reached = routine_end(routine);
    }
    reached = 0;
    struct ruled_spans spans = {0};
    frames_list(&model->frames, &spans);
    FOR_EACH (const struct ruled_span, span, spans) {
        if (span->start < reached || span->end <= span->start)
            abort();
        reached = span->end;
    }
    free(spans.items);
}

static void describe_locations(const struct model *model)
{
    struct buffer words = {0};
    FOR_EACH (const struct location, location, model->scopes.locations) {
        words.count = 0;
        explain_location(&(struct explaining){.model = model}, location, &words);
        explain_value(&(struct explaining){.model = model}, location, &words);
    }
    buffer_close(&words);
}

static void write_model(struct model *model, m2d_report *report)
{
    struct dwarf dwarf;
    struct staged nowhere = {.path = (char[]){"out"}};
    bool is_planned = dwarf_plan(&dwarf, model, NULL);
    for (size_t i = 0; i < DWARF_SECTION_COUNT && is_planned; i++) {
        struct buffer out = {0};
        DWARF_SECTIONS[i].write(&dwarf, &out);
        buffer_close(&out);
    }
    dwarf_free(&dwarf);
    struct build build = {.model = model,
                          .id = &(struct build_id){.age = 1},
                          .options = &(m2d_options){0},
                          .threads = 1};
    PDB_OUTPUT.write(&build, &nowhere, report);
    model_shorten_names(model);
}

static void try_source(const struct view *file, const struct source_kind *kind,
                       const struct pe_image *image, m2d_report *report)
{
    struct model model = {0};
    struct code code = {.image = image, .threads = 1};
    struct source source = {.file = *file, .kind = kind, .image = image, .threads = 1};
    if (source_read(&source, &model) && run_code_passes(&model, &code, report)) {
        check_model(&model);
        describe_locations(&model);
        write_model(&model, report);
    }
    code_free(&code);
    source_free(&source);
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
    struct pe_scrubbed scrubbed = {0};
    if (pe_scrub(&scrubbed, &image, report))
        try_edit(&scrubbed.original.image, UNDO_UNCHECKED, report);
    free(scrubbed.headers);
    if (pe_is_converted(&image))
        try_edit(&image, UNDO_UNCHECKED, report);
    uint64_t end = 0;
    FOR_EACH (const struct section, section, image.layout)
        end = MAX(end, (uint64_t)section->raw_at + section->raw_size);
    struct view overlay = view_slice(file, end, UINT64_MAX);
    try_source(&overlay, source_recognise(&overlay), &image, report);
    for (const struct source_kind *const *kind = SOURCE_KINDS; *kind; kind++)
        if ((*kind)->is_the_compilers && (*kind)->embedded_in(&image).size)
            try_source(file, *kind, &image, report);
}

/* The output must hold each byte of the input, in order. */
static void match_output(const char *bytes, size_t size, void *rest)
{
    struct text *input = rest;
    for (size_t i = 0; i < size; i++)
        if (input->size && bytes[i] == *input->at)
            *input = text_after(*input, 1);
}

static void try_text(struct text text, m2d_report *report)
{
    const char *map = "fixtures/demo/shop.map";
    struct text unmatched = text;
    m2d_symbolizer *symbolizer =
        m2d_symbolizer_new((m2d_list){&map, 1}, NULL, match_output, &unmatched, report);
    size_t half = text.size / 2;
    if (!symbolizer || !m2d_symbolize(symbolizer, text.at, half, report) ||
        !m2d_symbolize(symbolizer, text.at + half, text.size - half, report) ||
        !m2d_symbolize(symbolizer, NULL, 0, report) || unmatched.size)
        abort();
    m2d_symbolizer_free(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    m2d_report report = {0};
    struct view file = view_of_memory("input", bytes, size);
    if (pe_recognise(&file))
        try_image(&file, &report);
    else if (source_recognise(&file) == &UNKNOWN_SOURCE)
        try_text((struct text){(const char *)bytes, size}, &report);
    else
        try_source(&file, source_recognise(&file), NULL, &report);
    m2d_report_free(&report);
    return 0;
}

/* What a file holds, in figures. */
#include "inspect/program.h"
#include "read/pdb/msf.h"

static const char *architecture_of(const struct layout *layout)
{
    switch (layout->machine) {
    case MACHINE_X86:
        return "x86";
    case MACHINE_X64:
        return "x86-64";
    case MACHINE_ARM64:
        return "arm64";
    default:
        return "unknown";
    }
}

static void describe_image(m2d_program *program, const struct pe_image *image,
                           m2d_description *description)
{
    bool has_id = pe_read_build_id(image, &program->id),
         has_link = pe_read_debug_link(image, &program->link);
    if (has_id) {
        build_id_text(program->id.guid, program->id.age, program->build_id);
        description->pdb = *program->id.pdb_path ? program->id.pdb_path : NULL;
    }
    description->debug_link = has_link ? program->link.name : NULL;
    description->timestamp = image->timestamp;
    description->is_converted = pe_is_converted(image);
    description->is_signed = image->directories[DIRECTORY_CERTIFICATE].size;
    const char *kinds[] = {pe_has_dwarf(image) ? "DWARF" : NULL,
                           image->symbol_count ? "COFF symbols" : NULL,
                           has_link ? "debuglink" : NULL,
                           description->pdb ? "PDB" : NULL,
                           pe_has_td32(image) ? "TD32" : NULL,
                           section_named(&image->layout, JCL_SECTION) ? "JCL" : NULL};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i])
            program->kinds[description->kinds.count++] = kinds[i];
}

static void describe_source(m2d_program *program, m2d_description *description)
{
    const struct source *source = &program->source;
    struct pe_image holder;
    struct msf_file msf;
    m2d_report ignored = {0};
    if (source->format == SOURCE_DWARF && pe_open(&holder, &source->file, &ignored))
        describe_image(program, &holder, description);
    else
        program->kinds[description->kinds.count++] = source_format_name(source->format);
    if (source->format == SOURCE_PDB) {
        if (msf_file_open(&msf, &source->file, &ignored))
            build_id_text(msf.guid, msf.age, program->build_id);
        msf_file_close(&msf);
    }
    m2d_report_free(&ignored);
}

static uint64_t bytes_with_lines(const struct model *model, const struct routine *routine)
{
    struct lines lines = lines_of(model, routine);
    uint64_t bytes = 0;
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i].number)
            bytes += (i + 1 < lines.count ? lines.items[i + 1].rva : routine_end(routine)) -
                     lines.items[i].rva;
    return bytes;
}

static void list_unit(m2d_program *program, m2d_description *description, m2d_unit_size unit)
{
    size_t place = description->lineless_count;
    description->lineless_count = MIN(place + 1, (size_t)MAX_LISTED_UNITS);
    for (; place && program->units[place - 1].bytes < unit.bytes; place--)
        if (place < MAX_LISTED_UNITS)
            program->units[place] = program->units[place - 1];
    if (place < MAX_LISTED_UNITS)
        program->units[place] = unit;
}

static void measure(m2d_program *program, m2d_description *description)
{
    const struct model *model = &program->model;
    for (size_t i = 0; i < model->layout.count; i++)
        description->code_bytes +=
            section_is_code(&model->layout.items[i]) ? model->layout.items[i].size : 0;
    FOR_EACH (const struct unit, unit, model->units) {
        uint64_t named = 0, with_lines = 0;
        for (uint32_t i = unit->first_range; i != NONE; i = model->ranges.items[i].next_of_unit) {
            FOR_EACH (const struct routine, routine, routines_of(model, &model->ranges.items[i])) {
                named += routine->size;
                with_lines += bytes_with_lines(model, routine);
            }
        }
        description->named_bytes += named;
        description->line_bytes += with_lines;
        if (named && !with_lines)
            list_unit(program, description, (m2d_unit_size){unit->name.at, named});
    }
}

m2d_description m2d_describe(m2d_program *program)
{
    const struct model *model = &program->model;
    struct model_counts counts = model_count(model);
    m2d_description description = {.format = program->is_image ? "PE image"
                                             : program->source.format == SOURCE_DWARF
                                                 ? "debug file"
                                                 : source_format_name(program->source.format),
                                   .architecture = architecture_of(&model->layout),
                                   .base = model->layout.base,
                                   .kinds.items = program->kinds,
                                   .read_from = program->source.file.path,
                                   .units = counts.units,
                                   .routines = counts.routines,
                                   .variables = counts.variables,
                                   .lines = counts.lines,
                                   .lineless = program->units};
    if (program->is_image)
        describe_image(program, &program->space.current, &description);
    else
        describe_source(program, &description);
    description.build_id = *program->build_id ? program->build_id : NULL;
    measure(program, &description);
    return description;
}

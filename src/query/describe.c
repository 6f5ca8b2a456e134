/* What a file holds, in figures. */
#include "model/coverage.h"
#include "pe/undo.h"
#include "query/program.h"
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
                           pe_stabs(image) ? "stabs" : NULL,
                           image->symbol_count ? "COFF symbols" : NULL,
                           has_link ? "debuglink" : NULL,
                           description->pdb ? "PDB" : NULL,
                           pe_has_td32(image) ? "TD32" : NULL,
                           JCL_SOURCE.embedded_in(image).size ? "JCL" : NULL};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i])
            program->kinds[description->kinds.count++] = kinds[i];
}

static void describe_source(m2d_program *program, m2d_description *description)
{
    const struct source *source = program->source;
    struct pe_image holder;
    if (source->kind->is_the_compilers && pe_open(&holder, &source->file, NULL))
        describe_image(program, &holder, description);
    else
        program->kinds[description->kinds.count++] = source->kind->name;
    if (source->kind == &PDB_SOURCE) {
        struct msf_file msf;
        if (msf_file_open(&msf, &source->file, NULL))
            build_id_text(msf.guid, msf.age, program->build_id);
        msf_file_close(&msf);
    }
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

static void measure(m2d_program *program, const struct model *model, m2d_description *description)
{
    description->code_bytes = layout_code_bytes(&model->layout);
    FOR_EACH (const struct unit, unit, model->units) {
        struct coverage coverage = unit_coverage(model, unit);
        description->named_bytes += coverage.named_bytes;
        description->line_bytes += coverage.line_bytes;
        if (coverage.named_bytes && !coverage.line_bytes)
            list_unit(program, description, (m2d_unit_size){unit->name.at, coverage.named_bytes});
    }
}

m2d_description m2d_describe(m2d_program *program)
{
    const struct model *whole = program->parts ? parts_whole_model(program->parts) : NULL;
    const struct model *model = whole ? whole : &program->model;
    struct model_counts counts = model_count(model);
    m2d_description description = {.format = program->is_image ? "PE image"
                                             : program->source->kind->is_the_compilers
                                                 ? "debug file"
                                                 : program->source->kind->name,
                                   .architecture = architecture_of(&model->layout),
                                   .base = model->layout.base,
                                   .kinds.items = program->kinds,
                                   .read_from = program->source ? program->source->file.path : NULL,
                                   .units = counts.units,
                                   .routines = counts.routines,
                                   .variables = counts.variables,
                                   .lines = counts.lines,
                                   .lineless = program->units};
    if (program->is_image)
        describe_image(program, &program->image, &description);
    else
        describe_source(program, &description);
    description.build_id = *program->build_id ? program->build_id : NULL;
    measure(program, model, &description);
    /* Mishaps here cost no more than a missing id, and must not fail the next call. */
    m2d_report_free(mishaps());
    return description;
}

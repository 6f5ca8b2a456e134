#include "inspect/program.h"

#include "base/path.h"
#include "job/pairing.h"

static bool open_image(m2d_program *program, m2d_report *report)
{
    struct settings settings = {.options = &program->options,
                                .threads = thread_count(&program->options)};
    program->job.has_image = program->job.image;
    return workspace_open(&program->space, &program->job, &settings, report);
}

/* A source is read against the image beside it, if there is one, which knows the true addresses. */
static bool open_source(m2d_program *program, const char *path, m2d_report *report)
{
    struct folder folder = {0};
    m2d_report ignored = {0};
    if (!find_image(&folder, path, &program->job.image, &ignored) ||
        !open_image(program, &ignored)) {
        workspace_close(&program->space);
        free(program->job.image);
        program->job.image = NULL;
        open_image(program, &ignored);
    }
    program->space.report = report;
    m2d_report_free(&ignored);
    folder_free(&folder);
    return (program->job.named_source = string_printf("%s", path));
}

m2d_program *program_open(const char *path, const m2d_options *options, m2d_report *report)
{
    m2d_program *program = array_zeroed(1, sizeof *program);
    if (!program)
        return NULL;
    if (options)
        program->options = *options;
    program->is_image = is_image_file(path, NULL);
    if (program->is_image
            ? (program->job.image = string_printf("%s", path)) && open_image(program, report)
            : open_source(program, path, report))
        return program;
    m2d_close(program);
    return NULL;
}

void m2d_close(m2d_program *program)
{
    if (!program)
        return;
    workspace_close(&program->space);
    variable_finder_free(program->finder);
    job_free(&program->job);
    model_free(&program->model);
    free(program);
}

bool program_find_dwarf(m2d_program *program, struct sources *sources)
{
    const struct pe_image *image = &program->space.current;
    if (pe_has_dwarf(image)) {
        sources_add(sources,
                    (struct source){.file = image->file, .format = SOURCE_DWARF, .image = image});
        return true;
    }
    return !pe_read_debug_link(image, &program->link) ||
           sources_add_linked(sources, &program->space, image, &program->link, true);
}

bool program_find_pdb(m2d_program *program, struct sources *sources)
{
    struct workspace *space = &program->space;
    const char *stored = program->id.pdb_path;
    if (!pe_read_build_id(&space->current, &program->id) || !*stored)
        return true;
    const struct view *file;
    if (!workspace_read_beside(space, source_path_name(text_of(stored)), &file))
        return false;
    if (!file)
        return FAIL(space->report, program->job.image,
                    "it is bound to the PDB %s, which is missing from its folder\n"
                    "Put the PDB beside the image, or write it again with --pdb.",
                    stored);
    sources_add(sources,
                (struct source){.file = *file, .format = SOURCE_PDB, .image = &space->current});
    return true;
}

static bool read_first(m2d_program *program, const struct sources *sources)
{
    model_free(&program->model);
    if (!sources->count)
        return true;
    program->source = sources->items[0];
    program->source.encoding = program->options.encoding;
    program->source.threads = program->space.threads;
    return source_read(&program->source, &program->model, program->space.report);
}

/* A file that the image names and lacks is only a warning here: `verify` is the judge of that. */
static bool read_image(m2d_program *program)
{
    struct workspace *space = &program->space;
    struct sources sources = {0};
    m2d_report *report = space->report, faults = {0};
    space->report = &faults;
    bool is_sound = program_find_dwarf(program, &sources);
    is_sound &= sources.count || program_find_pdb(program, &sources);
    space->report = report;
    bool has_memory = is_sound || report_error(&faults);
    FOR_EACH (m2d_message, fault, faults)
        fault->level = M2D_WARNING;
    report_adopt(report, &faults);
    if (!sources.count)
        sources_add_embedded(&sources, &space->current, &space->current);
    bool succeeded = has_memory && read_first(program, &sources);
    program->model.layout = space->current.layout;
    return succeeded;
}

static bool read_source(m2d_program *program)
{
    struct workspace *space = &program->space;
    const struct view *file = workspace_read(space, program->job.named_source);
    if (!file)
        return false;
    struct sources sources = {
        .items = {{.file = *file, .format = source_recognise(file), .image = &space->current}},
        .count = 1};
    m2d_report *report = space->report, ignored = {0};
    space->report = &ignored;
    bool fits_image = program->job.has_image && sources.items[0].format != SOURCE_DWARF &&
                      read_first(program, &sources);
    space->report = report;
    m2d_report_free(&ignored);
    sources.items[0].image = NULL;
    return fits_image || read_first(program, &sources);
}

m2d_program *m2d_open(const char *path, const m2d_options *options, m2d_report *report)
{
    m2d_program *program = program_open(path, options, report);
    if (report_conclude(
            report, program && (program->is_image ? read_image(program) : read_source(program))))
        return program;
    m2d_close(program);
    return NULL;
}

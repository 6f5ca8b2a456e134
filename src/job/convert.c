/* The main job: check the image, read its source, write the result, put it in place. */
#include "base/parallel.h"
#include "base/path.h"
#include "job/conversion.h"

static bool check_image(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    const struct pe_image *image = &conversion->original.image;
    if (!space->job->has_image)
        return true;
    enum undo_check check = options->drop_signature ? UNDO_SEALED_OR_SIGNED : UNDO_SEALED;
    /* No RVA moves in a conversion, so a job that only reads takes the image as it is. */
    if (options->read_only) {
        conversion->original.image = space->current;
        return pe_check_unpacked(image, space->report);
    }
    if (!pe_original_open(&conversion->original, &space->current, check, space->threads,
                          space->report) ||
        !pe_check_unpacked(image, space->report))
        return false;
    if (!options->no_dwarf &&
        (pe_has_dwarf(image) ||
         (space->job->sides[SIDE_SPLIT] && section_named(&image->layout, DEBUG_LINK_SECTION))))
        return FAIL(space->report, image->file.path,
                    "the image already has DWARF from another tool\n"
                    "Profile it as it is, or add only a PDB with --pdb --no-dwarf.");
    return pe_check_editable(&conversion->original,
                             (struct consent){options->keep_overlay, options->drop_signature},
                             space->report);
}

static bool read_or_hash(void *context, size_t task, m2d_report *report)
{
    struct conversion *conversion = context;
    const struct workspace *space = &conversion->space;
    if (task)
        return !space->job->has_image || pe_original_hash(&conversion->original, 1, report);
    bool succeeded = sources_read(&conversion->sources, space->options->encoding, space->threads,
                                  &conversion->model, report);
    space->job->source_read = string_printf(
        "%s", succeeded ? conversion->sources.chosen : conversion->sources.items[0].file.path);
    space->job->outcome.source = space->job->source_read;
    return succeeded && space->job->source_read;
}

static bool shape_model(struct conversion *conversion, struct settings *settings)
{
    struct model *model = &conversion->model;
    m2d_report *report = conversion->space.report;
    if (!model_filter(model, &settings->filter))
        return false;
    if (!model->routines.count)
        return FAIL(report, conversion->sources.chosen,
                    "--include and --exclude match so that no routine is left\n"
                    "A pattern matches a whole unit name, as System.* does.");
    return (!settings->options->short_names || model_shorten_names(model)) &&
           (!settings->options->source_dirs.count ||
            source_tree_resolve(&settings->source_tree, model,
                                conversion->space.job->sides[SIDE_PDB], report));
}

static void describe_model(struct conversion *conversion)
{
    m2d_outcome *outcome = &conversion->space.job->outcome;
    struct model_counts counts = model_count(&conversion->model);
    outcome->units = counts.units;
    outcome->routines = counts.routines;
    outcome->variables = counts.variables;
    outcome->lines = counts.lines;
    if (!conversion->model.lines.count)
        NOTE(&outcome->report, M2D_HINT, outcome->source,
             "it has no line numbers, so profilers will show only routines\n%s",
             conversion->model.line_advice);
}

static bool convert(struct conversion *conversion, struct settings *settings)
{
    struct workspace *space = &conversion->space;
    if (!check_image(conversion) ||
        !sources_gather(&conversion->sources, space,
                        space->job->has_image ? &conversion->original.image : NULL) ||
        !parallel_run(2, space->threads, read_or_hash, conversion, space->report) ||
        !shape_model(conversion, settings))
        return false;
    describe_model(conversion);
    return write_outputs(conversion) && workspace_publish(space);
}

/* An image that a folder merely holds, such as another maker's DLL, is no error. */
static bool has_nothing_to_read(struct conversion *conversion, bool is_open)
{
    struct workspace *space = &conversion->space;
    const struct pe_image *image = &space->current;
    if (!space->job->is_from_folder || job_has_source_file(space->job))
        return false;
    if (!is_open)
        return report_error(space->report);
    struct sources inside = {0};
    struct debug_link link;
    const struct view *linked = NULL;
    sources_add_embedded(&inside, image, NULL);
    /* DWARF is a source only for other kinds of output, and our own only for side files. */
    bool takes_dwarf =
        space->options->read_only || (space->options->no_dwarf && !has_own_dwarf(image));
    if (takes_dwarf && pe_read_debug_link(image, &link) &&
        !workspace_read_beside(space, source_path_name(text_of(link.name)), &linked))
        return false;
    return !linked && inside.count == (pe_has_dwarf(image) && !takes_dwarf);
}

bool convert_image(struct job *job, struct settings *settings)
{
    struct conversion conversion = {0};
    bool succeeded = workspace_open(&conversion.space, job, settings, &job->outcome.report);
    if (has_nothing_to_read(&conversion, succeeded)) {
        m2d_report_free(&job->outcome.report);
        NOTE(&job->outcome.report, M2D_DETAIL, job->image, "skipped: it has no debug source");
        job->outcome.status = M2D_SKIPPED;
        succeeded = true;
    } else {
        succeeded = succeeded && convert(&conversion, settings);
    }
    free(conversion.result.bytes);
    model_free(&conversion.model);
    pe_original_close(&conversion.original);
    workspace_close(&conversion.space);
    return succeeded;
}

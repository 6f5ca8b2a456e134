/* The main job: check the image, read its source, write the result, put it in place. */
#include "base/parallel.h"
#include "base/path.h"
#include "job/conversion.h"
#include "read/source.h"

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
    if (pe_has_dwarf(image) && !options->no_dwarf)
        return FAIL(space->report, image->file.path,
                    "the image already has DWARF from another tool\n"
                    "Profile it as it is, or add only a PDB with --pdb --no-dwarf.");
    return pe_check_editable(&conversion->original,
                             (struct consent){options->keep_overlay, options->drop_signature},
                             space->report);
}

static bool open_source(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    struct job *job = space->job;
    const char *path = job->named_source ? job->named_source : job->beside[BESIDE_MAP];
    if (!path)
        return FAIL(space->report, job->image,
                    "no %.*s.map lies beside it\n"
                    "Link with a detailed map, or name the map with --from.",
                    TEXT_ARGS(name_stem(text_of(path_name(job->image)))));
    job->outcome.source = path;
    const struct view *file = workspace_read(space, path);
    if (file)
        conversion->source = (struct source){*file, source_recognise(file),
                                             job->has_image ? &conversion->original.image : NULL,
                                             space->options->encoding, space->threads};
    return file;
}

static bool read_or_hash(void *context, size_t task, m2d_report *report)
{
    struct conversion *conversion = context;
    return task ? pe_original_hash(&conversion->original, 1, report)
                : source_read(&conversion->source, &conversion->model, report);
}

static bool shape_model(struct conversion *conversion, struct settings *settings)
{
    struct model *model = &conversion->model;
    m2d_report *report = conversion->space.report;
    if (!model->routines.count)
        return FAIL(report, conversion->source.file.path,
                    "it lists no routine\nLink the program again with a detailed map.");
    if (!model_filter(model, &settings->filter))
        return false;
    if (!model->routines.count)
        return FAIL(report, conversion->source.file.path,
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
    const char *path = conversion->source.file.path;
    struct model_counts counts = model_count(&conversion->model);
    struct dropped dropped = conversion->model.dropped;
    outcome->units = counts.units;
    outcome->routines = counts.routines;
    outcome->variables = counts.variables;
    outcome->lines = counts.lines;
    NOTE(&outcome->report, M2D_DETAIL, path,
         "read as a %s; dropped %" PRIu64 " symbols that are no routine or variable, %" PRIu64
         " aliases and %" PRIu64 " line rows outside code",
         source_format_name(conversion->source.format), dropped.symbols, dropped.aliases,
         dropped.lines);
    if (!conversion->model.lines.count)
        NOTE(&outcome->report, M2D_HINT, path,
             "it has no line numbers, so profilers will show only routines\n"
             "Turn on Compiling > Debug information (dcc32 -$D+), and build every unit again.");
}

static bool convert(struct conversion *conversion, struct settings *settings)
{
    struct workspace *space = &conversion->space;
    if (!check_image(conversion) || !open_source(conversion) ||
        !parallel_run(2, space->threads, read_or_hash, conversion, space->report) ||
        !shape_model(conversion, settings))
        return false;
    describe_model(conversion);
    return write_outputs(conversion) && workspace_publish(space);
}

bool convert_image(struct job *job, struct settings *settings)
{
    if (job->is_from_folder && !job_has_source_file(job)) {
        NOTE(&job->outcome.report, M2D_DETAIL, job->image, "skipped: it has no debug source");
        job->outcome.status = M2D_SKIPPED;
        return true;
    }
    struct conversion conversion = {0};
    bool succeeded =
        workspace_open(&conversion.space, job, settings) && convert(&conversion, settings);
    free(conversion.result.bytes);
    model_free(&conversion.model);
    pe_original_close(&conversion.original);
    workspace_close(&conversion.space);
    return succeeded;
}

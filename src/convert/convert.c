/* The main job, from top to bottom: find, read and merge, run the passes, shape, write, publish. */
#include "base/parallel.h"
#include "code/passes.h"
#include "convert/conversion.h"
#include "convert/path_maps.h"
#include "convert/replacing.h"
#include "model/naming.h"
#include "pe/debug_link.h"
#include "write/pdb/spelling.h"

/* Looks through an earlier conversion. Where that fails, `original` is the image as it is. */
static bool open_original(struct conversion *conversion, m2d_report *faults)
{
    const struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    enum undo_check check =
        options->drop_signature || options->read_only ? UNDO_SEALED_OR_SIGNED : UNDO_SEALED;
    if (!space->job->has_image ||
        pe_original_open(&conversion->original, &space->current, check, space->threads, faults))
        return true;
    pe_original_close(&conversion->original);
    conversion->original = (struct pe_original){.image = space->current};
    /* No RVA moves in a conversion, so side files can describe an image that was edited since. */
    return options->read_only;
}

static bool find(struct conversion *conversion, const struct settings *settings)
{
    struct workspace *space = &conversion->space;
    /* Side files can also be made from the DWARF that an earlier conversion added. */
    const struct pe_image *image =
        space->options->read_only ? &space->current : &conversion->original.image;
    struct search search = {.image = space->job->has_image ? image : NULL,
                            .named = list_of(&space->job->named),
                            .folders = space->job->has_image ? list_of(&settings->named.folders)
                                                             : (m2d_list){0},
                            .inputs = &space->inputs,
                            .listings = space->listings,
                            .encoding = space->options->encoding,
                            .threads = space->threads};
    return find_sources(&search, SEARCH_TO_CONVERT, &conversion->sources, space->report);
}

static bool check_image(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    conversion->to_be_edited = &conversion->original;
    return !space->job->has_image ||
           (pe_check_unpacked(&conversion->original.image, space->report) &&
            (space->options->read_only || prepare_edit(conversion)));
}

static bool read_sources(struct conversion *conversion, m2d_report *report)
{
    struct job *job = conversion->space.job;
    if (!conversion->sources.count)
        return FAIL(report, job->image,
                    "it holds no debug source, and no %.*s.map, .tds or .jdbg lies beside it\n"
                    "Link with a detailed map, or name the source with --from.",
                    TEXT_ARGS(name_stem(text_of(path_name(job->image)))));
    bool succeeded = sources_combine(&conversion->sources, &conversion->code, &conversion->model,
                                     &conversion->chosen, report);
    const char *path =
        (conversion->chosen ? conversion->chosen : conversion->sources.items)->file.path;
    job->outcome.source = job->source_read = path ? string_printf("%s", path) : NULL;
    return succeeded;
}

static bool read_or_hash(void *context, size_t task, m2d_report *report)
{
    struct conversion *conversion = context;
    if (task == 0)
        return read_sources(conversion, report);
    return !conversion->space.job->has_image || pe_original_hash(&conversion->original, 1, report);
}

/* What the compiler wrote can be kept only if it has been read: else we would describe its routines
 * a second time, or hide them. */
static bool keep_compilers_own(struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->original.image;
    struct source *chosen = conversion->chosen;
    bool is_the_images = chosen->origin == ORIGIN_LINKED || chosen->file.file == image->file.file;
    if (space->job->has_image && chosen->kind->is_the_compilers &&
        chosen->kind->rank == RANK_FULL && is_the_images && !chosen->is_own)
        return kept_debug_open(&conversion->kept, chosen, &conversion->model, space->report);
    bool would_link_twice = job_side_path(space->job, &DEBUG_FILE_OUTPUT) &&
                            section_named(&image->layout, DEBUG_LINK_SECTION);
    return space->options->read_only || space->options->no_dwarf ||
           space->options->drop_debug_data || !(pe_has_dwarf(image) || would_link_twice) ||
           FAIL(space->report, image->file.path,
                "the image already has DWARF from another tool, or a link to it, and it was not "
                "read\n"
                "Mend the fault above or leave out --from. Or add only a PDB with --pdb "
                "--no-dwarf.");
}

static bool filter_model(struct conversion *conversion, struct settings *settings)
{
    struct model *model = &conversion->model;
    const struct source *source = conversion->chosen;
    m2d_report *report = conversion->space.report;
    bool had_lines = model->lines.count;
    if (!model_filter(model, &settings->filter))
        return false;
    if (!model->routines.count)
        return FAIL(report, source->file.path,
                    "--include and --exclude match so that no routine is left\n"
                    "A pattern matches a whole unit name, as System.* does.");
    if (!had_lines)
        NOTE(report, M2D_HINT, source->file.path,
             "it has no line numbers, so profilers will show only routines\n%s",
             source->kind->line_advice);
    else if (settings->filter.count && !model_count(model).lines)
        NOTE(report, M2D_HINT, source->file.path,
             "the units that --include and --exclude leave have no line numbers, so profilers will "
             "show only routines\n"
             "Keep the units that were compiled with debug information too.");
    return true;
}

static bool shape_model(struct conversion *conversion, struct settings *settings)
{
    struct model *model = &conversion->model;
    struct job *job = conversion->space.job;
    if (!run_code_passes(model, &conversion->code, conversion->space.report))
        return false;
    code_free(&conversion->code);
    if (settings->options->no_frames)
        frames_free(&model->frames);
    /* Names are settled before the filter, so that leaving units out changes none. */
    if ((settings->options->short_names && !model_shorten_names(model)) ||
        !model_name_routines(model, conversion->space.threads) ||
        !filter_model(conversion, settings))
        return false;
    if (settings->options->source_dirs.count &&
        !source_tree_resolve(&settings->source_tree, model, job_side_path(job, &PDB_OUTPUT),
                             conversion->space.report))
        return false;
    if (!path_maps_apply(settings->options->path_maps, model))
        return false;
    struct model_counts counts = model_count(model);
    job->outcome.units = counts.units;
    job->outcome.routines = counts.routines;
    job->outcome.variables = counts.variables;
    job->outcome.lines = counts.lines;
    return true;
}

/* Other conversions may have put files in our places since this one began. */
static bool check_places(void *context)
{
    struct conversion *conversion = context;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        if (!check_side_file_replaceable(&conversion->space, OUTPUT_KINDS[i], conversion->id.guid))
            return false;
    return store_settle(conversion);
}

static bool writes_only_pdb(const struct workspace *space)
{
    bool has_other = !space->options->read_only && !space->options->no_dwarf;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        has_other |= space->job->sides[i] && OUTPUT_KINDS[i] != &PDB_OUTPUT;
    return !has_other;
}

static bool convert(struct conversion *conversion, struct settings *settings)
{
    struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    conversion->code.image = space->job->has_image ? &conversion->original.image : NULL;
    conversion->code.threads = space->threads;
    /* A full source may have locals, which are placed by the frames. */
    conversion->code.skips_frames = options->no_frames && conversion->sources.count &&
                                    conversion->sources.items->kind->rank != RANK_FULL;
    if (!check_image(conversion) ||
        !parallel_run(2, space->threads, read_or_hash, conversion, space->report) ||
        !check_jcl_traces(conversion))
        return false;
    conversion->program = program_identity(&conversion->model, &conversion->original.image);
    if (!shape_model(conversion, settings) || !keep_compilers_own(conversion) ||
        !choose_build_id(conversion))
        return false;
    warn_of_own_debug_data(conversion);
    if (!options->read_only &&
        !(workspace_write_image(space) &&
          check_output_replaceable(space, conversion->original.digest, &conversion->program)))
        return false;
    return (!writes_only_pdb(space) || pdb_respell(&conversion->model, space->threads)) &&
           write_outputs(conversion) && (!options->symbol_store || store_stage(conversion)) &&
           workspace_publish(space, check_places, conversion);
}

static bool convert_or_skip(struct conversion *conversion, struct settings *settings)
{
    struct workspace *space = &conversion->space;
    m2d_report undo_faults = {0};
    bool has_original = open_original(conversion, &undo_faults),
         succeeded = find(conversion, settings);
    if (succeeded && !skip_if_nothing_to_do(conversion)) {
        if (!has_original)
            report_adopt(space->report, &undo_faults);
        succeeded = has_original && convert(conversion, settings);
    }
    m2d_report_free(&undo_faults);
    return succeeded;
}

bool convert_image(struct job *job, struct settings *settings)
{
    struct conversion conversion = {0};
    bool succeeded =
        workspace_open(&conversion.space, job, settings) && convert_or_skip(&conversion, settings);
    free(conversion.result.bytes);
    free(conversion.scrubbed.headers);
    code_free(&conversion.code);
    kept_debug_free(&conversion.kept);
    model_free(&conversion.model);
    sources_free(&conversion.sources);
    pe_original_close(&conversion.original);
    workspace_close(&conversion.space);
    return succeeded;
}

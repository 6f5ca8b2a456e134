/* Turns the paths of a call into one job for each image. Nothing is written yet. */
#include "convert/job.h"
#include "find/candidates.h"
#include "find/images.h"

struct planner {
    struct plan *plan;
    enum action action;
    const m2d_options *options;
    m2d_listings *listings;
    const struct named_sources *named;
    bool output_is_folder;
};

static struct job *add_job(struct planner *planner, const char *image)
{
    struct job job = {.image = string_printf("%s", image),
                      .has_image = true,
                      .makes_folders = planner->output_is_folder};
    if (job.image && ARRAY_PUSH(*planner->plan, job))
        return &planner->plan->items[planner->plan->count - 1];
    free(job.image);
    return NULL;
}

void job_settle(struct job *job, bool succeeded)
{
    if (!report_conclude(&job->outcome.report, succeeded))
        job->outcome.status = M2D_FAILED;
}

/* The side files are called after `namesake`, and lie beside it. */
static bool name_side_files(const struct planner *planner, struct job *job, const char *namesake)
{
    const m2d_options *options = planner->options;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++) {
        m2d_side_file wish = output_wish(OUTPUT_KINDS[i], options);
        /* DWARF in the image would hide what the compiler keeps in a file of its own. */
        wish.wanted = wish.wanted || (OUTPUT_KINDS[i] == &DEBUG_FILE_OUTPUT && !options->no_dwarf &&
                                      !options->read_only &&
                                      links_to_compilers_file(planner->listings, job->image));
        if (!wish.wanted)
            continue;
        job->sides[i] = wish.path ? string_printf("%s", wish.path)
                                  : path_with_extension(namesake, OUTPUT_KINDS[i]->extension);
        if (!job->sides[i])
            return false;
    }
    return true;
}

static bool list_sources(const struct planner *planner, struct job *job)
{
    struct search search = {.folders = list_of(&planner->named->folders),
                            .listings = planner->listings};
    struct candidates candidates = {0};
    bool succeeded = true;
    FOR_EACH (owned_path, path, planner->named->files)
        succeeded = succeeded && paths_add(&job->named, string_printf("%s", *path));
    if (job->named.count)
        return succeeded;
    for (size_t i = 0; source_extension(i); i++)
        succeeded =
            succeeded && find_in_folders(&search, job->image, source_extension(i), &candidates);
    FOR_EACH (const struct candidate, candidate, candidates)
        succeeded = succeeded && paths_add(&job->beside, string_printf("%s", candidate->path));
    free(candidates.items);
    return succeeded &&
           find_beside(planner->listings, job->image, &job->beside, &job->outcome.report);
}

/* Gives the job its other paths. `relative` is the image's place below the output folder. */
static bool name_files(struct planner *planner, struct job *job, const char *relative)
{
    const m2d_options *options = planner->options;
    if (options->output) {
        job->output = planner->output_is_folder ? path_join(options->output, relative)
                                                : string_printf("%s", options->output);
        if (!job->output)
            return false;
    }
    if (planner->action == ACTION_STRIP)
        return true;
    char *namesake =
        !options->symbols_dir
            ? string_printf("%s", job_result_path(job))
            : path_join(options->symbols_dir,
                        job->is_from_folder ? relative : path_name(job_result_path(job)));
    bool succeeded =
        namesake && name_side_files(planner, job, namesake) && list_sources(planner, job);
    free(namesake);
    return succeeded;
}

/* The user may name the source instead of the image. */
static bool identify(struct planner *planner, struct job *job)
{
    const m2d_options *options = planner->options;
    m2d_report *report = &job->outcome.report;
    struct view file;
    if (!view_open(&file, job->image, NULL, report))
        return false;
    bool must_be_image = planner->action == ACTION_STRIP || planner->named->files.count;
    bool is_taken_as_image = must_be_image || is_image(&file);
    bool is_source = !is_taken_as_image && source_recognise(&file) != &UNKNOWN_SOURCE;
    view_close(&file);
    if (!is_source)
        return is_taken_as_image ||
               FAIL(report, job->image,
                    "this is not a PE image and not a map%s\n"
                    "Name a Windows .exe, .dll or .bpl, or the .map that the linker wrote.",
                    file.size ? "" : ": it is empty");

    char *image = NULL;
    if (!paths_add(&job->named, string_printf("%s", job->image)) ||
        !find_image(planner->listings, job->image, &image, report))
        return false;
    job->has_image = image;
    if (image) {
        free(job->image);
        job->image = image;
    }
    return image || options->read_only ||
           FAIL(report, job->image,
                "no PE image named %.*s.exe, .dll, .bpl or the like lies beside it\n"
                "Name the image, and pass this file with --from.",
                TEXT_ARGS(name_stem(text_of(path_name(job->image)))));
}

static bool add_file(struct planner *planner, const char *path)
{
    struct job *job = add_job(planner, path);
    if (job)
        job_settle(job, identify(planner, job) && name_files(planner, job, path_name(job->image)));
    return job;
}

static bool add_from_folder(void *planner, const char *path, const char *relative)
{
    struct job *job = add_job(planner, path);
    if (job) {
        job->is_from_folder = true;
        job_settle(job, name_files(planner, job, relative));
    }
    return job;
}

static bool add_unlistable(void *planner, const struct folder *folder)
{
    struct job *job = add_job(planner, folder->prefix);
    if (job)
        job_settle(job, FAIL_OS(&job->outcome.report, job->image, "list it", folder->error));
    return job;
}

bool plan_jobs(struct plan *plan, m2d_list paths, enum action action,
               const struct settings *settings)
{
    const m2d_options *options = settings->options;
    struct planner planner = {plan, action, options, settings->listings, &settings->named, false};
    planner.output_is_folder =
        options->output &&
        (paths.count > 1 || !*path_name(options->output) || is_folder(options->output) ||
         (paths.count && is_folder(paths.items[0])));
    /* The results of an earlier run are no inputs. */
    const char *const results[] = {options->output, options->symbol_store, options->symbols_dir};
    struct image_walk walk = {settings->listings,
                              {results, COUNT_OF(results)},
                              add_from_folder,
                              add_unlistable,
                              &planner};
    bool succeeded = true;
    for (size_t i = 0; i < paths.count && succeeded; i++)
        succeeded = (is_folder(paths.items[i]) ? walk_images(paths.items[i], &walk)
                                               : add_file(&planner, paths.items[i])) &&
                    !has_mishap();
    return succeeded && plan_resolve_conflicts(plan);
}

void job_free(struct job *job)
{
    free(job->image);
    free(job->output);
    free(job->source_read);
    paths_free(&job->named);
    paths_free(&job->beside);
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        free(job->sides[i]);
    m2d_report_free(&job->outcome.report);
}

void plan_free(struct plan *plan)
{
    FOR_EACH (struct job, job, *plan)
        job_free(job);
    free(plan->items);
}

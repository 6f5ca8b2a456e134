/* Turns the paths of a call into one job for each image. Nothing is written yet. */
#include "base/names.h"
#include "base/path.h"
#include "job/pairing.h"
#include "read/source.h"

struct planner {
    struct plan *plan;
    enum action action;
    const m2d_options *options;
    bool output_is_folder;
    struct folder last_folder;
};

static struct job *add_job(struct planner *planner, const char *image)
{
    struct job job = {.image = string_printf("%s", image),
                      .makes_folders = planner->output_is_folder};
    if (job.image && ARRAY_PUSH(*planner->plan, job))
        return &planner->plan->items[planner->plan->count - 1];
    free(job.image);
    return NULL;
}

/* A fault of one job stops no other. */
static void settle(struct job *job, bool succeeded)
{
    if (!report_conclude(&job->outcome.report, succeeded))
        job->outcome.status = M2D_FAILED;
}

/* `relative` is the image's place below the output folder. */
static bool complete(struct planner *planner, struct job *job, struct folder *folder,
                     const char *relative)
{
    const m2d_options *options = planner->options;
    if (options->output) {
        job->output = planner->output_is_folder ? path_join(options->output, relative)
                                                : string_printf("%s", options->output);
        if (!job->output)
            return false;
    }
    if (planner->action == ACTION_STRIP || job->named_source)
        return true;
    if (options->source)
        return (job->named_source = string_printf("%s", options->source));
    return find_sources(folder, job->image, job->beside, &job->outcome.report);
}

/* The user may name the source instead of the image. */
static bool identify(struct planner *planner, struct job *job)
{
    m2d_report *report = &job->outcome.report;
    struct view file;
    if (!view_open(&file, job->image, NULL, report))
        return false;
    bool is_image =
        pe_recognise(&file) || planner->action == ACTION_STRIP || planner->options->source;
    bool is_source = !is_image && source_recognise(&file) != SOURCE_UNKNOWN;
    view_close(&file);
    if (!is_source)
        return is_image ||
               FAIL(report, job->image,
                    "this is not a PE image and not a map%s\n"
                    "Name a Windows .exe, .dll or .bpl, or the .map that the linker wrote.",
                    file.size ? "" : ": it is empty");
    char *image = find_image(&planner->last_folder, job->image, report);
    if (image) {
        job->named_source = job->image;
        job->image = image;
    }
    return image;
}

static bool add_file(struct planner *planner, const char *path)
{
    struct job *job = add_job(planner, path);
    if (job)
        settle(job, identify(planner, job) &&
                        complete(planner, job, &planner->last_folder, path_name(job->image)));
    return job;
}

static bool is_folder(const char *path)
{
    struct os_status status;
    return !os_stat(path, &status) && status.kind == OS_FOLDER;
}

static void free_job(struct job *job)
{
    free(job->image);
    free(job->output);
    free(job->named_source);
    for (size_t i = 0; i < BESIDE_COUNT; i++)
        free(job->beside[i]);
    m2d_report_free(&job->outcome.report);
}

bool plan_jobs(struct plan *plan, m2d_list paths, enum action action, const m2d_options *options)
{
    struct planner planner = {.plan = plan, .action = action, .options = options};
    planner.output_is_folder =
        options->output &&
        (paths.count > 1 || !*path_name(options->output) || is_folder(options->output));
    bool succeeded = true;
    for (size_t i = 0; i < paths.count && succeeded; i++)
        succeeded = add_file(&planner, paths.items[i]);
    folder_free(&planner.last_folder);
    return succeeded;
}

void plan_free(struct plan *plan)
{
    FOR_EACH (struct job, job, *plan)
        free_job(job);
    free(plan->items);
}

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
    size_t root_size; /* of the prefix of the folder that is being walked */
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
    if (planner->action == ACTION_STRIP)
        return true;
    if (!name_side_files(job, options))
        return false;
    if (job->named_source)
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
    bool is_image = is_image_file(job->image, NULL) || planner->action == ACTION_STRIP ||
                    planner->options->source;
    bool is_source = !is_image && source_recognise(&file) != SOURCE_UNKNOWN;
    view_close(&file);
    if (!is_source)
        return is_image ||
               FAIL(report, job->image,
                    "this is not a PE image and not a map%s\n"
                    "Name a Windows .exe, .dll or .bpl, or the .map that the linker wrote.",
                    file.size ? "" : ": it is empty");
    char *image = NULL;
    if (!find_image(&planner->last_folder, job->image, &image, report))
        return false;
    if (!image && !planner->options->read_only)
        return FAIL(report, job->image,
                    "no PE image named %.*s.exe, .dll, .bpl or the like lies beside it\n"
                    "Name the image, and pass this file with --from.",
                    TEXT_ARGS(name_stem(text_of(path_name(job->image)))));
    job->has_image = image;
    if (!image && !(image = string_printf("%s", job->image)))
        return false;
    job->named_source = job->image;
    job->image = image;
    return true;
}

static bool add_file(struct planner *planner, const char *path)
{
    struct job *job = add_job(planner, path);
    if (job)
        job_settle(job, identify(planner, job) &&
                            complete(planner, job, &planner->last_folder, path_name(job->image)));
    return job;
}

/* A file that cannot be opened counts as an image only if a source bears its name. */
static bool add_if_image(struct planner *planner, struct folder *folder, const char *path)
{
    bool is_readable;
    if (!is_image_file(path, &is_readable) && (is_readable || !has_source_beside(folder, path)))
        return true;
    struct job *job = add_job(planner, path);
    if (job) {
        job->is_from_folder = true;
        job_settle(job, complete(planner, job, folder, path + planner->root_size));
    }
    return job;
}

static bool add_folder(void *context, struct folder *folder)
{
    struct planner *planner = context;
    if (!planner->root_size)
        planner->root_size = strlen(folder->prefix);
    if (folder->error) {
        struct job *job = add_job(planner, folder->prefix);
        if (job)
            job_settle(job, FAIL_OS(&job->outcome.report, job->image, "list it", folder->error));
        return job;
    }
    bool succeeded = true;
    FOR_EACH (const struct folder_entry, entry, *folder) {
        if (!succeeded || entry->kind != OS_FILE || text_starts(entry->name, OS_TEMPORARY_PREFIX))
            continue;
        char *path = folder_path(folder, entry);
        succeeded = path && add_if_image(planner, folder, path);
        free(path);
    }
    return succeeded;
}

/* The results of an earlier run are no inputs. */
static bool is_input_folder(void *context, const char *path)
{
    const m2d_options *options = ((struct planner *)context)->options;
    return !options->output || !is_same_file(path, options->output);
}

static bool add_path(struct planner *planner, const char *path)
{
    planner->root_size = 0;
    return is_folder(path) ? folder_walk(path, is_input_folder, add_folder, planner)
                           : add_file(planner, path);
}

bool job_has_source_file(const struct job *job)
{
    bool has = job->named_source;
    for (size_t i = 0; i < BESIDE_COUNT; i++)
        has |= job->beside[i] != NULL;
    return has;
}

void job_free(struct job *job)
{
    free(job->image);
    free(job->output);
    free(job->named_source);
    free(job->source_read);
    for (size_t i = 0; i < BESIDE_COUNT; i++)
        free(job->beside[i]);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        free(job->sides[i]);
    m2d_report_free(&job->outcome.report);
}

bool plan_jobs(struct plan *plan, m2d_list paths, enum action action, const m2d_options *options)
{
    struct planner planner = {.plan = plan, .action = action, .options = options};
    planner.output_is_folder =
        options->output &&
        (paths.count > 1 || !*path_name(options->output) || is_folder(options->output) ||
         (paths.count && is_folder(paths.items[0])));
    bool succeeded = true;
    for (size_t i = 0; i < paths.count && succeeded; i++)
        succeeded = add_path(&planner, paths.items[i]);
    folder_free(&planner.last_folder);
    return succeeded && plan_resolve_conflicts(plan);
}

void plan_free(struct plan *plan)
{
    FOR_EACH (struct job, job, *plan)
        job_free(job);
    free(plan->items);
}

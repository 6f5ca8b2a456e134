#include "convert/workspace.h"

bool workspace_open(struct workspace *space, struct job *job, const struct settings *settings)
{
    *space = (struct workspace){.job = job,
                                .options = settings->options,
                                .listings = settings->listings,
                                .report = &job->outcome.report,
                                .threads = settings->threads};
    const struct view *file = inputs_open(&space->inputs, job->image, space->report);
    return file && (!job->has_image || pe_open(&space->current, file, space->report));
}

void workspace_close(struct workspace *space)
{
    inputs_free(&space->inputs);
    FOR_EACH (owned_staged, output, space->outputs) {
        staged_discard(*output);
        free(*output);
    }
    free(space->outputs.items);
}

/* The folders need not exist yet. */
static bool are_in_same_folder(const char *a, const char *b)
{
    if (text_equal(path_folder(a), path_folder(b)))
        return true;
    char *first = path_canonical(a), *second = path_canonical(b);
    bool is_same = first && second && text_equal(path_folder(first), path_folder(second));
    free(first);
    free(second);
    return is_same;
}

static bool check_distinct(const struct workspace *space, const struct staged *staged)
{
    FOR_EACH (const owned_staged, other, space->outputs)
        if (*other != staged &&
            text_equal_nocase(text_of(path_name((*other)->target)),
                              text_of(path_name(staged->target))) &&
            are_in_same_folder((*other)->target, staged->target))
            return FAIL(space->report, staged->path,
                        "two outputs would be written to this path\nGive each its own.");
    return true;
}

static struct staged *stage(struct workspace *space, const char *path, struct staging how)
{
    struct staged *staged =
        ARRAY_RESERVE(space->outputs, 1) ? array_zeroed(1, sizeof *staged) : NULL;
    if (!staged)
        return NULL;
    space->outputs.items[space->outputs.count++] = staged;
    how.makes_folders |= space->job->makes_folders;
    how.is_dry_run = space->options->dry_run;
    return staged_create(staged, path, how, space->report) && check_distinct(space, staged) ? staged
                                                                                            : NULL;
}

static bool check_no_input(const struct workspace *space, const char *path)
{
    const struct view *input = inputs_at(&space->inputs, path);
    return !input || FAIL(space->report, path,
                          "the output would overwrite the input %s\nChoose another output path.",
                          input->path);
}

struct staged *workspace_write(struct workspace *space, const char *path, bool makes_folders)
{
    const struct staged *image = space->image_output;
    struct os_access access = {
        .no_wider_than = image ? image->file : space->inputs.items[0]->file.file,
        .is_beside_image = are_in_same_folder(path, image ? image->path : space->job->image)};
    return check_no_input(space, path)
               ? stage(space, path,
                       (struct staging){.access = access, .makes_folders = makes_folders})
               : NULL;
}

struct staged *workspace_write_image(struct workspace *space)
{
    const struct job *job = space->job;
    space->is_in_place = !job->output || is_same_file(job->output, job->image);
    if (space->is_in_place || check_no_input(space, job->output))
        space->image_output =
            stage(space, job_result_path(job), (struct staging){.access.same_as = job->image});
    return space->image_output;
}

static void record_paths(const struct workspace *space)
{
    struct job *job = space->job;
    if (space->image_output)
        job->outcome.output = job_result_path(job);
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        memcpy((char *)&job->outcome + OUTPUT_KINDS[i]->outcome_at, &job->sides[i],
               sizeof job->sides[i]);
}

static bool publish(struct workspace *space)
{
    /* A linker that ran meanwhile must not lose its work to ours. */
    if (!inputs_check_unchanged(&space->inputs, space->report))
        return false;
    /* Windows does not replace a file that is open. */
    inputs_close(&space->inputs);
    record_paths(space);
    return staged_publish(space->outputs.items, space->outputs.count, space->report);
}

bool workspace_publish(struct workspace *space, bool (*last_check)(void *context), void *context)
{
    /* Only the image that is replaced cannot be made again. */
    if (space->is_in_place && !staged_sync(space->image_output, space->report))
        return false;
    /* Two runs that took turns would leave the image of one beside the PDB of the other. */
    char *folder = path_parent(space->outputs.items[0]->target);
    if (!folder)
        return false;
    const char *store = space->options->symbol_store;
    bool locks_store = store && !is_same_file(store, folder);
    intptr_t folder_lock = os_lock(folder), store_lock = locks_store ? os_lock(store) : 0;
    bool succeeded = (!last_check || last_check(context)) && publish(space);
    if (locks_store)
        os_unlock(store_lock);
    os_unlock(folder_lock);
    free(folder);
    return succeeded;
}

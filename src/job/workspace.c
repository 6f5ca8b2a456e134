#include "job/workspace.h"

#include "base/path.h"
#include "io/folder.h"

const struct view *workspace_read(struct workspace *space, const char *path)
{
    size_t index = space->input_count;
    if (!view_open(&space->inputs[index], path, &space->input_status[index], space->report))
        return NULL;
    space->input_count++;
    return &space->inputs[index];
}

bool workspace_read_beside(struct workspace *space, struct text name, const struct view **file)
{
    struct folder folder = {0};
    struct os_status status;
    struct text prefix = path_folder(space->job->image);
    char *path = string_printf("%.*s%.*s", (int)prefix.size, prefix.at, (int)name.size, name.at);
    bool succeeded = path;
    if (path && (os_stat(path, &status) || status.kind != OS_FILE)) {
        free(path);
        path = NULL;
        succeeded =
            folder_list(&folder, prefix) && folder_find(&folder, name, "", &path, space->report);
    }
    struct text kept = text_of(path ? path : "");
    *file = succeeded && path && pool_keep(&space->paths, &kept) ? workspace_read(space, kept.at)
                                                                 : NULL;
    succeeded = succeeded && (*file || !path);
    folder_free(&folder);
    free(path);
    return succeeded;
}

bool workspace_open(struct workspace *space, struct job *job, const struct settings *settings,
                    m2d_report *report)
{
    *space = (struct workspace){
        .job = job, .options = settings->options, .report = report, .threads = settings->threads};
    if (!job->has_image)
        return true;
    const struct view *file = workspace_read(space, job->image);
    return file && pe_open(&space->current, file, space->report);
}

static void close_inputs(struct workspace *space)
{
    for (size_t i = 0; i < space->input_count; i++)
        view_close(&space->inputs[i]);
}

void workspace_close(struct workspace *space)
{
    close_inputs(space);
    pool_free(&space->paths);
    for (size_t i = 0; i < space->output_count; i++)
        staged_discard(&space->outputs[i]);
}

/* The index of the input that lies at the path, or NONE. */
static uint32_t input_at(const struct workspace *space, const char *path)
{
    struct os_status status;
    if (os_stat(path, &status))
        return NONE;
    for (uint32_t i = 0; i < space->input_count; i++)
        if (is_same_file(path, space->inputs[i].path))
            return i;
    return NONE;
}

/* The files need not exist yet, so it compares their folders and their names. */
static bool is_same_place(const char *a, const char *b)
{
    char *first = path_parent(a), *second = path_parent(b);
    bool is_same = text_equal_nocase(text_of(path_name(a)), text_of(path_name(b))) &&
                   (!first || !second || strcmp(first, second) == 0 || is_same_file(first, second));
    free(first);
    free(second);
    return is_same;
}

static bool check_distinct(const struct workspace *space, const struct staged *staged)
{
    for (const struct staged *other = space->outputs; other < staged; other++)
        if (is_same_place(other->target, staged->target))
            return FAIL(space->report, staged->path,
                        "two outputs would be written to this path\nGive each its own.");
    return true;
}

static struct staged *stage(struct workspace *space, const char *path, struct staging how,
                            uint32_t input)
{
    if (input != NONE) {
        NOTE(space->report, M2D_ERROR, path,
             "the output would overwrite the input %s\nChoose another output path.",
             space->inputs[input].path);
        return NULL;
    }
    struct staged *staged = &space->outputs[space->output_count++];
    how.makes_folders |= space->job->makes_folders;
    how.is_dry_run = space->options->dry_run;
    return staged_create(staged, path, how, space->report) && check_distinct(space, staged) ? staged
                                                                                            : NULL;
}

struct staged *workspace_write(struct workspace *space, const char *path, bool makes_folders)
{
    return stage(space, path,
                 (struct staging){.access.no_wider_than = space->image_output
                                                              ? space->image_output->file
                                                              : space->inputs[0].file,
                                  .makes_folders = makes_folders},
                 input_at(space, path));
}

struct staged *workspace_write_image(struct workspace *space)
{
    const char *path = job_result_path(space->job);
    uint32_t input = space->job->output ? input_at(space, path) : 0;
    space->is_in_place = input == 0;
    space->image_output = stage(space, path, (struct staging){.access.same_as = space->job->image},
                                space->is_in_place ? NONE : input);
    return space->image_output;
}

/* A linker that ran meanwhile must not lose its work to ours. */
static bool check_unchanged(const struct workspace *space, size_t input)
{
    struct os_status now;
    const struct os_status *then = &space->input_status[input];
    const char *path = space->inputs[input].path;
    return (!os_stat(path, &now) && now.birth == then->birth && now.size == then->size &&
            now.modified == then->modified) ||
           FAIL(space->report, path,
                "another program changed it meanwhile, so nothing was written\n"
                "Wait until the build has finished, then try again.");
}

static bool publish(struct workspace *space)
{
    for (size_t i = 0; i < space->input_count; i++)
        if (!check_unchanged(space, i))
            return false;
    /* Windows does not replace a file that is open. */
    close_inputs(space);
    if (space->image_output)
        space->job->outcome.output = job_result_path(space->job);
    space->job->outcome.pdb = space->job->sides[SIDE_PDB];
    space->job->outcome.split = space->job->sides[SIDE_SPLIT];
    space->job->outcome.elf = space->job->sides[SIDE_ELF];
    space->job->outcome.perf_map = space->job->sides[SIDE_PERF_MAP];
    struct staged *outputs[MAX_OUTPUTS];
    for (size_t i = 0; i < space->output_count; i++)
        outputs[i] = &space->outputs[i];
    return staged_publish(outputs, space->output_count, space->report);
}

bool workspace_publish(struct workspace *space)
{
    /* Only the image that is replaced cannot be made again. */
    if (space->is_in_place && !staged_sync(space->image_output, space->report))
        return false;
    /* Two runs that took turns would leave the image of one beside the PDB of the other. */
    intptr_t lock = os_lock(space->job->image);
    bool succeeded = publish(space);
    os_unlock(lock);
    return succeeded;
}

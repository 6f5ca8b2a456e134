#include "convert/replacing.h"

#include "convert/conversion.h"

/* An undo record of version 1 does not name the program, but the image's debug information does. */
static struct digest identity_from_symbols(const struct workspace *space,
                                           const struct pe_image *image)
{
    struct inputs inputs = {0};
    struct sources sources = {0};
    struct model model = {0};
    struct search search = {.image = image,
                            .inputs = &inputs,
                            .listings = space->listings,
                            .threads = space->threads,
                            .detail = DETAIL_LINES};
    bool is_read = find_sources(&search, SEARCH_AS_PROFILER, &sources, NULL) && sources.count &&
                   source_read(sources.items, &model);
    struct digest identity = is_read ? program_identity(&model, image) : (struct digest){0};
    model_free(&model);
    sources_free(&sources);
    inputs_free(&inputs);
    return identity;
}

/* An image with a debug source of its own beside it is where a linker put it, and is no copy. */
static bool has_own_source(const struct workspace *space, const char *image)
{
    struct paths beside = {0};
    bool has_one = !find_beside(space->listings, image, &beside, NULL);
    FOR_EACH (owned_path, path, beside)
        has_one |= !inputs_at(&space->inputs, *path);
    paths_free(&beside);
    return has_one;
}

static bool is_earlier_result(const struct workspace *space, const struct view *file,
                              struct digest original, const struct digest *program)
{
    struct pe_image image;
    struct restored restored = {0};
    if (!pe_recognise(file) || !pe_open(&image, file, NULL) || !pe_is_converted(&image))
        return false;
    bool is_of_this_build = undo_open(&restored, &image, UNDO_UNCHECKED, 1, NULL) &&
                            digest_equal(restored.record.original_digest, original);
    free(restored.memory);
    if (is_of_this_build || !program)
        return is_of_this_build;
    struct digest its_program = pe_conversion_facts(&image).program;
    if (digest_equal(its_program, (struct digest){0}))
        its_program = identity_from_symbols(space, &image);
    return digest_equal(its_program, *program) && !has_own_source(space, file->path);
}

static bool is_copy_of_input(const struct workspace *space, const struct view *file,
                             struct digest original)
{
    struct digest digest;
    bool is_equal = false;
    return (views_compare(file, &space->current.file, &is_equal, NULL) && is_equal) ||
           (digest_view(file, space->threads, &digest, NULL, NULL) &&
            digest_equal(digest, original));
}

bool check_output_replaceable(const struct workspace *space, struct digest original,
                              const struct digest *program)
{
    const char *path = space->job->output;
    struct os_status status;
    struct view file;
    if (space->is_in_place || space->options->force || os_stat(path, &status) || !status.size)
        return true;
    if (!view_open(&file, path, NULL, space->report))
        return false;
    bool may_replace = is_earlier_result(space, &file, original, program) ||
                       is_copy_of_input(space, &file, original);
    view_close(&file);
    return may_replace ||
           FAIL(
               space->report, path,
               "a file is already there that is neither a copy of %s nor an earlier result for it\n"
               "Choose another path for -o, or pass --force to overwrite it.",
               space->job->image);
}

/* Adds the files of a folder that might be bound to a side file. With its default name, which every
 * file of a batch has, those are its namesakes. One that the user named could be anybody's. */
static bool add_candidates(const struct workspace *space, const char *neighbour,
                           const char *side_file, bool is_named, struct paths *candidates)
{
    const struct folder *folder = listing_around(space->listings, neighbour);
    if (!folder)
        return false;
    if (!is_named)
        return folder_namesakes(folder, name_stem(text_of(path_name(side_file))), candidates);
    bool succeeded = true;
    FOR_EACH (const struct folder_entry, entry, *folder)
        if (entry->kind == OS_FILE)
            succeeded = succeeded && paths_add(candidates, folder_path(folder, entry));
    return succeeded;
}

/* Other jobs of a batch may have written these to the output folder since it was listed. */
static bool add_results_of_namesakes(const struct workspace *space, struct paths *candidates)
{
    const struct job *job = space->job;
    struct paths inputs = {0};
    bool succeeded = !job->output || add_candidates(space, job->image, job->image, false, &inputs);
    FOR_EACH (owned_path, input, inputs) {
        struct text folder = path_folder(job->output);
        succeeded = succeeded && paths_add(candidates, string_printf("%.*s%s", (int)folder.size,
                                                                     folder.at, path_name(*input)));
    }
    paths_free(&inputs);
    return succeeded;
}

static bool check_no_other_owner(const struct workspace *space, const struct output_kind *kind,
                                 struct digest its_id)
{
    const char *path = job_side_path(space->job, kind), *result = job_result_path(space->job);
    bool is_named = output_wish(kind, space->options).path;
    struct paths candidates = {0};
    bool succeeded = add_candidates(space, path, path, is_named, &candidates) &&
                     ((!is_named && !space->options->symbols_dir) ||
                      add_candidates(space, result, path, is_named, &candidates)) &&
                     add_results_of_namesakes(space, &candidates);
    FOR_EACH (owned_path, other, candidates) {
        struct build_id id;
        if (succeeded && !is_backup_name(text_of(path_name(*other))) &&
            read_build_id_of(*other, &id) && digest_equal(id.guid, its_id) &&
            !is_same_file(*other, result))
            succeeded =
                FAIL(space->report, path,
                     "it belongs to %s, and would be overwritten\n"
                     "Give this image's file another name, as in --%s=FILE, or pass --force.",
                     *other, kind->option);
    }
    paths_free(&candidates);
    return succeeded;
}

bool check_side_file_replaceable(const struct workspace *space, const struct output_kind *kind,
                                 struct digest id)
{
    const char *path = job_side_path(space->job, kind);
    struct os_status status;
    if (!path || space->options->force || os_stat(path, &status))
        return true;
    struct view file;
    struct digest its_id = id;
    if (!view_open(&file, path, NULL, space->report))
        return false;
    bool is_ours = kind->has_mark(&file, &its_id);
    view_close(&file);
    if (!is_ours)
        return FAIL(space->report, path,
                    "a file that map2dwarf did not write is already there\n"
                    "Move it away, choose another path, or pass --force to overwrite it.");
    return digest_equal(its_id, id) || !space->job->has_image ||
           check_no_other_owner(space, kind, its_id);
}

/* --symbol-store: files copies where find/store.h says. A store is an archive, so nothing sound in
 * it is ever replaced. */
#include <inttypes.h>
#include <stdio.h>

#include "convert/conversion.h"
#include "find/linked.h"
#include "find/store.h"

/* Frees the path, which is NULL after a failure. */
static struct staged *stage_copy(struct conversion *conversion, char *path, struct view content)
{
    struct staged *staged = path ? workspace_write(&conversion->space, path, true) : NULL;
    free(path);
    if (staged)
        staged->is_permanent = true;
    return staged && staged_copy(staged, &content, conversion->space.report) ? staged : NULL;
}

static bool stage_debug_file(struct conversion *conversion, struct view shipped)
{
    const struct workspace *space = &conversion->space;
    const struct staged *debug_file = conversion->sides[output_index(&DEBUG_FILE_OUTPUT)];
    struct pe_image image;
    if (!debug_file || space->options->dry_run)
        return true;
    return pe_open(&image, &shipped, space->report) &&
           (conversion->stored_debug_file = stage_copy(
                conversion, store_debug_path(space->options->symbol_store, &image, space->report),
                staged_view(debug_file)));
}

bool store_stage(struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const struct staged *pdb = conversion->sides[output_index(&PDB_OUTPUT)];
    const struct pe_image *image = &conversion->result.image;
    const char *store = space->options->symbol_store, *bound = store_pdb_name(&conversion->id);
    conversion->stored_pdb = stage_copy(
        conversion, store_pdb_path(store, bound ? bound : path_name(pdb->path), &conversion->id),
        staged_view(pdb));
    if (!conversion->stored_pdb || !space->job->has_image)
        return conversion->stored_pdb;
    char key[BUILD_ID_TEXT_SIZE];
    snprintf(key, sizeof key, "%08" PRIX32 "%" PRIx32, image->timestamp, image->image_size);
    struct view shipped =
        space->image_output ? staged_view(space->image_output) : space->current.file;
    conversion->stored_image = stage_copy(
        conversion, store_entry_path(store, path_name(job_result_path(space->job)), key), shipped);
    return conversion->stored_image && stage_debug_file(conversion, shipped);
}

/* Sets whether other bytes lie at the copy's path. If the same bytes do, the copy is dropped. */
static bool compare_with_stored(struct staged *copy, bool *is_taken, m2d_report *report)
{
    struct os_status status;
    struct view stored, content = staged_view(copy);
    bool is_equal = false;
    *is_taken = false;
    if (!copy->file || os_stat(copy->path, &status))
        return true;
    bool succeeded = view_open(&stored, copy->path, NULL, report) &&
                     views_compare(&stored, &content, &is_equal, report);
    view_close(&stored);
    if (is_equal)
        staged_drop(copy);
    *is_taken = !is_equal;
    return succeeded;
}

/* An image with no id can have debug files with several. */
static bool is_of_this_build(const struct conversion *conversion, const struct staged *copy)
{
    struct view file;
    struct digest id;
    if (copy == conversion->stored_pdb)
        return has_build_id(copy->path, conversion->id.guid);
    bool is_debug_file =
        view_open(&file, copy->path, NULL, NULL) && DEBUG_FILE_OUTPUT.has_mark(&file, &id);
    view_close(&file);
    return is_debug_file;
}

static bool settle_symbols(struct conversion *conversion, struct staged *copy, const char *kind)
{
    m2d_report *report = conversion->space.report;
    bool is_taken;
    if (!compare_with_stored(copy, &is_taken, report))
        return false;
    if (is_taken && is_of_this_build(conversion, copy)) {
        NOTE(report, M2D_WARNING, copy->path,
             "the store already has another %s for this build, and keeps it\n"
             "To archive the new one as well, convert without --read-only, which gives it an id of "
             "its own.",
             kind);
        staged_drop(copy);
        return true;
    }
    copy->is_permanent = !is_taken;
    return !is_taken || conversion->space.options->force ||
           FAIL(report, copy->path,
                "a file that is no %s of this build is already there\n"
                "Move it away, or pass --force to overwrite it.",
                kind);
}

/* Two images can have one time stamp and size: a link that was converted in two ways, or releases
 * with a meaningless stamp that --read-only may not change. The later goes under its digest. */
static bool settle_image(struct conversion *conversion)
{
    struct staged *copy = conversion->stored_image;
    m2d_report *report = conversion->space.report;
    struct view content = staged_view(copy);
    struct digest digest;
    char key[BUILD_ID_TEXT_SIZE];
    bool is_taken;
    if (!compare_with_stored(copy, &is_taken, report))
        return false;
    if (!is_taken)
        return true;
    if (!digest_view(&content, 1, &digest, NULL, report))
        return false;
    build_id_text(digest, 0, key);
    char *path =
        store_entry_path(conversion->space.options->symbol_store, path_name(copy->path), key);
    if (path)
        NOTE(report, M2D_WARNING, copy->path,
             "the store keeps this other image with the same time stamp and size, and files the "
             "new one as %s\n"
             "Debuggers find its PDB as usual. For a minidump, give them that image by its path.",
             path);
    bool succeeded =
        path && staged_redirect(copy, path) && compare_with_stored(copy, &is_taken, report);
    free(path);
    return succeeded;
}

bool store_settle(struct conversion *conversion)
{
    return (!conversion->stored_pdb || settle_symbols(conversion, conversion->stored_pdb, "PDB")) &&
           (!conversion->stored_debug_file ||
            settle_symbols(conversion, conversion->stored_debug_file, "debug file")) &&
           (!conversion->stored_image || settle_image(conversion));
}

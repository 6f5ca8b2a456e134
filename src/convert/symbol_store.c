/* --symbol-store: the layout of a symbol server, STORE/NAME/KEY/NAME. A store is an archive, so
 * nothing sound in it is ever replaced. */
#include <inttypes.h>
#include <stdio.h>

#include "convert/conversion.h"
#include "read/pdb/msf.h"

/* The name may come from the image, and must not lead out of the store. */
static bool is_plain_name(struct text name)
{
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)name.at[i] < ' ' || name.at[i] == ':')
            return false;
    return name.size && *name.at != '.';
}

static char *entry_path(const struct conversion *conversion, const char *name, const char *key)
{
    char *below = string_printf("%s%c%s%c%s", name, OS_SEPARATOR, key, OS_SEPARATOR, name);
    char *path = below ? path_join(conversion->space.options->symbol_store, below) : NULL;
    free(below);
    return path;
}

static struct staged *stage_copy(struct conversion *conversion, const char *name, const char *key,
                                 struct view content)
{
    char *path = entry_path(conversion, name, key);
    struct staged *staged = path ? workspace_write(&conversion->space, path, true) : NULL;
    free(path);
    if (staged)
        staged->is_permanent = true;
    return staged && staged_copy(staged, &content, conversion->space.report) ? staged : NULL;
}

bool store_stage(struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const struct staged *pdb = conversion->sides[output_index(&PDB_OUTPUT)];
    const struct pe_image *image = &conversion->result.image;
    struct text bound = source_path_name(text_of(conversion->id.pdb_path));
    char key[BUILD_ID_TEXT_SIZE];
    build_id_text(conversion->id.guid, conversion->id.age, key);
    conversion->stored_pdb = stage_copy(
        conversion, is_plain_name(bound) ? bound.at : path_name(pdb->path), key, staged_view(pdb));
    if (!conversion->stored_pdb || !space->job->has_image)
        return conversion->stored_pdb;
    snprintf(key, sizeof key, "%08" PRIX32 "%" PRIx32, image->timestamp, image->image_size);
    conversion->stored_image =
        stage_copy(conversion, path_name(job_result_path(space->job)), key,
                   space->image_output ? staged_view(space->image_output) : space->current.file);
    return conversion->stored_image;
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

static bool is_pdb_with_id(const char *path, struct digest id)
{
    struct view file;
    struct msf_file msf = {0};
    bool has_id = view_open(&file, path, NULL, NULL) && msf_recognise(&file) &&
                  msf_file_open(&msf, &file, NULL) && digest_equal(msf.guid, id);
    msf_file_close(&msf);
    view_close(&file);
    return has_id;
}

static bool settle_pdb(struct conversion *conversion)
{
    struct staged *copy = conversion->stored_pdb;
    m2d_report *report = conversion->space.report;
    bool is_taken;
    if (!compare_with_stored(copy, &is_taken, report))
        return false;
    if (is_taken && is_pdb_with_id(copy->path, conversion->id.guid)) {
        NOTE(report, M2D_WARNING, copy->path,
             "the store already has another PDB for this build, and keeps it\n"
             "To archive the new one as well, convert without --read-only, which gives it an id of "
             "its own.");
        staged_drop(copy);
        return true;
    }
    copy->is_permanent = !is_taken;
    return !is_taken || conversion->space.options->force ||
           FAIL(report, copy->path,
                "a file that is no PDB of this build is already there\n"
                "Move it away, or pass --force to overwrite it.");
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
    char *path = entry_path(conversion, path_name(copy->path), key);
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
    return (!conversion->stored_pdb || settle_pdb(conversion)) &&
           (!conversion->stored_image || settle_image(conversion));
}

/* --symbol-store: the layout of a symbol server, STORE/NAME/KEY/NAME. */
#include "base/path.h"
#include "job/conversion.h"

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

static bool copy_to(struct conversion *conversion, const char *path, const struct view *content)
{
    struct staged *staged = workspace_write(&conversion->space, path, true);
    return staged && staged_copy(staged, content, conversion->space.report);
}

static bool file_pdb(struct conversion *conversion)
{
    char key[BUILD_ID_TEXT_SIZE];
    build_id_text(conversion->id.guid, conversion->id.age, key);
    struct text bound = source_path_name(text_of(conversion->id.pdb_path));
    struct staged *pdb = conversion->sides[SIDE_PDB];
    char *path =
        entry_path(conversion, is_plain_name(bound) ? bound.at : path_name(pdb->path), key);
    struct view content = staged_view(pdb);
    bool succeeded =
        path && check_pdb_replaceable(conversion, path) && copy_to(conversion, path, &content);
    free(path);
    return succeeded;
}

static bool holds_this_build(const struct conversion *conversion, const char *path)
{
    struct build_id id;
    struct view file;
    struct digest stored, own;
    m2d_report ignored = {0};
    if (conversion->space.image_output)
        return read_build_id_of(path, &id) && digest_equal(id.guid, conversion->id.guid);
    bool is_same = view_open(&file, path, NULL, &ignored) &&
                   digest_view(&file, 1, &stored, NULL, &ignored) &&
                   digest_view(&conversion->space.current.file, 1, &own, NULL, &ignored) &&
                   digest_equal(stored, own);
    view_close(&file);
    m2d_report_free(&ignored);
    return is_same;
}

/* The key is the time stamp and the size. Delphi 2 to 7 stamp all builds alike, so two can collide.
 */
static bool file_image(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->result.image;
    char *key = string_printf("%08" PRIX32 "%" PRIx32, image->timestamp, image->image_size);
    char *path = key ? entry_path(conversion, path_name(job_result_path(space->job)), key) : NULL;
    struct view content =
        space->image_output ? staged_view(space->image_output) : space->current.file;
    struct os_status status;
    bool succeeded =
        path &&
        (space->options->force || os_stat(path, &status) || holds_this_build(conversion, path) ||
         FAIL(space->report, path,
              "the store already has another build with this time stamp and size\n"
              "Pass --force to replace it, or use another store.")) &&
        copy_to(conversion, path, &content);
    free(key);
    free(path);
    return succeeded;
}

bool file_in_symbol_store(struct conversion *conversion)
{
    return file_pdb(conversion) && (!conversion->space.job->has_image || file_image(conversion));
}

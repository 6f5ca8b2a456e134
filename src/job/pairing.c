#include "job/pairing.h"

#include "base/path.h"
#include "pe/image.h"

static const char *const EXTENSIONS[BESIDE_COUNT] = {
    [BESIDE_MAP] = ".map", [BESIDE_TDS] = ".tds", [BESIDE_JCL] = ".jdbg"};

bool is_image_file(const char *path, bool *is_readable)
{
    struct view file;
    m2d_report ignored = {0};
    bool is_open = view_open(&file, path, NULL, &ignored),
         is_image = is_open && pe_recognise(&file);
    struct pe_image image;
    is_image = is_image && !(pe_open(&image, &file, &ignored) && pe_is_debug_file(&image));
    view_close(&file);
    m2d_report_free(&ignored);
    if (is_readable)
        *is_readable = is_open;
    return is_image;
}

static bool enter_folder_of(struct folder *folder, const char *path)
{
    if (folder->prefix && text_is(path_folder(path), folder->prefix))
        return true;
    folder_free(folder);
    return folder_list(folder, path_folder(path));
}

/* app.dll.map is the more exact name, where app.exe and app.dll share a folder. */
static bool look_beside(struct folder *folder, const char *image, char *beside[BESIDE_COUNT],
                        bool *found, m2d_report *report)
{
    struct text name = text_of(path_name(image));
    if (!enter_folder_of(folder, image))
        return false;
    for (size_t i = 0; i < BESIDE_COUNT; i++) {
        if (!folder_find(folder, name, EXTENSIONS[i], &beside[i], report) ||
            (!beside[i] &&
             !folder_find(folder, name_stem(name), EXTENSIONS[i], &beside[i], report)))
            return false;
        *found |= beside[i] != NULL;
    }
    return true;
}

static bool is_link(const struct folder *folder, const char *path)
{
    FOR_EACH (const struct folder_entry, entry, folder_starting(folder, text_of(path_name(path))))
        if (text_is(entry->name, path_name(path)))
            return entry->is_link;
    return false;
}

bool find_sources(struct folder *folder, const char *image, char *beside[BESIDE_COUNT],
                  m2d_report *report)
{
    bool found = false;
    if (!look_beside(folder, image, beside, &found, report))
        return false;
    if (found || !is_link(folder, image))
        return true;
    char *target = NULL;
    struct folder other = {0};
    os_error error = os_resolve(image, &target);
    bool succeeded = error ? FAIL_OS(report, image, "follow the link", error)
                           : look_beside(&other, target, beside, &found, report);
    folder_free(&other);
    free(target);
    return succeeded;
}

bool has_source_beside(struct folder *folder, const char *image)
{
    char *beside[BESIDE_COUNT] = {0};
    m2d_report ignored = {0};
    bool found = false, is_source = false;
    look_beside(folder, image, beside, &found, &ignored);
    for (size_t i = 0; i < BESIDE_COUNT; i++) {
        is_source |= beside[i] && strcmp(beside[i], image) == 0;
        free(beside[i]);
    }
    m2d_report_free(&ignored);
    return found && !is_source;
}

bool find_image(struct folder *folder, const char *source, char **found, m2d_report *report)
{
    struct text stem = name_stem(text_of(path_name(source)));
    char *image = NULL;
    bool succeeded = enter_folder_of(folder, source);
    FOR_EACH (const struct folder_entry, entry, folder_starting(folder, stem)) {
        if (!succeeded || entry->kind != OS_FILE ||
            (entry->name.size != stem.size && name_stem(entry->name).size != stem.size))
            continue;
        char *path = folder_path(folder, entry);
        succeeded = path;
        if (!path || !is_image_file(path, NULL)) {
            free(path);
        } else if (image) {
            succeeded =
                FAIL(report, source, "both %s and %s lie beside it\nName the image instead.",
                     path_name(image), entry->name.at);
            free(path);
        } else {
            image = path;
        }
    }
    if (!succeeded)
        free(image);
    *found = succeeded ? image : NULL;
    return succeeded;
}

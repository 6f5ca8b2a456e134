#include "find/pairing.h"

#include "read/source.h"

bool is_image(const struct view *file)
{
    struct pe_image image;
    return pe_recognise(file) && !(pe_open(&image, file, NULL) && pe_is_debug_file(&image));
}

bool is_backup_name(struct text name)
{
    static const char *const extensions[] = {".bak", ".orig", ".old", ".backup", ".sav", ".save"};
    /* Editors append a tilde, and Borland's IDEs start the extension with one. */
    return has_extension(name, extensions, COUNT_OF(extensions)) || text_ends(name, "~") ||
           text_starts(text_after(name, name_stem(name).size), ".~");
}

/* app.dll.map is the more exact name, where app.exe and app.dll share a folder. */
static bool look_beside(m2d_listings *listings, const char *image, struct paths *sources,
                        m2d_report *report)
{
    struct text name = text_of(path_name(image));
    const struct folder *folder = listing_around(listings, image);
    bool succeeded = folder;
    const char *extension;
    for (size_t i = 0; succeeded && (extension = source_extension(i)); i++) {
        char *path = NULL;
        succeeded = folder_find(folder, name, extension, &path, report) &&
                    (path || folder_find(folder, name_stem(name), extension, &path, report));
        if (path)
            succeeded &= paths_add(sources, path);
    }
    return succeeded;
}

static bool is_link(m2d_listings *listings, const char *path)
{
    const struct folder *folder = listing_around(listings, path);
    struct text name = text_of(path_name(path));
    struct folder_entries entries =
        folder ? folder_starting(folder, name) : (struct folder_entries){0};
    FOR_EACH (const struct folder_entry, entry, entries)
        if (text_equal(entry->name, name))
            return entry->is_link;
    return false;
}

bool find_beside(m2d_listings *listings, const char *image, struct paths *sources,
                 m2d_report *report)
{
    size_t before = sources->count;
    if (!look_beside(listings, image, sources, report))
        return false;
    if (sources->count > before || !is_link(listings, image))
        return true;
    char *target = NULL;
    os_error error = os_resolve(image, &target);
    bool succeeded = error ? FAIL_OS(report, image, "follow the link", error)
                           : look_beside(listings, target, sources, report);
    free(target);
    return succeeded;
}

bool find_named_beside(m2d_listings *listings, const char *image, struct text name, char **path,
                       m2d_report *report)
{
    struct os_status status;
    struct text prefix = path_folder(image);
    *path = string_printf("%.*s%.*s", (int)prefix.size, prefix.at, (int)name.size, name.at);
    if (!*path || (!os_stat(*path, &status) && status.kind == OS_FILE))
        return *path;
    free(*path);
    *path = NULL;
    const struct folder *folder = listing_around(listings, image);
    return folder && folder_find(folder, name, "", path, report);
}

static bool holds_image(const char *path)
{
    struct view file;
    bool holds = view_open(&file, path, NULL, NULL) && is_image(&file);
    view_close(&file);
    return holds;
}

bool find_image(m2d_listings *listings, const char *source, char **image, m2d_report *report)
{
    struct paths images = {0};
    const struct folder *folder = listing_around(listings, source);
    bool succeeded =
        folder && folder_namesakes(folder, name_stem(text_of(path_name(source))), &images);
    *image = NULL;
    FOR_EACH (owned_path, path, images) {
        if (!succeeded || is_backup_name(text_of(path_name(*path))) || !holds_image(*path))
            continue;
        if (*image)
            succeeded =
                FAIL(report, source, "both %s and %s lie beside it\nName the image instead.",
                     path_name(*image), path_name(*path));
        *image = *path;
    }
    *image = succeeded && *image ? string_printf("%s", *image) : NULL;
    paths_free(&images);
    return succeeded;
}

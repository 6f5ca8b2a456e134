#include "base/path.h"

#include "base/array.h"

bool paths_add(struct paths *paths, char *path)
{
    if (path && ARRAY_PUSH(*paths, path))
        return true;
    free(path);
    return false;
}

void paths_free(struct paths *paths)
{
    FOR_EACH (owned_path, path, *paths)
        free(*path);
    free(paths->items);
    *paths = (struct paths){0};
}

bool is_path_separator(char c)
{
    return c == '/' || c == OS_SEPARATOR;
}

const char *path_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (is_path_separator(*at) || (OS_IS_WINDOWS && *at == ':' && at == path + 1))
            name = at + 1;
    return name;
}

struct text path_folder(const char *path)
{
    return text_between(path, path_name(path));
}

char *path_parent(const char *path)
{
    return string_printf("%.*s.", (int)path_folder(path).size, path);
}

struct text source_path_name(struct text path)
{
    size_t start = path.size;
    while (start && path.at[start - 1] != '/' && path.at[start - 1] != '\\')
        start--;
    return text_after(path, start);
}

/* Removes and returns the last part of a path. */
static struct text take_last_part(struct text *path)
{
    struct text part = source_path_name(*path);
    path->size -= MIN(part.size + 1, path->size);
    return part;
}

size_t path_agreement(struct text a, struct text b)
{
    size_t count = 0;
    while (a.size && b.size && text_equal_nocase(take_last_part(&a), take_last_part(&b)))
        count++;
    return count;
}

struct text name_stem(struct text name)
{
    const char *dot = text_find_last(name, ".");
    return dot && dot != name.at ? text_between(name.at, dot) : name;
}

static bool is_one_of(struct text name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal_nocase(name, text_of(names[i])))
            return true;
    return false;
}

bool has_extension(struct text name, const char *const *extensions, size_t count)
{
    return is_one_of(text_after(name, name_stem(name).size), extensions, count);
}

bool has_image_extension(struct text name)
{
    static const char *const extensions[] = {".exe", ".dll", ".bpl", ".dpl", ".ocx",
                                             ".cpl", ".scr", ".sys", ".drv", ".ax"};
    return has_extension(name, extensions, COUNT_OF(extensions));
}

struct text unit_name_of_file(struct text path)
{
    static const char *const extensions[] = {".pas", ".pp", ".p",   ".dpr", ".dpk", ".lpr",
                                             ".inc", ".c",  ".cc",  ".cpp", ".cxx", ".asm",
                                             ".s",   ".o",  ".obj", ".dcu"};
    struct text name = source_path_name(path);
    return has_extension(name, extensions, COUNT_OF(extensions)) ? name_stem(name) : name;
}

/* Removes and returns the next folder of a path of any system: empty if only a name is left. */
static struct text take_folder(struct text *path)
{
    while (text_take(path, "/") || text_take(path, "\\"))
        continue;
    size_t size = 0;
    while (size < path->size && path->at[size] != '/' && path->at[size] != '\\')
        size++;
    struct text folder = {path->at, size < path->size ? size : 0};
    *path = text_after(*path, folder.size + (folder.size != 0));
    return folder;
}

/* A project may have a folder called Users too. So only one that lies at a root counts: a drive, a
 * share, one of the places where other systems mount those, or the end of a run of "..". */
struct text without_profile_folder(struct text path)
{
    static const char *const profiles[] = {"Users",    "home",     "Documents and Settings",
                                           "DOCUME~1", "Profiles", "Dokumente und Einstellungen"};
    static const char *const roots[] = {"..",  ".",   "?",      "UNC",   "mnt",    "cygdrive",
                                        "var", "usr", "export", "WINNT", "Windows"};
    struct text rest = path;
    bool is_on_server = text_starts(path, "\\\\") || text_starts(path, "//");
    if (!is_on_server && !text_starts(path, "/") && !text_starts(path, "\\") &&
        !text_starts(path, "..") && !(path.size > 1 && path.at[1] == ':'))
        return path;
    for (size_t any_name = is_on_server ? 2 : 0;;) {
        struct text folder = take_folder(&rest);
        bool is_drive = folder.size == 1 || (folder.size == 2 && strchr(":$", folder.at[1]));
        if (is_one_of(folder, profiles, COUNT_OF(profiles)))
            return take_folder(&rest).size && rest.size ? rest : path;
        if (folder.size && (is_drive || is_one_of(folder, roots, COUNT_OF(roots))))
            continue;
        if (!folder.size || !any_name--)
            return path;
    }
}

char *path_join(const char *folder, const char *name)
{
    const char separator[] = {OS_SEPARATOR, '\0'};
    return string_printf("%s%s%s", folder, *path_name(folder) ? separator : "", name);
}

char *path_with_extension(const char *path, const char *extension)
{
    struct text stem = name_stem(text_of(path_name(path)));
    return string_printf("%.*s%s", (int)(text_end(stem) - path), path, extension);
}

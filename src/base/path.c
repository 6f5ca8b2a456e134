#include "base/path.h"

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

struct text name_stem(struct text name)
{
    const char *dot = text_find_last(name, ".");
    return dot && dot != name.at ? text_between(name.at, dot) : name;
}

struct text unit_name_of_file(struct text path)
{
    static const char *const extensions[] = {".pas", ".pp", ".p",   ".dpr", ".dpk", ".lpr",
                                             ".inc", ".c",  ".cc",  ".cpp", ".cxx", ".asm",
                                             ".s",   ".o",  ".obj", ".dcu"};
    struct text name = source_path_name(path), stem = name_stem(name);
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (text_equal_nocase(text_after(name, stem.size), text_of(extensions[i])))
            return stem;
    return name;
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

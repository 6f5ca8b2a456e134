#include "convert/path_maps.h"

bool path_maps_check(m2d_list maps, m2d_report *report)
{
    for (size_t i = 0; i < maps.count; i++)
        if (!strchr(maps.items[i], '=') || !text_is_utf8(text_of(maps.items[i])))
            return FAIL(report, NULL,
                        "--path-map takes OLD=NEW in UTF-8, not \"%s\"\n"
                        "Write it as in --path-map C:\\build=D:\\src.",
                        maps.items[i]);
    return true;
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* Removes a folder and the separators after it, if the path starts with it. Letter case and the
 * kind of separator do not count. The empty folder starts each relative path. */
static bool take_folder(struct text *path, struct text folder)
{
    if (!folder.size)
        return !is_separator(*path->at) && !text_find(*path, ":");
    if (path->size <= folder.size ||
        !(is_separator(folder.at[folder.size - 1]) || is_separator(path->at[folder.size])))
        return false;
    for (size_t i = 0; i < folder.size; i++)
        if (lower_case(path->at[i]) != lower_case(folder.at[i]) &&
            !(is_separator(path->at[i]) && is_separator(folder.at[i])))
            return false;
    struct text rest = text_after(*path, folder.size);
    while (rest.size && is_separator(*rest.at))
        rest = text_after(rest, 1);
    *path = rest.size ? rest : *path;
    return rest.size;
}

/* The rest of the path gets the separators that the new folder has. False if no map matches. */
static bool put_mapped(m2d_list maps, struct text path, struct buffer *out)
{
    for (size_t i = 0; i < maps.count; i++) {
        const char *equals = strchr(maps.items[i], '=');
        struct text folder = text_of(equals + 1);
        if (!take_folder(&path, text_between(maps.items[i], equals)))
            continue;
        bool is_for_windows =
            !text_find(folder, "/") &&
            (text_find(folder, "\\") || text_find(folder, ":") || text_find(path, "\\"));
        uint8_t separator = is_for_windows ? '\\' : '/';
        put_text(out, folder);
        put_number(out, separator, folder.size && !is_separator(folder.at[folder.size - 1]));
        for (size_t at = 0; at < path.size; at++)
            put_number(out, is_separator(path.at[at]) ? separator : (uint8_t)path.at[at], 1);
        return true;
    }
    return false;
}

bool path_maps_apply(m2d_list maps, struct model *model)
{
    if (!maps.count)
        return true;
    struct text *paths = array_new(model->files.count, sizeof *paths);
    struct file_facts *facts = array_zeroed(model->files.count, sizeof *facts);
    struct buffer mapped = {0};
    bool succeeded = paths && facts;
    for (size_t i = 0; succeeded && i < model->files.count; i++) {
        paths[i] = model->files.items[i];
        if (model->file_facts)
            facts[i] = model->file_facts[i];
        mapped.count = 0;
        if (!put_mapped(maps, paths[i], &mapped))
            continue;
        facts[i].is_as_asked = true;
        paths[i] = buffer_text(&mapped);
        succeeded = !mapped.has_failed && pool_keep(&model->pool, &paths[i]);
    }
    succeeded = succeeded && model_rename_files(model, paths, facts);
    free(paths);
    free(facts);
    return buffer_close(&mapped) && succeeded;
}

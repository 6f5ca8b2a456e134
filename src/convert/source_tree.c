#include "convert/source_tree.h"

#include "base/path.h"
#include "io/folder.h"
#include "io/view.h"

static bool add_path(struct source_tree *tree, struct text path)
{
    size_t known = tree->paths.count;
    uint32_t index = names_add(&tree->paths, path);
    if (index < known)
        return true;
    uint32_t name = index == NONE ? NONE : names_add(&tree->names, source_path_name(path));
    if (name == NONE || (name == tree->firsts.count && !ARRAY_PUSH(tree->firsts, NONE)) ||
        !ARRAY_PUSH(tree->namesakes, tree->firsts.items[name]))
        return false;
    tree->firsts.items[name] = index;
    return true;
}

static bool add_files(void *context, struct folder *folder)
{
    bool succeeded = true;
    FOR_EACH (const struct folder_entry, entry, *folder) {
        if (!succeeded || entry->kind != OS_FILE)
            continue;
        char *path = folder_path(folder, entry);
        succeeded = path && (!text_is_utf8(text_of(path)) || add_path(context, text_of(path)));
        free(path);
    }
    return succeeded;
}

bool source_tree_add(struct source_tree *tree, const char *folder, m2d_report *report)
{
    char *root = NULL;
    os_error error = os_resolve(folder, &root);
    tree->names.ignores_case = true;
    bool succeeded = error ? FAIL_OS(report, folder, "search it for source files", error)
                           : folder_walk(root, NULL, add_files, tree);
    free(root);
    return succeeded;
}

void source_tree_free(struct source_tree *tree)
{
    names_free(&tree->paths);
    names_free(&tree->names);
    free(tree->firsts.items);
    free(tree->namesakes.items);
}

/* Removes and returns the last part of a path. */
static struct text take_last_part(struct text *path)
{
    struct text part = source_path_name(*path);
    path->size -= MIN(part.size + 1, path->size);
    return part;
}

/* How many parts of two paths agree, from the end. */
static size_t agreement(struct text a, struct text b)
{
    size_t count = 0;
    while (a.size && b.size && text_equal_nocase(take_last_part(&a), take_last_part(&b)))
        count++;
    return count;
}

struct choice {
    uint32_t path;
    size_t score;
    bool is_in_doubt;
};

static struct choice choose(const struct source_tree *tree, struct text file)
{
    struct choice choice = {NONE, 0, false};
    uint32_t name = names_find(&tree->names, source_path_name(file));
    for (uint32_t i = name == NONE ? NONE : tree->firsts.items[name]; i != NONE;
         i = tree->namesakes.items[i]) {
        size_t score = agreement(file, tree->paths.items[i]);
        if (score >= choice.score)
            choice = (struct choice){i, score, score == choice.score};
    }
    return choice;
}

/* The program may itself have two files of one name, of which only one was found. A file that names
 * its folder then needs that folder to agree. `claims` counts the files that chose each path. */
static bool is_certain(struct choice choice, struct text file, const uint32_t *claims)
{
    bool has_folder = source_path_name(file).size < file.size;
    return !choice.is_in_doubt && (claims[choice.path] == 1 || choice.score > 1 || !has_folder);
}

/* Visual Studio binds breakpoints only in a file whose checksum it knows. */
static bool take_checksum(const char *path, struct file_facts *facts, m2d_report *report)
{
    struct view file;
    uint8_t *bytes =
        view_open(&file, path, NULL, report) ? view_load(&file, 0, file.size, report) : NULL;
    facts->has_md5 = bytes && os_md5(bytes, (size_t)file.size, facts->md5);
    view_close(&file);
    free(bytes);
    return bytes;
}

/* Sets the path of each of the model's files: the one that was found for certain, or its own. */
static void choose_paths(const struct source_tree *tree, const struct model *model,
                         uint32_t *claims, struct text *paths, m2d_report *report)
{
    size_t found_count = 0;
    FOR_EACH (const struct text, file, model->files) {
        uint32_t path = choose(tree, *file).path;
        if (path != NONE)
            claims[path]++;
    }
    for (size_t i = 0; i < model->files.count; i++) {
        struct choice choice = choose(tree, paths[i] = model->files.items[i]);
        if (choice.path == NONE)
            continue;
        found_count++;
        if (is_certain(choice, paths[i], claims))
            paths[i] = tree->paths.items[choice.path];
        else
            NOTE(report, M2D_WARNING, NULL,
                 "the source file %.*s is ambiguous: more than one file has its name, so its path "
                 "stays as it is\n"
                 "Give --source-dir only the folders that the program was built from.",
                 TEXT_ARGS(paths[i]));
    }
    NOTE(report, found_count || !model->files.count ? M2D_DETAIL : M2D_WARNING, NULL,
         "--source-dir holds %zu of the program's %zu source files%s", found_count,
         model->files.count, found_count ? "" : ": check that it names the project's folder");
}

bool source_tree_resolve(const struct source_tree *tree, struct model *model, bool takes_checksums,
                         m2d_report *report)
{
    uint32_t *claims = array_zeroed(tree->paths.count, sizeof *claims);
    struct text *paths = array_new(model->files.count, sizeof *paths);
    if (claims && paths)
        choose_paths(tree, model, claims, paths, report);
    bool succeeded =
        claims && paths && model_rename_files(model, paths) &&
        (model->file_facts = array_zeroed(model->files.count, sizeof *model->file_facts));
    for (size_t i = 0; succeeded && i < model->files.count; i++) {
        struct file_facts *facts = &model->file_facts[i];
        facts->is_on_disk = names_find(&tree->paths, model->files.items[i]) != NONE;
        succeeded = !facts->is_on_disk || !takes_checksums ||
                    take_checksum(model->files.items[i].at, facts, report);
    }
    free(claims);
    free(paths);
    return succeeded;
}

#include "convert/source_tree.h"

#include "io/folder.h"
#include "io/view.h"

static bool add_folder(struct source_tree *tree, const char *folder, m2d_report *report)
{
    char *resolved = NULL;
    os_error error = os_resolve(folder, &resolved);
    char *root = error ? NULL : path_join(resolved, "");
    bool succeeded = error ? FAIL_OS(report, folder, "search it for source files", error)
                           : root && names_add(&tree->roots, text_of(root)) != NONE &&
                                 file_index_add(&tree->index, root);
    free(resolved);
    free(root);
    return succeeded;
}

bool source_tree_add(struct source_tree *tree, const char *folders, m2d_report *report)
{
    if (is_folder(folders))
        return add_folder(tree, folders, report);
    if (!strchr(folders, ';'))
        return FAIL(report, folders,
                    "there is no such folder\nGive --source-dir a folder of source files.");
    bool succeeded = true;
    for (const char *at = folders; succeeded && *at; at += *at == ';') {
        struct text item = text_trim((struct text){at, strcspn(at, ";")});
        at += strcspn(at, ";");
        if (item.size > 1 && text_ends(item, "\"") && text_take(&item, "\""))
            item.size--;
        char *folder = string_printf("%.*s", (int)item.size, item.at);
        succeeded = folder && (!is_folder(folder) || add_folder(tree, folder, report));
        free(folder);
    }
    return succeeded;
}

void source_tree_free(struct source_tree *tree)
{
    file_index_free(&tree->index);
    names_free(&tree->roots);
}

/* What reading a source file shows. */
struct content {
    uint64_t line_count;
    struct digest digest;
    struct file_facts facts;
};

static uint64_t count_of(struct text text, const char *character)
{
    uint64_t count = 0;
    for (const char *at; (at = text_find(text, character));
         text = text_between(at + 1, text_end(text)))
        count++;
    return count;
}

/* Visual Studio binds breakpoints only in a file whose checksum it knows. */
static bool read_content(const char *path, bool takes_checksum, struct content *content,
                         m2d_report *report)
{
    struct view file;
    uint8_t *bytes =
        view_open(&file, path, NULL, report) ? view_load(&file, 0, file.size, report) : NULL;
    view_close(&file);
    if (!bytes)
        return false;
    struct text text = {(const char *)bytes, (size_t)file.size};
    uint64_t feeds = count_of(text, "\n"), returns = count_of(text, "\r");
    *content = (struct content){.line_count = 1 + MAX(feeds, returns),
                                .digest = digest_bytes(bytes, text.size),
                                .facts.is_as_asked = true};
    content->facts.has_md5 = takes_checksum && os_md5(bytes, text.size, content->facts.md5);
    free(bytes);
    return true;
}

/* How likely a file is to be the source. The earlier fields count more, and more is better. */
struct likelihood {
    int64_t agreement; /* of its path with the one that the build recorded */
    int64_t earliness; /* of the first folder that it lies below */
    int64_t
        directness; /* the same for a folder that it lies directly in, as a compiler needs it to */
};

static struct likelihood likelihood_of(const struct source_tree *tree, uint32_t candidate,
                                       struct text file)
{
    struct text path = tree->index.paths.items[candidate];
    return (struct likelihood){(int64_t)path_agreement(file, path),
                               -(int64_t)tree->index.files.items[candidate].root,
                               -(int64_t)names_find(&tree->roots, path_folder(path.at))};
}

static int64_t compare_likelihood(struct likelihood a, struct likelihood b)
{
    return a.agreement != b.agreement   ? a.agreement - b.agreement
           : a.earliness != b.earliness ? a.earliness - b.earliness
                                        : a.directness - b.directness;
}

/* What was found for one of the model's files. */
struct choice {
    uint32_t last_line;       /* that the build refers to */
    uint32_t path, too_short; /* both index the tree's paths, or are NONE */
    struct likelihood likelihood;
    struct content content;
    bool is_in_doubt;
};

struct resolving {
    const struct source_tree *tree;
    const struct model *model;
    bool takes_checksums;
    struct choice *choices; /* for each of the model's files */
    uint32_t *claims;       /* for each of the tree's paths, how many files chose it */
    m2d_report *report;
};

static void find_last_lines(const struct model *model, struct choice *choices)
{
    FOR_EACH (const struct routine, routine, model->routines)
        FOR_EACH (const struct line_row, row, lines_of(model, routine)) {
            struct line line = line_of_row(model->lines.pages.items, *row);
            choices[line.file].last_line = MAX(choices[line.file].last_line, line.number);
        }
}

/* A file that cannot be read is passed over, unless the machine is at fault. */
static void choose(const struct resolving *resolving, struct text file, struct choice *choice)
{
    const struct file_index *index = &resolving->tree->index;
    choice->path = choice->too_short = NONE;
    for (uint32_t i = file_index_first(index, source_path_name(file)); i != NONE;
         i = index->files.items[i].namesake) {
        struct likelihood likelihood = likelihood_of(resolving->tree, i, file);
        int64_t lead =
            choice->path == NONE ? 1 : compare_likelihood(likelihood, choice->likelihood);
        struct content content;
        if (lead < 0 || !text_is_utf8(index->paths.items[i]) ||
            !read_content(index->paths.items[i].at, resolving->takes_checksums, &content, NULL))
            continue;
        if (content.line_count < choice->last_line) {
            choice->too_short = i;
            continue;
        }
        bool is_in_doubt =
            !lead && (choice->is_in_doubt || !digest_equal(content.digest, choice->content.digest));
        *choice = (struct choice){choice->last_line, i,       choice->too_short,
                                  likelihood,        content, is_in_doubt};
    }
    if (choice->path != NONE)
        resolving->claims[choice->path]++;
}

/* The program may itself have two files of one name, of which only one was found. A file that names
 * its folder then needs that folder to agree. */
static bool is_certain(const struct resolving *resolving, const struct choice *choice,
                       struct text file)
{
    bool has_folder = source_path_name(file).size < file.size;
    return !choice->is_in_doubt && (resolving->claims[choice->path] == 1 ||
                                    choice->likelihood.agreement > 1 || !has_folder);
}

/* Sets the path of each of the model's files: the one that was found for certain, or its own. */
static void settle_paths(const struct resolving *resolving, struct text *paths,
                         struct file_facts *facts)
{
    const struct model *model = resolving->model;
    const struct text *found = resolving->tree->index.paths.items;
    size_t found_count = 0;
    for (size_t i = 0; i < model->files.count; i++) {
        const struct choice *choice = &resolving->choices[i];
        paths[i] = model->files.items[i];
        found_count += choice->path != NONE || choice->too_short != NONE;
        if (choice->path != NONE && is_certain(resolving, choice, paths[i])) {
            paths[i] = found[choice->path];
            facts[i] = choice->content.facts;
        } else if (choice->path != NONE) {
            NOTE(resolving->report, M2D_WARNING, NULL,
                 "the source file %.*s is ambiguous: more than one file has its name, so its path "
                 "stays as it is\n"
                 "Give --source-dir only the folders that the program was built from.",
                 TEXT_ARGS(paths[i]));
        } else if (choice->too_short != NONE) {
            NOTE(resolving->report, M2D_WARNING, found[choice->too_short].at,
                 "this is not the program's source: the build refers to its line %" PRIu32
                 ", and it has fewer lines\n"
                 "Give --source-dir the version that the program was built from.",
                 choice->last_line);
        }
    }
    NOTE(resolving->report, found_count || !model->files.count ? M2D_DETAIL : M2D_WARNING, NULL,
         "--source-dir holds %zu of the program's %zu source files%s", found_count,
         model->files.count, found_count ? "" : ": check that it names the project's folder");
}

bool source_tree_resolve(const struct source_tree *tree, struct model *model, bool takes_checksums,
                         m2d_report *report)
{
    size_t count = model->files.count;
    struct resolving resolving = {tree,
                                  model,
                                  takes_checksums,
                                  array_zeroed(count, sizeof(struct choice)),
                                  array_zeroed(tree->index.paths.count, sizeof(uint32_t)),
                                  report};
    struct text *paths = array_new(count, sizeof *paths);
    struct file_facts *facts = array_zeroed(count, sizeof *facts);
    bool succeeded = resolving.choices && resolving.claims && paths && facts;
    if (succeeded) {
        find_last_lines(model, resolving.choices);
        for (size_t i = 0; i < count; i++)
            choose(&resolving, model->files.items[i], &resolving.choices[i]);
        settle_paths(&resolving, paths, facts);
    }
    succeeded = succeeded && model_rename_files(model, paths, facts);
    free(resolving.choices);
    free(resolving.claims);
    free(paths);
    free(facts);
    return succeeded;
}

#include "io/folder.h"

#include "base/path.h"

bool is_folder(const char *path)
{
    struct os_status status;
    return !os_stat(path, &status) && status.kind == OS_FOLDER;
}

char *path_canonical(const char *path)
{
    char *resolved = NULL;
    if (!os_resolve(*path ? path : ".", &resolved))
        return resolved;
    struct text whole = text_of(path);
    while (whole.size > 1 && is_path_separator(whole.at[whole.size - 1]))
        whole.size--;
    char *folder = string_printf("%.*s", (int)whole.size, whole.at);
    if (!folder || !*path_name(folder))
        return folder;
    struct text name = text_after(whole, path_folder(folder).size);
    folder[path_folder(folder).size] = '\0';
    char *above = path_canonical(folder), *result = NULL;
    if (above && text_is(name, ".."))
        above[path_folder(above).size - (path_folder(above).size > 1)] = '\0';
    if (above && (text_is(name, ".") || text_is(name, "..")))
        result = string_printf("%s", above);
    else if (above && (resolved = string_printf("%.*s", (int)name.size, name.at)))
        result = path_join(above, resolved);
    free(resolved);
    free(above);
    free(folder);
    return result;
}

static bool add_entry(void *context, const struct os_entry *entry)
{
    struct folder *folder = context;
    struct text text = text_of(entry->name);
    return pool_keep(&folder->pool, &text) &&
           ARRAY_PUSH(*folder, (struct folder_entry){text, entry->kind, entry->is_link,
                                                     entry->is_hidden || *text.at == '.'});
}

static int compare_entries(const void *left, const void *right)
{
    const struct folder_entry *a = left, *b = right;
    int order = text_compare_nocase(a->name, b->name);
    return order ? order : strcmp(a->name.at, b->name.at);
}

bool folder_list(struct folder *folder, struct text prefix)
{
    *folder = (struct folder){.prefix = string_printf("%.*s", (int)prefix.size, prefix.at)};
    if (!folder->prefix)
        return false;
    folder->error = os_list(prefix.size ? folder->prefix : ".", add_entry, folder);
    if (folder->count)
        qsort(folder->items, folder->count, sizeof *folder->items, compare_entries);
    if (!folder->error || fault_of(folder->error) == OS_MISSING ||
        fault_of(folder->error) == OS_DENIED)
        return true;
    return FAIL_OS(mishaps(), folder->prefix, "list it", folder->error);
}

void folder_free(struct folder *folder)
{
    free(folder->prefix);
    free(folder->items);
    pool_free(&folder->pool);
    *folder = (struct folder){0};
}

static int compare_start(const struct folder_entry *entry, struct text start)
{
    return text_compare_nocase((struct text){entry->name.at, MIN(entry->name.size, start.size)},
                               start);
}

/* The index of the first entry whose start compares as at least `order`. */
static size_t bound_of(const struct folder *folder, struct text start, int order)
{
    size_t low = 0, high = folder->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_start(&folder->items[middle], start) < order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct folder_entries folder_starting(const struct folder *folder, struct text start)
{
    size_t first = bound_of(folder, start, 0), end = bound_of(folder, start, 1);
    return (struct folder_entries){end > first ? folder->items + first : NULL, end - first};
}

bool folder_namesakes(const struct folder *folder, struct text stem, struct paths *paths)
{
    char *dotted = string_printf("%.*s.", (int)stem.size, stem.at);
    if (!dotted)
        return false;
    /* A name sorts before all that start with it. */
    struct folder_entries bare = folder_starting(folder, stem);
    bool succeeded = true;
    // NOLINTNEXTLINE(*NullDereference): a count implies items
    for (size_t i = 0; i < bare.count && bare.items[i].name.size == stem.size; i++)
        if (bare.items[i].kind == OS_FILE)
            succeeded &= paths_add(paths, folder_path(folder, &bare.items[i]));
    FOR_EACH (const struct folder_entry, entry, folder_starting(folder, text_of(dotted)))
        if (entry->kind == OS_FILE && name_stem(entry->name).size == stem.size)
            succeeded &= paths_add(paths, folder_path(folder, entry));
    free(dotted);
    return succeeded;
}

char *folder_path(const struct folder *folder, const struct folder_entry *entry)
{
    return string_printf("%s%s", folder->prefix, entry->name.at);
}

/* The listing folds only ASCII, and a folder may be open to search but not to listing. */
static bool is_beyond_listing(const struct folder *folder, struct text name)
{
    return folder->error || !text_is_ascii(name);
}

bool folder_find(const struct folder *folder, struct text stem, const char *extension, char **path,
                 m2d_report *report)
{
    *path = string_printf("%s%.*s%s", folder->prefix, (int)stem.size, stem.at, extension);
    if (!*path)
        return false;
    char *name = *path + strlen(folder->prefix);
    const struct folder_entry *best = NULL, *rival = NULL;
    int best_rank = 0;
    FOR_EACH (const struct folder_entry, entry, folder_starting(folder, text_of(name))) {
        int rank = 1 + text_has_prefix(entry->name, stem) + text_is(entry->name, name);
        if (entry->name.size != strlen(name) || entry->kind != OS_FILE || rank < best_rank)
            continue;
        rival = rank == best_rank ? entry : NULL;
        best = rival ? best : entry;
        best_rank = rank;
    }
    struct os_status status;
    if (best) {
        memcpy(name, best->name.at, best->name.size);
    } else if (!is_beyond_listing(folder, stem) || os_stat(*path, &status)) {
        free(*path);
        *path = NULL;
    }
    return !rival ||
           FAIL(report, *path,
                "its name differs from %s only in letter case\nName the right one with --from.",
                rival->name.at);
}

static bool is_worth_entering(const struct folder_entry *entry)
{
    return entry->kind == OS_FOLDER && !entry->is_link && !entry->is_hidden &&
           !text_equal_nocase(entry->name, text_of("__history")) &&
           !text_equal_nocase(entry->name, text_of("__recovery"));
}

bool folder_walk(const char *root, bool (*enters)(void *context, const char *path),
                 bool (*visit)(void *context, struct folder *folder), void *context)
{
    ARRAY(char *) waiting = {0};
    bool succeeded = ARRAY_PUSH(waiting, string_printf("%s", root));
    while (waiting.count) {
        struct folder folder = {0};
        char *path = waiting.items[--waiting.count], *prefix = path ? path_join(path, "") : NULL;
        succeeded =
            succeeded && prefix && folder_list(&folder, text_of(prefix)) && visit(context, &folder);
        for (size_t i = folder.count; succeeded && i--;) {
            if (!is_worth_entering(&folder.items[i]))
                continue;
            char *below = folder_path(&folder, &folder.items[i]);
            succeeded = below && ARRAY_RESERVE(waiting, 1);
            if (succeeded && (!enters || enters(context, below)))
                waiting.items[waiting.count++] = below;
            else
                free(below);
        }
        folder_free(&folder);
        free(prefix);
        free(path);
    }
    free(waiting.items);
    return succeeded;
}

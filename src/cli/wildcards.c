/* Expands * and ? in operands, which Windows' shells leave to the program. The C runtime's own
 * expansion would also take the patterns of --include, and knows no long paths. */
#include "base/path.h"
#include "cli/cli.h"
#include "io/folder.h"

static bool add_path(struct paths *paths, struct text start, struct text rest)
{
    return paths_add(paths,
                     string_printf("%.*s%.*s", (int)start.size, start.at, (int)rest.size, rest.at));
}

/* Replaces each path by those of its entries that match the next part, with its separator. */
static bool descend(struct paths *paths, struct text part, struct text separator)
{
    struct paths next = {0};
    bool succeeded = true, has_wildcard = text_find(part, "*") || text_find(part, "?");
    FOR_EACH (owned_path, path, *paths) {
        struct folder folder = {0};
        if (!has_wildcard)
            succeeded = succeeded &&
                        add_path(&next, text_of(*path), text_between(part.at, text_end(separator)));
        else
            succeeded = succeeded && folder_list(&folder, text_of(*path));
        FOR_EACH (const struct folder_entry, entry, folder) {
            if (!succeeded || !text_matches(entry->name, part, false) ||
                (separator.size && entry->kind != OS_FOLDER))
                continue;
            char *matched = folder_path(&folder, entry);
            succeeded = matched && add_path(&next, text_of(matched), separator);
            free(matched);
        }
        folder_free(&folder);
    }
    paths_free(paths);
    *paths = next;
    return succeeded;
}

bool expand_wildcards(const char *operand, struct paths *all)
{
    struct text rest = text_of(operand);
    if (!text_take(&rest, "\\\\?\\") && rest.size > 1 && rest.at[1] == ':')
        rest = text_after(rest, 2);
    struct paths matched = {0};
    bool succeeded =
        !strpbrk(rest.at, "*?") || add_path(&matched, text_between(operand, rest.at), text_of(""));
    while (succeeded && matched.count && rest.size) {
        size_t size = strcspn(rest.at, "\\/");
        struct text separator = {rest.at + size, size < rest.size};
        succeeded = descend(&matched, (struct text){rest.at, size}, separator);
        rest = text_after(rest, size + separator.size);
    }
    size_t before = all->count;
    struct os_status status;
    FOR_EACH (owned_path, path, matched)
        succeeded =
            succeeded && (os_stat(*path, &status) || add_path(all, text_of(*path), text_of("")));
    paths_free(&matched);
    /* A pattern that matches nothing stays, and is reported as a missing file. */
    return succeeded && (all->count > before || add_path(all, text_of(operand), text_of("")));
}

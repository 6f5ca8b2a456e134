#include "find/store.h"

#include "io/folder.h"

char *store_entry_path(const char *store, const char *name, const char *key)
{
    char *below = string_printf("%s%c%s%c%s", name, OS_SEPARATOR, key, OS_SEPARATOR, name);
    char *path = below ? path_join(store, below) : NULL;
    free(below);
    return path;
}

const char *store_pdb_name(const struct build_id *id)
{
    struct text name = source_path_name(text_of(id->pdb_path));
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)name.at[i] < ' ' || name.at[i] == ':')
            return NULL;
    return name.size && *name.at != '.' ? name.at : NULL;
}

char *store_pdb_path(const char *store, const char *name, const struct build_id *id)
{
    char key[BUILD_ID_TEXT_SIZE];
    build_id_text(id->guid, id->age, key);
    return store_entry_path(store, name, key);
}

char *store_debug_path(const char *store, const struct pe_image *image, m2d_report *report)
{
    struct build_id id;
    char key[BUILD_ID_TEXT_SIZE];
    if (!pe_read_build_id(image, &id) && !digest_view(&image->file, 1, &id.guid, NULL, report))
        return NULL;
    build_id_text(id.guid, 0, key);
    for (char *digit = key; *digit; digit++)
        *digit = lower_case(*digit);
    char *below = string_printf(".build-id%c%.2s%c%.*s.debug", OS_SEPARATOR, key, OS_SEPARATOR,
                                2 * DIGEST_SIZE - 2, key + 2);
    char *path = below ? path_join(store, below) : NULL;
    free(below);
    return path;
}

/* The key is a long hexadecimal number. The folder is resolved first, since the path may start
 * within the store. */
bool is_store_entry(const char *path)
{
    enum { SHORTEST_KEY = 12 };
    char *parent = path_parent(path), *folder = parent ? path_canonical(parent) : NULL;
    const char *key = folder ? path_name(folder) : NULL;
    bool is_entry = key != folder && strlen(key) >= SHORTEST_KEY &&
                    !key[strspn(key, "0123456789ABCDEFabcdef")] &&
                    text_equal_nocase(source_path_name(text_between(folder, key - 1)),
                                      text_of(path_name(path)));
    free(folder);
    free(parent);
    return is_entry;
}

bool check_store(const char *store, m2d_report *report)
{
    return !store || is_folder(store) ||
           FAIL(report, store,
                "there is no such folder\nGive --symbol-store the folder that the conversion filed "
                "the build in.");
}

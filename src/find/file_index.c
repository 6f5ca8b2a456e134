#include "find/file_index.h"

#include "io/folder.h"

static bool add_path(struct file_index *index, struct text path)
{
    size_t known = index->paths.count;
    uint32_t file = names_add(&index->paths, path);
    if (file < known)
        return true;
    uint32_t name = file == NONE ? NONE : names_add(&index->names, source_path_name(path));
    if (name == NONE || (name == index->firsts.count && !ARRAY_PUSH(index->firsts, NONE)) ||
        !ARRAY_PUSH(index->files,
                    (struct indexed_file){index->firsts.items[name], index->root_count}))
        return false;
    index->firsts.items[name] = file;
    return true;
}

static bool add_files(void *index, struct folder *folder)
{
    bool succeeded = true;
    FOR_EACH (const struct folder_entry, entry, *folder) {
        if (!succeeded || entry->kind != OS_FILE)
            continue;
        char *path = folder_path(folder, entry);
        succeeded = path && add_path(index, text_of(path));
        free(path);
    }
    return succeeded;
}

bool file_index_add(struct file_index *index, const char *root)
{
    index->names.ignores_case = true;
    bool succeeded = folder_walk(root, NULL, add_files, index);
    index->root_count++;
    return succeeded;
}

void file_index_free(struct file_index *index)
{
    names_free(&index->paths);
    names_free(&index->names);
    free(index->files.items);
    free(index->firsts.items);
    *index = (struct file_index){0};
}

uint32_t file_index_first(const struct file_index *index, struct text name)
{
    uint32_t number = names_find(&index->names, name);
    return number == NONE ? NONE : index->firsts.items[number];
}

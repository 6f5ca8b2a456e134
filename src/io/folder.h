/* A folder's listing, in which names are found in any letter case. */
#ifndef IO_FOLDER_H
#define IO_FOLDER_H

#include "base/array.h"
#include "base/pool.h"
#include "io/os_report.h"

struct folder_entry {
    struct text name;
    enum os_kind kind;
    bool is_link, is_hidden;
};

struct folder {
    char *prefix;               /* its path, ready for a name to be appended */
    struct folder_entry *items; /* sorted without regard to case */
    size_t count, capacity;
    struct pool pool;
    os_error error; /* why it could not be listed */
};

bool is_folder(const char *path);

/* One spelling of a path, for comparing: absolute, with the links of the part that exists resolved,
 * and no . or .. in the rest. From malloc, or NULL. */
char *path_canonical(const char *path);

/* A folder that is missing or may not be listed is empty, and has its `error` set. Any other
 * failure is a mishap. folder_free must follow. */
bool folder_list(struct folder *folder, struct text prefix);
void folder_free(struct folder *folder);

/* The entries whose names start with the text, in any letter case. */
struct folder_entries {
    const struct folder_entry *items;
    size_t count;
};
struct folder_entries folder_starting(const struct folder *folder, struct text start);

/* The path of the file STEM+EXTENSION, or NULL in *path. It fails if letter case alone tells two
 * apart. */
bool folder_find(const struct folder *folder, struct text stem, const char *extension, char **path,
                 m2d_report *report);

/* Adds the paths of the files that are called STEM, or STEM with an extension, in any letter
 * case. */
bool folder_namesakes(const struct folder *folder, struct text stem, struct paths *paths);

char *folder_path(const struct folder *folder, const struct folder_entry *entry);

/* Visits a folder, and then in order those below it that `enters` approves. Links to folders are
 * not followed, so no walk leaves its tree or goes in circles. Hidden folders, and those in which
 * IDEs keep old copies, are left out. */
bool folder_walk(const char *root, bool (*enters)(void *context, const char *path),
                 bool (*visit)(void *context, struct folder *folder), void *context);

#endif

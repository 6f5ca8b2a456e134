/* Paths as text. Functions that return char * return memory from malloc, or NULL. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/text.h"

#ifdef _WIN32
#define OS_IS_WINDOWS true
#define OS_SEPARATOR '\\'
#else
#define OS_IS_WINDOWS false
#define OS_SEPARATOR '/'
#endif

typedef char *owned_path; /* from malloc */

struct paths {
    owned_path *items;
    size_t count, capacity;
};

/* Takes the path, which may be NULL after a failure, also when it fails. */
bool paths_add(struct paths *paths, char *path);
void paths_free(struct paths *paths);

bool is_path_separator(char c);

/* The last part of a path of this system. */
const char *path_name(const char *path);
/* What precedes the name, with its separator: empty for a bare name. */
struct text path_folder(const char *path);
/* The folder as a path that can be opened. */
char *path_parent(const char *path);

/* The last part of a path from a debug source, which may use either separator. */
struct text source_path_name(struct text path);
/* How many parts of two such paths agree, from the end and in any letter case. */
size_t path_agreement(struct text a, struct text b);

/* Whether the name is one that Windows programs and libraries usually have. */
bool has_image_extension(struct text name);

/* A name without its extension. */
struct text name_stem(struct text name);
/* The name of a source or object file without its extension. Other dots are part of a unit's
 * name. */
struct text unit_name_of_file(struct text path);

/* What follows a user's profile folder, such as C:\Users\NAME\ or /home/NAME/, in a path of any
 * system. Any other path is returned whole. */
struct text without_profile_folder(struct text path);

/* Whether the name ends in one of the extensions, in any letter case. */
bool has_extension(struct text name, const char *const *extensions, size_t count);

char *path_join(const char *folder, const char *name);
char *path_with_extension(const char *path, const char *extension);

#endif

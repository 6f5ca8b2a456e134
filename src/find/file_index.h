/* The files below some folders, by their names in any letter case. Zero is the empty index. */
#ifndef FIND_FILE_INDEX_H
#define FIND_FILE_INDEX_H

#include "base/names.h"

struct indexed_file {
    uint32_t namesake; /* the next file with its name, or NONE */
    uint32_t root;     /* the number of the first folder that it was found below, from 0 */
};

struct file_index {
    struct names paths;
    ARRAY(struct indexed_file) files; /* for each path */
    struct names names;               /* the last part of each path */
    ARRAY(uint32_t) firsts;           /* for each name, a file that has it */
    uint32_t root_count;
};

/* Adds all that folder_walk visits. */
bool file_index_add(struct file_index *index, const char *root);
void file_index_free(struct file_index *index);

/* A file with that name, from which `namesake` leads to the others. NONE if there is none. */
uint32_t file_index_first(const struct file_index *index, struct text name);

#endif

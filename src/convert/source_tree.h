/* --source-dir: the full paths of a model's source files. */
#ifndef CONVERT_SOURCE_TREE_H
#define CONVERT_SOURCE_TREE_H

#include "find/file_index.h"
#include "model/model.h"

/* The files under the folders, listed once for all the images of a call. Zero is the empty tree. */
struct source_tree {
    struct file_index index;
    struct names roots; /* each folder, with a separator at its end */
};

/* Takes a folder, or a list of them that is parted by semicolons. A search path often names folders
 * that are not there, so in a list that is no error. */
bool source_tree_add(struct source_tree *tree, const char *folders, m2d_report *report);
void source_tree_free(struct source_tree *tree);

/* Replaces the path of each file that is found for certain, and warns of those that are in
 * doubt. */
bool source_tree_resolve(const struct source_tree *tree, struct model *model, bool takes_checksums,
                         m2d_report *report);

#endif

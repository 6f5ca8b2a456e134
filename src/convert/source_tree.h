/* --source-dir: the full paths of a model's source files. */
#ifndef CONVERT_SOURCE_TREE_H
#define CONVERT_SOURCE_TREE_H

#include "model/model.h"

/* The files under the folders, listed once for all the images of a call. Zero is the empty tree. */
struct source_tree {
    struct names paths;
    struct names names;        /* the last part of each path, in any letter case */
    ARRAY(uint32_t) firsts;    /* for each name, a path that has it */
    ARRAY(uint32_t) namesakes; /* for each path, the next with its name, or NONE */
};

bool source_tree_add(struct source_tree *tree, const char *folder, m2d_report *report);
void source_tree_free(struct source_tree *tree);

/* Replaces the path of each file that is found for certain, and warns of those that are in doubt.
 */
bool source_tree_resolve(const struct source_tree *tree, struct model *model, bool takes_checksums,
                         m2d_report *report);

#endif

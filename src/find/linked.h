/* Where an image's PDB or debug file is: beside it, in a named folder, or in the symbol store.
 * Each function sets a path from malloc, or NULL if there is no such file. */
#ifndef FIND_LINKED_H
#define FIND_LINKED_H

#include "find/search.h"

/* For a file that the image names. Of several, it takes the first that has the image's build id. If
 * none has, it takes the first, so that reading it says what is wrong. */
bool find_linked(const struct search *search, struct text name, const struct source_kind *kind,
                 char **path, m2d_report *report);

/* For a debug file that was written without editing the image. It must have the image's headers. */
bool find_unlinked_debug_file(const struct search *search, char **path, m2d_report *report);

/* Whether the file is a PDB or a debug file with that id. */
bool has_build_id(const char *path, struct digest id);

#endif

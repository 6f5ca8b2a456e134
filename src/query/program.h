/* A file opened for questions: an image, with the debug information that a profiler would find for
 * it, or a debug source. */
#ifndef QUERY_PROGRAM_H
#define QUERY_PROGRAM_H

#include "find/search.h"
#include "pe/debug_link.h"

enum { MAX_LISTED_UNITS = 10 };

struct m2d_program {
    m2d_options options;
    struct inputs inputs;
    struct search search;
    m2d_listings *own_listings; /* if the options bring none */

    bool is_image;         /* otherwise the file is a source */
    struct pe_image image; /* the file, or the image beside the source; see search.image */
    struct sources sources;
    struct source *source; /* the one that the model was read from, or NULL */
    struct model model;
    struct variable_finder *finder; /* made for the first question about variables */

    /* What m2d_describe points into. */
    char build_id[BUILD_ID_TEXT_SIZE];
    struct build_id id;
    struct debug_link link;
    const char *kinds[16];
    m2d_unit_size units[MAX_LISTED_UNITS];
};

/* Opens the file, and looks for no debug information yet. NULL on failure. */
m2d_program *program_open(const char *path, const m2d_options *options, m2d_report *report);

void variable_finder_free(struct variable_finder *finder);

#endif

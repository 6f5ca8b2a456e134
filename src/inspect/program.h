/* A file opened for questions: an image, with the debug information that a profiler would find for
 * it, or a debug source. */
#ifndef INSPECT_PROGRAM_H
#define INSPECT_PROGRAM_H

#include "job/sources.h"

enum { MAX_LISTED_UNITS = 10 };

struct m2d_program {
    struct job job;
    struct workspace space; /* its report is that of the call in hand */
    m2d_options options;
    struct source source; /* the one that the model was read from, if any */
    bool is_image;
    struct model model;
    struct variable_finder *finder; /* made for the first question about variables */

    /* What m2d_describe points into. */
    char build_id[BUILD_ID_TEXT_SIZE];
    struct build_id id;
    struct debug_link link;
    const char *kinds[8];
    m2d_unit_size units[MAX_LISTED_UNITS];
};

/* Opens the file, and reads no debug information yet. NULL on failure. */
m2d_program *program_open(const char *path, const m2d_options *options, m2d_report *report);

void variable_finder_free(struct variable_finder *finder);

/* These add the DWARF, in the image or linked from it, and the bound PDB. One that the image names
 * but that is missing or wrong is an error. */
bool program_find_dwarf(m2d_program *program, struct sources *sources);
bool program_find_pdb(m2d_program *program, struct sources *sources);

#endif

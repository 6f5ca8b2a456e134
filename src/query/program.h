/* A file opened for questions: an image, with the debug information that a profiler would find for
 * it, or a debug source. */
#ifndef QUERY_PROGRAM_H
#define QUERY_PROGRAM_H

#include "find/search.h"
#include "pe/debug_link.h"
#include "query/parts.h"

enum { MAX_LISTED_UNITS = 10 };

struct m2d_program {
    m2d_options options;
    struct inputs inputs;
    struct named_sources named;
    struct search search;
    bool completes_raw_data;
    m2d_listings *own_listings; /* if the options bring none */

    bool is_image;         /* otherwise the file is a source */
    struct pe_image image; /* the file, or the image beside the source; see search.image */
    struct code code;      /* of that image */
    struct sources sources;
    struct source *source; /* the one that the model was read from, or NULL */
    struct model model;    /* with `parts`, only the layout and the segments */
    struct parts *parts;   /* if the source is read on demand */
    /* The same source in full detail, once variables have been asked for. */
    struct parts *variables;

    bool is_ready_for_variables;

    /* What m2d_describe points into. */
    char build_id[BUILD_ID_TEXT_SIZE];
    struct build_id id;
    struct debug_link link;
    const char *kinds[16];
    m2d_unit_size units[MAX_LISTED_UNITS];
};

/* Opens the file, and looks for no debug information yet. NULL on failure. */
m2d_program *program_open(const char *path, const m2d_options *options, m2d_report *report);

/* What is read for an image that holds debug data of the compiler's or the linker's. */
enum raw_data {
    RAW_DATA_AS_IT_IS,  /* that data alone, which is what profilers show */
    RAW_DATA_COMPLETED, /* all that a conversion would read and work out */
};

/* m2d_open, as a step of another operation. */
m2d_program *program_read(const char *path, const m2d_options *options, enum raw_data raw_data,
                          m2d_report *report);

/* The model in which to look an address up, or NULL. */
const struct model *program_model_at(const m2d_program *program, uint64_t rva);

#endif

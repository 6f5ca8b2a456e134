/* Files in the folders that the user named, which have an image's name but need not be its own. */
#ifndef FIND_CANDIDATES_H
#define FIND_CANDIDATES_H

#include "find/search.h"

struct candidate {
    const char *path; /* lasts as long as the listings */
    size_t closeness; /* how much of its path is like the image's */
    size_t folder;    /* which of the named folders it lies below */
};

/* The likeliest come first. Release the items with free. */
struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

/* Adds the files that have that name. */
bool find_named_in_folders(const struct search *search, struct text name,
                           struct candidates *candidates);

/* Adds those that are called after the image, as app.map or app.exe.map is. */
bool find_in_folders(const struct search *search, const char *image, const char *extension,
                     struct candidates *candidates);

/* The likeliest that fits the image. If none does, the likeliest of all, so that reading it says
 * why. NULL, with an error, if two are as likely, both fit, and they say different things. */
const char *choose_candidate(const struct search *search, const struct candidates *candidates,
                             m2d_report *report);

/* Whether a debug file has the headers of the image. */
bool is_debug_file_of(const struct pe_image *image, const struct pe_image *debug_file);

#endif

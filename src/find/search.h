/* Which debug sources an image has. Every command asks here, so that they all agree. */
#ifndef FIND_SEARCH_H
#define FIND_SEARCH_H

#include "code/code.h"
#include "find/pairing.h"
#include "io/inputs.h"
#include "read/source.h"

enum search_policy {
    /* What a conversion reads: the named sources or else all that lie in the folders, beside the
     * image or inside it, and its debuglink's file. The richest come first, and what map2dwarf
     * wrote last. */
    SEARCH_TO_CONVERT,
    /* What a profiler finds: the DWARF, in the image or linked from it; the PDB that it is bound
     * to; and then the other sources within the image. */
    SEARCH_AS_PROFILER,
    /* A debug file that the image has no link to, as --read-only writes it. */
    SEARCH_UNLINKED,
};

/* What the searches of one operation share. */
struct search {
    const struct pe_image *image; /* NULL to take named sources at their word */
    m2d_list named;
    m2d_list folders;      /* in which sources and linked files are looked for by name */
    const char *store;     /* in which linked files are looked for by id, or NULL */
    struct inputs *inputs; /* keeps the sources' files open */
    m2d_listings *listings;
    const char *encoding;
    unsigned threads;
    enum detail detail;
    bool trusts_build_id; /* a debug file that has the image's id is not read whole for its CRC */
};

/* Best first. One that the image names but that is missing is listed too, with its fault. */
struct sources {
    struct source *items;
    size_t count, capacity;
};

/* Reads no source yet. sources_free must follow. */
bool find_sources(const struct search *search, enum search_policy policy, struct sources *sources,
                  m2d_report *report);
void sources_free(struct sources *sources);

/* Whether the image, as the linker wrote it, has a debuglink to a file that lies beside it. */
bool links_to_compilers_file(m2d_listings *listings, const char *image_path);

/* The options' `source` and `more_sources`, parted into files and folders. Zero to start. */
struct named_sources {
    struct paths files, folders;
};

bool named_sources_read(struct named_sources *named, const m2d_options *options);
void named_sources_free(struct named_sources *named);

static inline m2d_list list_of(const struct paths *paths)
{
    return (m2d_list){(const char *const *)paths->items, paths->count};
}

static inline unsigned thread_count(const m2d_options *options)
{
    return options->jobs ? options->jobs : os_core_count();
}

/* combine.c */

/* Reads one source, and holds it against the image's code. model_free must follow. */
bool source_read_if_it_fits(struct source *source, struct model *model, struct code *code);

/* Reads the best source, and fills its gaps from the next. One that fails is passed
 * over, with a warning, if another does not. Sets the one that was read first. model_free must
 * follow. */
bool sources_combine(struct sources *sources, struct code *code, struct model *model,
                     struct source **chosen, m2d_report *report);

#endif

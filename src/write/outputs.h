/* The side files: one writer for each, and the table that lists them. */
#ifndef WRITE_OUTPUTS_H
#define WRITE_OUTPUTS_H

#include "io/staged.h"
#include "model/model.h"
#include "pe/edit.h"
#include "write/kept.h"

/* All that a writer is given. */
struct build {
    const struct model *model;
    const struct build_id *id;
    uint32_t timestamp;            /* that the image is given, or 0 if it keeps its own */
    const struct pe_image *image;  /* as the linker wrote it; NULL if only a source is at hand */
    const struct kept_debug *kept; /* NULL if the compiler wrote none */
    const m2d_options *options;
    unsigned threads;
    /* The headers of the image as it will ship, where there is an image. It may be being written on
     * another thread, so this waits for it: call it as late as possible. NULL if that failed. */
    const struct pe_image *(*await_result)(void *context);
    void *context;
};

/* One kind of side file. Its writer defines it, and OUTPUT_KINDS lists it. */
struct output_kind {
    const char *option;    /* on the command line */
    const char *key;       /* in JSON */
    const char *extension; /* of its default path */
    size_t option_at;      /* the offset of its m2d_side_file in m2d_options */
    size_t outcome_at;     /* the offset of its path in m2d_outcome */
    /* Whether map2dwarf wrote the file. Sets the build's id, if the file holds it. */
    bool (*has_mark)(const struct view *file, struct digest *id);
    bool (*write)(const struct build *build, struct staged *staged, m2d_report *report);
};

extern const struct output_kind PDB_OUTPUT, DEBUG_FILE_OUTPUT, ELF_OUTPUT, PERF_MAP_OUTPUT;

enum { OUTPUT_KIND_COUNT = 4 };

extern const struct output_kind *const OUTPUT_KINDS[OUTPUT_KIND_COUNT];

/* Its index in OUTPUT_KINDS. */
size_t output_index(const struct output_kind *kind);

/* What the options ask for, also through those that imply it. */
m2d_side_file output_wish(const struct output_kind *kind, const m2d_options *options);

/* The path that an outcome gives for it. */
const char *output_path(const struct output_kind *kind, const m2d_outcome *outcome);

/* For files that give addresses as they are at run time: sets the image's base there. */
bool run_time_base(const struct build *build, uint64_t *base, const char *path, m2d_report *report);

#endif

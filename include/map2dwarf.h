/* map2dwarf: debug information for Delphi, C++Builder and Free Pascal programs.
 *
 * Paths and text are UTF-8. The library never prints or exits, and threads share no state, so
 * calls may run on several threads at once. Zero-initialise an options struct for the defaults. */
#ifndef MAP2DWARF_H
#define MAP2DWARF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define M2D_VERSION "1.1.0"

/* Messages */

typedef enum {
    M2D_DETAIL,  /* what was chosen or dropped */
    M2D_HINT,    /* how to get a better result */
    M2D_WARNING, /* the user has something to fix */
    M2D_ERROR
} m2d_level;

typedef struct {
    m2d_level level;
    const char *file;   /* NULL if no file is at fault */
    uint64_t line;      /* 0 if no line is */
    const char *cause;  /* may quote the input: escape it before it reaches a terminal */
    const char *remedy; /* may be NULL */
} m2d_message;

/* The messages of one operation. Start from zero, and read it through the functions below. */
typedef struct {
    m2d_message *items;
    size_t count, capacity;
    bool is_out_of_memory;
} m2d_report;

/* Returns NULL past the last message. */
const m2d_message *m2d_report_message(const m2d_report *report, size_t index);
void m2d_report_free(m2d_report *report);

/* Converting and stripping */

typedef struct {
    const char *const *items;
    size_t count;
} m2d_list;

typedef enum { M2D_DONE, M2D_SKIPPED, M2D_FAILED } m2d_status;

/* What became of one image. Paths that do not apply are NULL. A skipped image is its own `source`
 * if it holds DWARF or stabs, and would have been converted if it had been named. */
typedef struct {
    m2d_status status;
    size_t index, total; /* its place among the images of the call */
    const char *image, *source, *output, *pdb, *split, *elf, *perf_map;
    uint64_t units, routines, variables, lines;
    int64_t bytes_added;
    m2d_report report;
} m2d_outcome;

/* A file beside the image. By default it has the image's name, with another extension. */
typedef struct {
    bool wanted;
    const char *path;
} m2d_side_file;

/* Remembers the folders that calls have listed, so that asking about each file of a large folder
 * lists it once. Files that appear later are not seen. Calls on any thread may share one. */
typedef struct m2d_listings m2d_listings;

/* NULL when memory runs out. */
m2d_listings *m2d_listings_new(void);
void m2d_listings_free(m2d_listings *listings);

typedef struct {
    const char *source;   /* the debug source; by default it is found beside the image */
    const char *output;   /* a file, or a folder for several images; by default in place */
    const char *encoding; /* of the names in the source; UTF-8 by default */
    bool keep_overlay, drop_signature;
    bool force;                /* overwrite outputs and side files that belong to something else */
    m2d_list include, exclude; /* each item: unit wildcards and segment numbers, parted by ; or , */
    m2d_list source_dirs; /* each item: folders, parted by ;. Source files below them get their full
                             paths */
    bool short_names;

    bool no_dwarf;  /* no DWARF and no COFF symbols */
    bool read_only; /* leave the image alone, and write only side files */
    m2d_side_file pdb, split, elf, perf_map;
    uint64_t load_address;    /* for the ELF file and the perf map, if it is not the image's base */
    const char *pdb_path;     /* the name to store in the image; by default the PDB's bare name */
    uint32_t pdb_block_size;  /* 4096 by default */
    const char *symbol_store; /* a folder that also gets the image, the PDB and the debug file */

    bool dry_run;
    unsigned jobs; /* threads; all cores by default */

    /* Called once for each image, in a stable order and one call at a time. The outcome is valid
     * only during the call. */
    void (*on_outcome)(const m2d_outcome *outcome, void *context);
    /* Asked before each image. After true, images that were begun are finished and no other is. */
    bool (*should_stop)(void *context);
    void *context;

    m2d_list more_sources;  /* read along with `source`. Any of them may be a folder to search */
    m2d_listings *listings; /* optional */
    /* For m2d_open: read each unit of DWARF or a PDB only when an address lies in it. A look-up in
     * a unit that cannot be read then finds nothing, and m2d_check_reading says why. */
    bool reads_on_demand;
    bool no_frames;  /* no tables for unwinding the stack */
    bool page_align; /* sections lie at multiples of 4096 in the file, so that Wine maps them */

    const char *symbols_dir; /* side files go below this folder, and not beside the image */
    m2d_list path_maps;      /* each item: OLD=NEW, for the start of source paths */
    bool drop_debug_data; /* the result lacks what the image was linked with. It needs `output` */

    /* For m2d_open, with an image: read the sources that are named above. If none is, and a
     * profiler would find nothing, read its unlinked debug file or its map. */
    bool reads_any_source;
} m2d_options;

/* Whether the options make sense together. m2d_convert checks this too. */
bool m2d_check_options(const m2d_options *options, m2d_report *report);

/* Adds debug information to images. A path is an image, its debug source, or a folder.
 * Returns true if no image failed. An image that fails is left exactly as it was. */
bool m2d_convert(m2d_list paths, const m2d_options *options);

/* Gives converted images their original bytes back. Uses output, force, drop_signature, dry_run,
 * jobs and the callbacks.
 */
bool m2d_strip(m2d_list paths, const m2d_options *options);

/* Calls back for each image below a folder that a conversion would look at, in the same order.
 * False if some folder could not be listed. */
bool m2d_list_images(const char *folder, void (*on_image)(const char *path, void *context),
                     void *context, m2d_report *report);

/* Asking about a file. Of the options, which may be NULL, these use encoding, jobs, listings,
 * reads_on_demand and reads_any_source. The files that an image names are also looked for in
 * symbol_store, and in the folders among more_sources. */

typedef struct m2d_program m2d_program;

/* Reads a debug source or, for an image, what a profiler would find for it, which may be nothing.
 * NULL on failure. What the functions below return lasts until m2d_close. */
m2d_program *m2d_open(const char *path, const m2d_options *options, m2d_report *report);
void m2d_close(m2d_program *program);

// NOLINTNEXTLINE(*Padding): callers rely on the order
typedef struct {
    const char *routine; /* NULL if there is none */
    uint32_t offset;
    const char *file; /* NULL if there is no line */
    uint32_t line;
} m2d_place;

/* An RVA is an address less the base. Several threads may look up at once. The line is one of the
 * routine's own: in inlined code, that of the call. */
m2d_place m2d_lookup(const m2d_program *program, uint64_t rva);

/* The chain of frames at an address: what m2d_lookup gives, and then each inlined call down to the
 * innermost, with an offset of 0. Fills at most `room` places, and returns how many frames there
 * are.
 */
enum { M2D_MAX_FRAMES = 257 };
size_t m2d_lookup_frames(const m2d_program *program, uint64_t rva, m2d_place *frames, size_t room);

/* With reads_on_demand: false if something could not be read since the last call. */
bool m2d_check_reading(const m2d_program *program, m2d_report *report);
bool m2d_has_routines(const m2d_program *program);
/* 0 if the file does not record it. */
uint64_t m2d_base(const m2d_program *program);
/* Where a map's segment starts. Its number is its four digits read as hexadecimal. */
bool m2d_segment_rva(const m2d_program *program, uint32_t segment, uint64_t *rva);

/* Whether an offset from that start still lies in the segment. */
bool m2d_segment_holds(const m2d_program *program, uint32_t segment, uint64_t offset);

typedef struct {
    const char *name;
    bool is_parameter;
    const char *inlined; /* the inlined routine that it belongs to, or NULL */
    const char *place;   /* in plain words: "in EBX", "at EBP-8", "optimised out" */
} m2d_variable;

/* Calls back for each variable that is in scope at the address. One thread at a time. */
bool m2d_variables(m2d_program *program, uint64_t rva,
                   void (*on_variable)(const m2d_variable *variable, void *context), void *context,
                   m2d_report *report);

typedef struct {
    const char *name;
    uint64_t bytes;
} m2d_unit_size;

typedef struct {
    const char *format, *architecture;
    uint64_t base;
    uint32_t timestamp;
    const char *build_id, *pdb, *debug_link; /* each may be NULL */
    bool is_converted, is_signed;
    m2d_list kinds;        /* of debug information that the file holds or names */
    const char *read_from; /* the file that the figures below are of, or NULL */
    uint64_t units, routines, variables, lines;
    uint64_t code_bytes, named_bytes, line_bytes;
    const m2d_unit_size *lineless; /* the largest units with no lines */
    size_t lineless_count;
} m2d_description;

m2d_description m2d_describe(m2d_program *program);

/* A stretch of a routine in which a debugger has to guess who the caller is. */
typedef struct {
    const char *routine;
    uint32_t offset, rva, size;
} m2d_gap;

/* Counts the bytes of code that the file has frames or unwind data for. If there are any, and
 * `on_gap` is not NULL, calls it for each stretch that has none. */
bool m2d_frames(m2d_program *program, uint64_t *framed_bytes,
                void (*on_gap)(const m2d_gap *gap, void *context), void *context,
                m2d_report *report);

typedef enum { M2D_GOOD, M2D_LACKING, M2D_WRONG } m2d_state;

/* What a finding rests on. */
typedef enum {
    M2D_CHECKED,  /* map2dwarf has examined the files */
    M2D_TESTED,   /* that profiler has been run on such files */
    M2D_EXPECTED, /* it has not: this follows from what it is known to read */
} m2d_basis;

typedef struct {
    const char *subject; /* what was checked, or a kind of profiler */
    m2d_state state;
    const char *text;
    const char *remedy; /* may be NULL */
    m2d_basis basis;
} m2d_finding;

/* True if the image has debug information and none of it is wrong. The options' source is the map
 * to compare with. A finding is valid only during its call. */
bool m2d_verify(const char *image, const m2d_options *options,
                void (*on_finding)(const m2d_finding *finding, void *context), void *context,
                m2d_report *report);

/* Naming the addresses in a text, such as a crash report. One thread at a time. */

typedef struct m2d_symbolizer m2d_symbolizer;

/* A path is an image, a debug source or a folder. The options, which may be NULL, are those of
 * m2d_open, and load_address, which is for the first path. They and what they point to must last
 * until m2d_symbolizer_free. `write` gets the text, with the names inserted. NULL on failure. */
m2d_symbolizer *m2d_symbolizer_new(m2d_list paths, const m2d_options *options,
                                   void (*write)(const char *bytes, size_t size, void *context),
                                   void *context, m2d_report *report);

/* Takes the next bytes of the text, in pieces of any size, and writes each line once it is whole. A
 * size of 0 ends the text. A module that cannot be used gets one warning, and is no failure. */
bool m2d_symbolize(m2d_symbolizer *symbolizer, const char *bytes, size_t size, m2d_report *report);
void m2d_symbolizer_free(m2d_symbolizer *symbolizer);

#ifdef __cplusplus
}
#endif

#endif

/* Debug sources: telling their formats apart, and reading any of them into the model. */
#ifndef READ_SOURCE_H
#define READ_SOURCE_H

#include "model/model.h"
#include "pe/image.h"

/* How a source came to be known. */
enum source_origin {
    ORIGIN_NAMED,    /* by the user */
    ORIGIN_BESIDE,   /* it has the image's name, and lies beside it or in a named folder */
    ORIGIN_EMBEDDED, /* it lies within an image */
    ORIGIN_LINKED,   /* the image names it, in a debuglink or as its PDB */
};

/* How much of a source is wanted. A reader may give more. */
enum detail {
    DETAIL_ALL,
    DETAIL_LINES, /* routines, globals, lines and inlined calls; no types and no locals */
};

/* Code, and the offset of the DWARF unit that describes it. */
struct unit_span {
    uint32_t unit_offset;
    struct span code;
};

struct unit_spans {
    struct unit_span *items;
    size_t count, capacity;
};

struct source {
    struct view file; /* for DWARF, the image or debug file that holds it */
    const struct source_kind *kind;
    enum source_origin origin;
    const struct pe_image *image; /* which the source must match; NULL to take it at its word */
    const char *encoding;         /* of its names; NULL for UTF-8 */
    unsigned threads;
    enum detail detail;
    bool has_crc; /* a debuglink asks for the CRC below, which is checked before it is read */
    uint32_t crc;

    /* What reading it has shown. */
    bool is_own;   /* map2dwarf wrote it. This may be known earlier, too */
    bool is_empty; /* why reading failed: nothing is damaged, but there is nothing of use */
    bool is_from_free_pascal;
    /* The code of DWARF units that give no ranges. LLVM finds no line in them. */
    struct unit_spans unstated_code;
    uint64_t routines_outside_code;
    struct dropped dropped;
    m2d_report fault; /* why it cannot be used, once that is known */
};

/* The start of a file. */
struct file_head {
    const struct view *file;
    struct text bytes;
    struct text words; /* the bytes without zeros, so that UTF-16 reads as ASCII does */
};

/* The earlier ranks say more. A full source has exact sizes and lines, but may lack whole units. */
enum source_rank { RANK_FULL, RANK_MAP, RANK_DIGEST_OF_MAP };

/* One format. Its reader defines it, and SOURCE_KINDS lists it. */
struct source_kind {
    const char *name;
    const char *extension; /* under which it is looked for beside an image, or NULL */
    bool (*recognise)(const struct file_head *head); /* NULL if it is only ever within an image */
    /* The source within an image, or an empty view. NULL if it is never there. */
    struct view (*embedded_in)(const struct pe_image *holder);
    bool is_the_compilers; /* debuggers read it where it is, so another maker's DLL may have it */
    enum source_rank rank;
    enum naming naming; /* of its routines */
    uint64_t max_gigabytes;
    const char *line_advice; /* how to get line numbers, if it has none */
    /* Adds to the model in any order. If the source has an image, the model has its layout. */
    bool (*read)(struct source *source, struct model *model, m2d_report *report);
    const struct part_reader *by_parts; /* NULL if it can only be read whole */
    /* Adds the code that it has frames for, in any order. NULL if the format has none. */
    bool (*list_framed)(struct source *source, struct span_list *framed, m2d_report *report);
};

extern const struct source_kind JCL_SOURCE, TD32_SOURCE, PDB_SOURCE, DWARF_SOURCE, STABS_SOURCE,
    COFF_SOURCE, MICROSOFT_MAP_SOURCE, LLD_MAP_SOURCE, FPC_MAP_SOURCE, GNU_MAP_SOURCE,
    ILINK_MAP_SOURCE, DELPHI_MAP_SOURCE, UNKNOWN_SOURCE;

/* In the order in which they are tried. The last is NULL. */
extern const struct source_kind *const SOURCE_KINDS[];

/* The extensions of the kinds, each once, counted from 0. NULL past the last. */
const char *source_extension(size_t index);

/* By content alone. It may be UNKNOWN_SOURCE, which fails to be read. */
const struct source_kind *source_recognise(const struct view *file);

/* What every way of reading a source begins with: its size, its CRC, and any fault that is
 * known. */
bool source_check(struct source *source);

/* Fills and finishes a zeroed model, or sets the source's fault. model_free must follow. */
bool source_read(struct source *source, struct model *model);

/* Frees what reading has left in it. */
void source_free(struct source *source);

/* For readers: refuses a source that belongs to another build, saying what differs. Is false. */
bool source_mismatch(const struct source *source, m2d_report *report, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

#endif

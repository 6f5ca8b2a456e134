/* Debug sources: telling their formats apart, and reading any of them into the model. */
#ifndef READ_SOURCE_H
#define READ_SOURCE_H

#include "model/model.h"
#include "pe/image.h"

#define FPC_MAP_HEADING "Memory map (ImageBase="
#define LD_MAP_HEADING "Linker script and memory map"
#define LLD_MAP_HEADING "Preferred load address is"
#define JCL_SIGNATURE "JDBG"
#define JCL_SECTION "JCLDEBUG"

enum source_format {
    SOURCE_UNKNOWN,
    SOURCE_BORLAND_MAP,
    SOURCE_FPC_MAP,
    SOURCE_LD_MAP,
    SOURCE_LLD_MAP,
    SOURCE_JCL,
    SOURCE_DWARF, /* its file is the image or debug file that holds it */
    SOURCE_PDB,
    SOURCE_TD32,
};

struct source {
    struct view file;
    enum source_format format;
    const struct pe_image *image; /* which the source must match; NULL to take it at its word */
    const char *encoding;         /* of its names; NULL for UTF-8 */
    unsigned threads;
    bool is_own;      /* an earlier conversion wrote it, so any other source is fresher */
    bool is_embedded; /* it lies within an image */
};

/* By content alone. */
enum source_format source_recognise(const struct view *file);
/* NULL unless the file starts with the mark of UTF-16. */
const char *source_utf16_encoding(const struct view *file);
/* For a map that could not be read: if its first rows show that it was pasted or captured from a
 * terminal, that replaces what the report says. */
void source_explain_spoiling(const struct view *file, m2d_report *report);

const char *source_format_name(enum source_format format);
/* The earlier ranks say more. A full source has exact sizes and lines, but may lack whole units. */
enum source_rank { RANK_FULL, RANK_MAP, RANK_DIGEST_OF_MAP };
enum source_rank source_rank(enum source_format format);

/* Fills and finishes a zeroed model. model_free must follow either way. */
bool source_read(const struct source *source, struct model *model, m2d_report *report);

/* For readers: refuses a source that belongs to another build, saying what differs. Is false. */
bool source_mismatch(const struct source *source, m2d_report *report, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

/* The readers, which only fill the model. */
bool read_borland_map(const struct source *source, struct model *model, m2d_report *report);
bool read_ld_map(const struct source *source, struct model *model, m2d_report *report);
bool read_lld_map(const struct source *source, struct model *model, m2d_report *report);
bool read_dwarf(const struct source *source, struct model *model, m2d_report *report);
bool read_pdb(const struct source *source, struct model *model, m2d_report *report);
bool read_td32(const struct source *source, struct model *model, m2d_report *report);
bool read_jcl(const struct source *source, struct model *model, m2d_report *report);

#endif

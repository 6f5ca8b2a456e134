/* The DWARF sections of a PE file, and where its units lie.
 *
 * Each section has room in memory for all of its bytes, but they are read page by page, on first
 * use. After dwarf_file_preload nothing changes any more, and several threads may read at once. */
#ifndef READ_DWARF_FILE_H
#define READ_DWARF_FILE_H

#include "base/cursor.h"
#include "read/source.h"

enum dwarf_section_id {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_LINE,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_LOC, /* this and the next are needed only for variables */
    DEBUG_LOCLISTS,
    DEBUG_SECTION_COUNT
};

struct paged_section {
    struct view content;
    uint8_t *bytes;
    bool *has_page; /* NULL once all pages are there */
};

struct unit_extent {
    uint32_t start, end;
    bool is_in_aranges;
};

struct dwarf_file {
    struct source *source;
    struct layout layout;
    struct paged_section sections[DEBUG_SECTION_COUNT];
    uint64_t total_size;
    ARRAY(struct unit_extent) units; /* in order */
};

/* dwarf_file_close must follow. */
bool dwarf_file_open(struct dwarf_file *file, struct source *source, m2d_report *report);
void dwarf_file_close(struct dwarf_file *file);

bool dwarf_file_preload(struct dwarf_file *file, m2d_report *report);

/* Sets a cursor over at most `size` bytes from the offset: fewer at the section's end, and a short
 * cursor past it. False if the file cannot be read. */
bool dwarf_file_bytes(struct dwarf_file *file, enum dwarf_section_id section, uint64_t offset,
                      uint64_t size, struct cursor *bytes, m2d_report *report);

/* Takes the length that starts a unit, a line program or a set of ranges. Sets the size of the
 * offsets within it. */
uint64_t take_initial_length(struct cursor *in, uint8_t *offset_size);

/* Adds an error that names the section and the offset in it, and is false. */
bool dwarf_file_damaged(const struct dwarf_file *file, enum dwarf_section_id section,
                        uint64_t offset, const char *fault, m2d_report *report);

#endif

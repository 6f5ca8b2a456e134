/* The ELF file's .eh_frame_hdr and .eh_frame. perf reads them only at an address which the process
 * has mapped from the image's file, so a page-aligned image gets a section that keeps room
 * there. */
#ifndef WRITE_UNWIND_TABLES_H
#define WRITE_UNWIND_TABLES_H

#include "write/outputs.h"

#define UNWIND_ROOM_SECTION ".m2dperf"

struct unwind_tables {
    struct buffer header, frames; /* both are empty if no frames are known */
    uint64_t frames_offset;       /* from the header */
};

/* For a header at that RVA. unwind_tables_free must follow. */
bool unwind_tables_make(struct unwind_tables *tables, const struct build *build, uint64_t rva,
                        m2d_report *report);
void unwind_tables_free(struct unwind_tables *tables);

static inline uint64_t unwind_tables_size(const struct unwind_tables *tables)
{
    return tables->frames_offset + tables->frames.count;
}

#endif

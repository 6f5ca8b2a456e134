/* Debug information that lies beside an image: a .gnu_debuglink names the file and its CRC-32. */
#ifndef PE_DEBUG_LINK_H
#define PE_DEBUG_LINK_H

#include "pe/edit.h"

#define DEBUG_LINK_SECTION ".gnu_debuglink"
/* The section by which a debug file is known to be map2dwarf's. */
#define OWN_DEBUG_FILE_SECTION ".m2dside"

struct debug_link {
    char name[1024];
    uint32_t crc;
};

/* False if the image has none. */
bool pe_read_debug_link(const struct pe_image *image, struct debug_link *link);
/* As a pe_part's writer: takes a struct debug_link. */
void pe_put_debug_link(void *link, struct buffer *out);

bool debug_link_crc(const struct view *file, unsigned threads, uint32_t *crc, m2d_report *report);

/* Appends the four bytes that give a staged file this CRC, if it has another. */
bool debug_link_force_crc(struct staged *staged, uint32_t wanted, unsigned threads,
                          m2d_report *report);

/* Writes a debug file: the image's headers with none of its bytes, and then the additions. */
bool pe_write_debug_file(const struct pe_image *image, bool keeps_symbols,
                         const struct pe_additions *additions, struct staged *staged,
                         m2d_report *report);

#endif

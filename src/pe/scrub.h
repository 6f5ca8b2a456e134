/* An image without the debug data that it was linked with: TD32, JCL data, DWARF, stabs and COFF
 * symbols. The bytes leave the file, and no RVA moves. */
#ifndef PE_SCRUB_H
#define PE_SCRUB_H

#include "pe/original.h"

struct pe_scrubbed {
    struct pe_original original; /* its file is a view of the old one, and of what follows here */
    uint8_t *headers;            /* free it after the last use of that view */
    uint8_t debug_entries[MAX_DEBUG_ENTRIES][DEBUG_ENTRY_SIZE];
};

/* The result must still pass pe_check_editable. */
bool pe_scrub(struct pe_scrubbed *scrubbed, const struct pe_image *image, m2d_report *report);

#endif

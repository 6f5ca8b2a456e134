/* Debug information that the compiler wrote, and that a conversion keeps byte for byte. Our DWARF
 * follows it in each section, so none of its offsets change. */
#ifndef WRITE_KEPT_H
#define WRITE_KEPT_H

#include "read/source.h"

struct kept_debug {
    const struct source *source; /* DWARF or stabs */
    struct pe_image holder;      /* the image, or the file that its debuglink names */
    bool is_read_by_program; /* Free Pascal's -gl looks its own stabs up by their section's name */
    bool keeps_frames;       /* Free Pascal's are wrong on Win32, and give way to ours */
    struct span_list framed; /* by those that are kept; sorted */
};

/* kept_debug_free must follow. */
bool kept_debug_open(struct kept_debug *kept, struct source *source, const struct model *model,
                     m2d_report *report);
void kept_debug_free(struct kept_debug *kept);

/* Empty if there is no such section, or if `kept` is NULL. */
struct view kept_section(const struct kept_debug *kept, const char *name);

#endif

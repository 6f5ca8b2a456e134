/* An image's machine code, and what has been learned from it. Each part is worked out when it is
 * first asked for. */
#ifndef CODE_CODE_H
#define CODE_CODE_H

#include "code/survey.h"
#include "code/win64_unwind.h"

/* Set the first three fields in a zeroed one. code_free must follow. */
struct code {
    const struct pe_image *image;
    unsigned threads;
    bool skips_frames;               /* nothing will ask the survey for them */
    uint8_t *sections[MAX_SECTIONS]; /* by index in the layout; NULL for other sections */
    struct runtime_functions functions;
    struct survey survey;
    struct digest surveyed; /* of the routines that the survey started from */
};

void code_free(struct code *code);

/* For code_at. */
bool code_load(struct code *code, m2d_report *report);

/* At most `size` bytes from an address: fewer at the end of its section, and none outside code. */
struct cursor code_at(const struct code *code, uint32_t rva, uint32_t size);

/* Both fill the field of that name. */
bool code_find_functions(struct code *code, m2d_report *report);
bool code_survey(struct code *code, const struct model *model, m2d_report *report);

#endif

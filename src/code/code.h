/* An image's machine code, and the passes that learn from it what no source says. */
#ifndef CODE_CODE_H
#define CODE_CODE_H

#include "model/model.h"
#include "pe/image.h"

/* The bytes of each section of code. */
struct code {
    const struct pe_image *image;
    uint8_t *sections[MAX_SECTIONS]; /* by index in the layout; NULL for other sections */
};

/* code_free must follow. */
bool code_load(struct code *code, const struct pe_image *image, m2d_report *report);
void code_free(struct code *code);

/* At most `size` bytes from an address: fewer at the end of its section, and none outside code. */
struct cursor code_at(const struct code *code, uint32_t rva, uint32_t size);

#endif

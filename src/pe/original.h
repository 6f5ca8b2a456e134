/* An image as it was before map2dwarf, and whether it can be edited without harm. */
#ifndef PE_ORIGINAL_H
#define PE_ORIGINAL_H

#include "pe/undo.h"

/* The file is: headers and sections, up to body_end; an overlay, up to signature_at; a
 * signature. */
struct pe_original {
    struct pe_image image;
    struct digest digest;
    uint64_t body_end, signature_at;
    bool was_converted;
    struct restored restored;
};

struct consent {
    bool keep_overlay, drop_signature;
};

/* Looks through an earlier conversion, if there was one. pe_original_close must follow. */
bool pe_original_open(struct pe_original *original, const struct pe_image *current,
                      enum undo_check check, unsigned threads, m2d_report *report);
void pe_original_close(struct pe_original *original);

/* The name of the packer that the image shows signs of, or NULL. */
const char *pe_packer(const struct pe_image *image);
bool pe_check_unpacked(const struct pe_image *image, m2d_report *report);

bool pe_check_geometry(const struct pe_image *image, m2d_report *report);
/* Refuses what an edit would harm, and finds body_end and signature_at. */
bool pe_check_editable(struct pe_original *original, struct consent consent, m2d_report *report);

/* Sets the digest. It reads the whole file, so it is a step of its own. */
bool pe_original_hash(struct pe_original *original, unsigned threads, m2d_report *report);

#endif

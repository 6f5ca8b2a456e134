/* The record in a converted image from which its original is restored. Users' images hold it, so
 * every later release must read each version: docs/formats.md gives the layout. */
#ifndef PE_UNDO_H
#define PE_UNDO_H

#include "io/staged.h"
#include "pe/image.h"

#define UNDO_SECTION ".m2dundo"

/* What a conversion added to the image. */
enum {
    ADDED_DWARF = 1,
    ADDED_DEBUG_LINK = 2,
    ADDED_BUILD_ID = 4,
    ADDED_SYMBOLS = 8,
    DROPPED_DEBUG_DATA = 16, /* so what the record restores is not the linker's file */
};

struct conversion_facts {
    uint32_t added;
    struct digest program; /* the same for each build of one program; zeros in version 1 */
};

struct undo_record {
    struct conversion_facts facts;
    uint64_t converted_size;
    bool has_checksum;
    struct digest original_digest;
    struct view original; /* as stretches of the converted file, and bytes that the record holds */
};

/* Its size depends only on the number and sizes of the pieces. */
void undo_put_record(struct buffer *out, const struct undo_record *record);

/* Completes a converted image whose record lies at `record_at`: seals it, and sets CheckSum. */
bool undo_seal(struct staged *staged, const struct pe_image *converted, uint64_t record_at,
               const struct undo_record *record, unsigned threads, m2d_report *report);

static inline bool pe_is_converted(const struct pe_image *image)
{
    return section_named(&image->layout, UNDO_SECTION);
}

/* Reads no more than the record's header, so it also serves for an image that was edited since.
 * Zeros for an image that was not converted. */
struct conversion_facts pe_conversion_facts(const struct pe_image *image);

struct restored {
    struct undo_record record;
    uint8_t *memory; /* the record's bytes: free them after the last use of the view */
};

enum undo_check {
    UNDO_UNCHECKED,        /* trust the record */
    UNDO_SEALED,           /* fail if anything has edited the image */
    UNDO_SEALED_OR_SIGNED, /* the same, but a signature may have been added */
};

bool undo_open(struct restored *restored, const struct pe_image *converted, enum undo_check check,
               unsigned threads, m2d_report *report);

#endif

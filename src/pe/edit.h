/* Writes an image with sections added. No RVA moves: where the headers must grow, only file
 * offsets shift. The editor does not know what the sections mean. */
#ifndef PE_EDIT_H
#define PE_EDIT_H

#include <assert.h>

#include "pe/original.h"

/* A section's content. One that turns out empty is left out. */
struct pe_part {
    const char *name;
    void (*write)(void *context, struct buffer *out);
    void *context;
};

/* COFF symbols whose names all lie in the string table, in the order of the records. */
struct pe_symbols {
    uint64_t count, strings_size;
    void (*write_records)(const void *context, uint64_t first_string, struct buffer *out);
    void (*write_strings)(const void *context, struct buffer *out);
    const void *context;
};

enum { MAX_PARTS = 24 };

/* The name of a section whose content readers are no longer to look at. */
#define UNUSED_SECTION ".unused"

struct pe_additions {
    struct pe_part parts[MAX_PARTS]; /* written in this order */
    size_t part_count;
    uint64_t least_size; /* of the parts together, so that a hopeless edit is refused at once */
    struct pe_symbols symbols; /* added to those that the image has */
    const struct build_id *id; /* if set, it replaces any CodeView record */
    /* The directory stays where and as it is, even in Borland's form. There is then no id. */
    bool keeps_debug_directory;
    bool aligns_to_pages; /* each old section, and the first part, lies at a multiple of 4096 */
    uint32_t timestamp;   /* 0 to keep the image's */
    /* An old section's new name, of at most eight bytes, or NULL to leave it. May itself be
     * NULL. */
    const char *(*rename)(const char *name);
    struct conversion_facts facts;
};

/* The parts are few and known when the code is written, so one too many is a bug. */
static inline void pe_add_part(struct pe_additions *additions, struct pe_part part)
{
    assert(additions->part_count < MAX_PARTS);
    additions->parts[additions->part_count++] = part;
}

static inline uint64_t pe_least_size(const struct pe_additions *additions)
{
    return additions->least_size + SYMBOL_SIZE * additions->symbols.count +
           additions->symbols.strings_size;
}

/* The headers of an edited image. Free `bytes` after the last use of `image`. */
struct pe_result {
    uint8_t *bytes;
    struct pe_image image;
    uint64_t file_size;
};

/* Also checks the result: against the loader's rules, and that it restores to the original. */
bool pe_edit(const struct pe_original *original, const struct pe_additions *additions,
             struct staged *staged, unsigned threads, struct pe_result *result, m2d_report *report);

#endif

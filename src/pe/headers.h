/* The headers of an image that is being extended. */
#ifndef PE_HEADERS_H
#define PE_HEADERS_H

#include "pe/edit.h"

/* Beside the caller's parts: the build id, the undo record and the symbol table. */
enum { PE_OWN_SECTIONS = 3, MAX_ADDED_SECTIONS = MAX_PARTS + PE_OWN_SECTIONS };

/* From this offset of the old file on, bytes lie `shift` further in the new one. */
struct pe_move {
    uint32_t from, shift;
};

/* The undo record has a piece for each. */
enum { MAX_MOVES = 20 };

struct pe_headers {
    struct {
        size_t count;
        struct pe_move items[MAX_MOVES];
    } moves; /* sorted. The first is at the end of the old headers */
    const struct pe_image *old;
    uint8_t *old_bytes, *bytes;
    uint32_t old_size;   /* how many of the old file's bytes these replace */
    uint32_t size;       /* the difference is how far the rest of the file shifts */
    uint64_t symbols_at; /* of the new COFF table, or 0 */
    size_t added_count;
    struct section added[MAX_ADDED_SECTIONS];
};

/* Makes room for that many more sections. pe_headers_free must follow. */
bool pe_headers_grow(struct pe_headers *headers, const struct pe_image *old, size_t more,
                     bool aligns_to_pages, m2d_report *report);
void pe_headers_free(struct pe_headers *headers);

/* Where a byte of the old headers or sections lies in the new file. */
static inline uint64_t pe_moved(const struct pe_headers *headers, uint64_t offset)
{
    uint32_t index = ARRAY_FIND(headers->moves, (uint32_t)MIN(offset, UINT32_MAX));
    return index == NONE ? offset : offset + headers->moves.items[index].shift;
}

/* Where the next section will lie in memory. */
uint64_t pe_next_rva(const struct pe_headers *headers);

void pe_set_field(struct pe_headers *headers, uint32_t field, uint64_t value, size_t size);
void pe_set_directory(struct pe_headers *headers, uint32_t directory, struct pe_directory entry);

/* Ends the section that `out` has held since `start`: pads it and lists it, unless it is empty. */
void pe_end_section(struct pe_headers *headers, const char *name, uint32_t flags, uint64_t start,
                    struct buffer *out);

void pe_put_parts(struct pe_headers *headers, const struct pe_additions *additions,
                  struct buffer *out);
/* Enters the added sections in the section table. */
void pe_list_sections(struct pe_headers *headers);

/* Writes the last section: the old COFF symbols, the new ones, and the names of all. It is left out
 * where nothing would be added to the old table. */
bool pe_put_symbol_table(struct pe_headers *headers, const struct pe_symbols *symbols,
                         struct buffer *out, m2d_report *report);

/* Writes the debug directory and CodeView record as a section. `entries` are the old ones. */
void pe_put_debug_directory(struct pe_headers *headers, const uint8_t *entries,
                            const struct build_id *id, struct buffer *out);

#endif

#include "pe/headers.h"

#include <stdio.h>

/* No linker writes headers near this size. */
enum { MAX_HEADERS_SIZE = 1 << 20 };

static uint32_t first_data_offset(const struct pe_image *image)
{
    uint32_t first = (uint32_t)image->file.size;
    for (size_t i = 0; i < image->layout.count; i++)
        if (image->layout.items[i].raw_size)
            first = MIN(first, image->layout.items[i].raw_at);
    return first;
}

static bool lies_in_headers(const struct pe_image *image, uint32_t rva)
{
    return rva && rva < image->layout.items[0].rva;
}

/* Bound imports follow the section table, and can move with it. Nothing else in there can. */
static bool check_slack(const struct pe_image *old, m2d_report *report)
{
    bool is_used = lies_in_headers(old, old->entry);
    for (uint32_t i = 0; i < DIRECTORY_COUNT; i++)
        is_used |= i != DIRECTORY_CERTIFICATE && i != DIRECTORY_BOUND_IMPORTS &&
                   lies_in_headers(old, old->directories[i].rva);
    for (size_t i = 0; i < old->debug_count; i++) {
        uint32_t data_at = load32(old->debug_entries[i] + DEBUG_DATA_AT);
        is_used |= data_at && data_at < MIN(old->headers_size, first_data_offset(old));
    }
    return !is_used || FAIL(report, old->file.path,
                            "the image keeps code or data inside its headers, where new sections "
                            "must be listed\n"
                            "Convert the program as the linker wrote it.");
}

/* Each section is padded up to the next, so that the file has no gaps, which signing tools dislike.
 * Debug information is never mapped, and stays as it lies. */
static bool align_to_pages(struct pe_headers *headers, m2d_report *report)
{
    const struct section *last = NULL;
    FOR_EACH (const struct section, section, headers->old->layout) {
        if (!section->raw_size || (last && section->flags & SECTION_DISCARDABLE))
            continue;
        uint64_t at = pe_moved(headers, section->raw_at);
        uint32_t padding = (uint32_t)(align_up(at, PE_PAGE_SIZE) - at);
        if ((last && section->raw_at < last->raw_at) || headers->moves.count == MAX_MOVES)
            return FAIL(report, headers->old->file.path,
                        "--page-align needs at most %d sections, in the order of their addresses\n"
                        "Leave the option out, and use --perf-map.",
                        MAX_MOVES - 1);
        if (padding)
            headers->moves.items[headers->moves.count++] =
                (struct pe_move){section->raw_at, (uint32_t)at + padding - section->raw_at};
        if (last && last->raw_at + last->raw_size == section->raw_at &&
            last->raw_size + padding <= align_up(last->size, headers->old->section_align))
            store(headers->bytes + headers->old->table_at + SECTION_RAW_SIZE +
                      SECTION_HEADER_SIZE * (size_t)(last - headers->old->layout.items),
                  last->raw_size + padding, 4);
        last = section;
    }
    return true;
}

static void shift_sections(struct pe_headers *headers)
{
    static const size_t pointers[] = {SECTION_RAW_AT, SECTION_RELOCATIONS_AT, SECTION_LINES_AT};
    for (size_t i = 0; i < headers->old->layout.count; i++) {
        for (size_t j = 0; j < COUNT_OF(pointers); j++) {
            uint8_t *pointer =
                headers->bytes + headers->old->table_at + SECTION_HEADER_SIZE * i + pointers[j];
            if (load32(pointer) >= headers->old_size)
                store(pointer, pe_moved(headers, load32(pointer)), 4);
        }
    }
}

bool pe_headers_grow(struct pe_headers *headers, const struct pe_image *old, size_t more,
                     bool aligns_to_pages, m2d_report *report)
{
    *headers = (struct pe_headers){.old = old};
    uint32_t first_data = first_data_offset(old);
    struct pe_directory bound = old->directories[DIRECTORY_BOUND_IMPORTS];
    bool moves_bound = bound.rva >= pe_table_end(old) &&
                       fits(bound.rva, bound.size, MIN(old->headers_size, first_data));
    uint64_t table_end = pe_table_end(old) + SECTION_HEADER_SIZE * more;
    uint64_t needed = table_end + (moves_bound ? bound.size : 0);
    uint64_t declared =
        needed <= old->headers_size ? old->headers_size : align_up(needed, old->file_align);
    declared = aligns_to_pages ? align_up(declared, PE_PAGE_SIZE) : declared;
    if (old->layout.count + more > MAX_SECTIONS ||
        declared > MIN(old->layout.items[0].rva, (uint32_t)MAX_HEADERS_SIZE))
        return FAIL(report, old->file.path,
                    "the image's headers have no room for %zu more sections beside its %zu\n"
                    "Link the program with fewer sections.",
                    more, old->layout.count);
    if (!check_slack(old, report))
        return false;

    headers->old_size = (uint32_t)MIN(declared, first_data);
    headers->size =
        headers->old_size + (uint32_t)align_up(declared - headers->old_size, old->file_align);
    headers->old_bytes = view_load(&old->file, 0, headers->old_size, report);
    headers->bytes = headers->old_bytes ? array_zeroed(headers->size, 1) : NULL;
    if (!headers->bytes)
        return false;
    memcpy(headers->bytes, headers->old_bytes, headers->old_size);
    memset(headers->bytes + pe_table_end(old), 0, SECTION_HEADER_SIZE * more);
    if (moves_bound) {
        memcpy(headers->bytes + table_end, headers->old_bytes + bound.rva, bound.size);
        pe_set_directory(headers, DIRECTORY_BOUND_IMPORTS,
                         (struct pe_directory){(uint32_t)table_end, bound.size});
    }
    headers->moves.items[headers->moves.count++] =
        (struct pe_move){headers->old_size, headers->size - headers->old_size};
    if (aligns_to_pages && !align_to_pages(headers, report))
        return false;
    shift_sections(headers);
    pe_set_field(headers, PE_HEADERS_SIZE, declared, 4);
    pe_set_field(headers, PE_CHECKSUM, 0, 4);
    /* With this flag set, dbghelp looks only for a .dbg file. */
    pe_set_field(headers, PE_CHARACTERISTICS, old->characteristics & ~(unsigned)PE_DEBUG_STRIPPED,
                 2);
    pe_set_directory(headers, DIRECTORY_CERTIFICATE, (struct pe_directory){0});
    return true;
}

void pe_headers_free(struct pe_headers *headers)
{
    free(headers->old_bytes);
    free(headers->bytes);
}

void pe_set_field(struct pe_headers *headers, uint32_t field, uint64_t value, size_t size)
{
    store(headers->bytes + headers->old->pe_at + field, value, size);
}

void pe_set_directory(struct pe_headers *headers, uint32_t directory, struct pe_directory entry)
{
    uint8_t *at =
        headers->bytes + headers->old->directories_at + (size_t)DIRECTORY_SIZE * directory;
    store(store(at, entry.rva, 4), entry.size, 4);
}

uint64_t pe_next_rva(const struct pe_headers *headers)
{
    const struct pe_image *old = headers->old;
    uint64_t rva =
        align_up(section_end(&old->layout.items[old->layout.count - 1]), old->section_align);
    for (size_t i = 0; i < headers->added_count; i++)
        rva += align_up(headers->added[i].size, old->section_align);
    return rva;
}

void pe_end_section(struct pe_headers *headers, const char *name, uint32_t flags, uint64_t start,
                    struct buffer *out)
{
    uint64_t size = buffer_position(out) - start, rva = pe_next_rva(headers);
    if (!size)
        return;
    put_padding(out, headers->old->file_align);
    /* gdb and LLVM parse up to VirtualSize, so it is exact. */
    struct section *section = &headers->added[headers->added_count++];
    *section = (struct section){.rva = (uint32_t)rva,
                                .size = (uint32_t)size,
                                .raw_at = (uint32_t)start,
                                .raw_size = (uint32_t)(buffer_position(out) - start),
                                .flags = flags};
    snprintf(section->name, sizeof section->name, "%s", name);
}

void pe_put_parts(struct pe_headers *headers, const struct pe_additions *additions,
                  struct buffer *out)
{
    for (size_t i = 0; i < additions->part_count; i++) {
        const struct pe_part *part = &additions->parts[i];
        uint64_t start = buffer_position(out);
        if (!out->has_failed)
            part->write(part->context, out);
        pe_end_section(headers, part->name, SECTION_READ_ONLY | SECTION_DISCARDABLE, start, out);
    }
}

void pe_list_sections(struct pe_headers *headers)
{
    /* The symbol table has already pointed the long names into its strings. */
    for (size_t i = 0; i < headers->added_count; i++)
        pe_store_section(headers->bytes + pe_table_end(headers->old) + SECTION_HEADER_SIZE * i,
                         &headers->added[i]);
    pe_set_field(headers, PE_SECTION_COUNT, headers->old->layout.count + headers->added_count, 2);
    pe_set_field(headers, PE_IMAGE_SIZE, pe_next_rva(headers), 4);
}

static bool is_kept(const uint8_t *entry, const struct build_id *id)
{
    return !id || load32(entry + DEBUG_TYPE) != DEBUG_TYPE_CODEVIEW;
}

void pe_put_debug_directory(struct pe_headers *headers, const uint8_t *entries,
                            const struct build_id *id, struct buffer *out)
{
    uint64_t start = buffer_position(out), rva = pe_next_rva(headers);
    uint32_t size = id ? DEBUG_ENTRY_SIZE : 0;
    for (size_t i = 0; i < headers->old->debug_count; i++)
        size += is_kept(entries + DEBUG_ENTRY_SIZE * i, id) ? DEBUG_ENTRY_SIZE : 0;
    pe_set_directory(headers, DIRECTORY_DEBUG,
                     (struct pe_directory){size ? (uint32_t)rva : 0, size});

    /* Some readers look only at the first entry, and they disagree on which of two records
     * counts. */
    if (id) {
        uint8_t entry[DEBUG_ENTRY_SIZE] = {0};
        store(entry + DEBUG_TIMESTAMP, load32(headers->bytes + headers->old->pe_at + PE_TIMESTAMP),
              4);
        store(entry + DEBUG_TYPE, DEBUG_TYPE_CODEVIEW, 4);
        store(entry + DEBUG_DATA_SIZE, 4 + DIGEST_SIZE + 4 + strlen(id->pdb_path) + 1, 4);
        store(entry + DEBUG_DATA_RVA, rva + size, 4);
        store(entry + DEBUG_DATA_AT, start + size, 4);
        put_bytes(out, entry, sizeof entry);
    }
    for (size_t i = 0; i < headers->old->debug_count; i++)
        if (is_kept(entries + DEBUG_ENTRY_SIZE * i, id))
            put_bytes(out, entries + DEBUG_ENTRY_SIZE * i, DEBUG_ENTRY_SIZE);
    if (id) {
        put_text(out, text_of("RSDS"));
        put_bytes(out, id->guid.bytes, DIGEST_SIZE);
        put_number(out, id->age, 4);
        put_string(out, text_of(id->pdb_path));
    }
    /* gdb finds a build id only in a section of this name. */
    pe_end_section(headers, ".buildid", SECTION_READ_ONLY, start, out);
}

#include "pe/debug_link.h"

#include <zlib.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "pe/headers.h"

bool pe_read_debug_link(const struct pe_image *image, struct debug_link *link)
{
    uint8_t bytes[sizeof link->name];
    const struct section *section = section_named(&image->layout, DEBUG_LINK_SECTION);
    struct view content = section ? pe_section_view(image, section) : view_empty(&image->file);
    struct cursor in = cursor_over(bytes, (size_t)MIN(content.size, sizeof bytes));
    if (!view_peek(&content, 0, bytes, in.size))
        return false;
    struct text name = take_string(&in);
    skip(&in, 3 - name.size % 4); /* padding */
    *link = (struct debug_link){.crc = take32(&in)};
    if (!in.is_short)
        memcpy(link->name, name.at, name.size);
    return *link->name;
}

void pe_put_debug_link(void *link, struct buffer *out)
{
    const struct debug_link *linked = link;
    put_string(out, text_of(linked->name));
    put_padding(out, 4);
    put_number(out, linked->crc, 4);
}

enum { CRC_BLOCK = 128 << 10, CRC_SHARE = 8 << 20 };

struct summing {
    const struct view *file;
    uLong *shares;
};

static bool sum_share(void *context, size_t index, m2d_report *report)
{
    const struct summing *summing = context;
    struct view share = view_slice(summing->file, (uint64_t)index * CRC_SHARE, CRC_SHARE);
    uint8_t block[CRC_BLOCK];
    for (uint64_t at = 0; at < share.size; at += CRC_BLOCK) {
        uInt size = (uInt)MIN(share.size - at, (uint64_t)CRC_BLOCK);
        if (!view_read(&share, at, block, size, report))
            return false;
        summing->shares[index] = crc32(summing->shares[index], block, size);
    }
    return true;
}

bool debug_link_crc(const struct view *file, unsigned threads, uint32_t *crc, m2d_report *report)
{
    size_t count = (size_t)(file->size / CRC_SHARE + 1);
    struct summing summing = {file, array_zeroed(count, sizeof(uLong))};
    bool succeeded = summing.shares && parallel_run(count, threads, sum_share, &summing, report);
    *crc = 0;
    for (size_t i = 0; succeeded && i < count; i++)
        *crc = (uint32_t)crc32_combine(
            *crc, summing.shares[i], (z_off_t)(i + 1 < count ? CRC_SHARE : file->size % CRC_SHARE));
    free(summing.shares);
    return succeeded;
}

bool debug_link_force_crc(struct staged *staged, uint32_t wanted, unsigned threads,
                          m2d_report *report)
{
    static const uint32_t polynomial = 0xEDB88320;
    struct view written = staged_view(staged);
    uint32_t crc;
    if (!debug_link_crc(&written, threads, &crc, report))
        return false;
    /* Run the CRC's register backwards over 32 bits. The filler then turns it into that value. */
    uint32_t state = ~wanted;
    for (int bit = 0; bit < 32; bit++)
        state = state >> 31 ? (state ^ polynomial) << 1 | 1 : state << 1;
    uint32_t filler = state ^ ~crc;
    return crc == wanted || staged_write(staged, written.size, &filler, sizeof filler, report);
}

/* The image's own debug sections stay in the table, to keep its numbers, but under another name. */
static void hollow_out(struct pe_headers *headers)
{
    const struct layout *layout = &headers->old->layout;
    for (size_t i = 0; i < layout->count; i++) {
        struct text name = text_of(layout->items[i].name);
        uint8_t *header = headers->bytes + headers->old->table_at + SECTION_HEADER_SIZE * i;
        pe_hollow_section(header, &layout->items[i]);
        if (text_starts(name, ".debug") || text_starts(name, ".stab") ||
            text_is(name, DEBUG_LINK_SECTION) || text_is(name, ".buildid") ||
            text_is(name, UNDO_SECTION))
            memcpy(header, UNUSED_SECTION, SECTION_SHORT_NAME_SIZE);
    }
    for (uint32_t i = 0; i < headers->old->directory_count; i++)
        pe_set_directory(headers, i, (struct pe_directory){0});
}

static void put_own_mark(void *context, struct buffer *out)
{
    (void)context;
    put_string(out, text_of("map2dwarf " M2D_VERSION));
}

bool pe_write_debug_file(const struct pe_image *image, bool keeps_symbols,
                         const struct pe_additions *additions, struct staged *staged,
                         m2d_report *report)
{
    /* Otherwise only the names of the sections are of use in the old COFF table. */
    struct pe_image bare = *image;
    bare.debug_count = 0;
    if (!keeps_symbols) {
        bare.symbols_at = (uint32_t)pe_strings_at(image);
        bare.symbol_count = 0;
    }
    struct pe_additions marked = *additions;
    pe_add_part(&marked, (struct pe_part){OWN_DEBUG_FILE_SECTION, put_own_mark, NULL});
    struct pe_headers headers = {0};
    bool succeeded =
        (pe_is_debug_file(image) || pe_check_geometry(image, report)) &&
        pe_headers_grow(&headers, &bare, marked.part_count + PE_OWN_SECTIONS, false, report);
    if (succeeded) {
        struct stream stream;
        staged_reserve(staged, pe_least_size(additions));
        struct buffer *out = stream_open(&stream, staged, headers.size, report);
        hollow_out(&headers);
        if (additions->timestamp)
            pe_set_field(&headers, PE_TIMESTAMP, additions->timestamp, 4);
        put_padding(out, image->file_align);
        pe_put_parts(&headers, &marked, out);
        pe_put_debug_directory(&headers, NULL, additions->id, out);
        succeeded = pe_put_symbol_table(&headers, &additions->symbols, out, report);
        pe_list_sections(&headers);
        succeeded = buffer_close(out) && succeeded &&
                    staged_write(staged, 0, headers.bytes, headers.size, report) &&
                    (MAX(pe_next_rva(&headers), staged->size) <= UINT32_MAX ||
                     FAIL(report, staged->path,
                          "the debug information is past the PE format's limit of 4 GB\nLeave "
                          "units out with --exclude."));
    }
    pe_headers_free(&headers);
    return succeeded;
}

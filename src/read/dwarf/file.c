#include "read/dwarf/file.h"

#include <inttypes.h>

#include "base/parallel.h"

enum { PAGE_SIZE = 8 << 10, PRELOADED_AT_ONCE = 4 << 20 };

static const char *const NAMES[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",         [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_LINE] = ".debug_line",         [DEBUG_STR] = ".debug_str",
    [DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [DEBUG_ADDR] = ".debug_addr",         [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_ARANGES] = ".debug_aranges",
    [DEBUG_LOC] = ".debug_loc",           [DEBUG_LOCLISTS] = ".debug_loclists"};

bool dwarf_file_damaged(const struct dwarf_file *file, enum dwarf_section_id section,
                        uint64_t offset, const char *fault, m2d_report *report)
{
    return FAIL(report, file->source->file.path,
                "its DWARF is damaged: %s, at offset %#" PRIx64
                " of %s\nBuild or convert the program again.",
                fault, offset, NAMES[section]);
}

uint64_t take_initial_length(struct cursor *in, uint8_t *offset_size)
{
    uint64_t length = take32(in);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? take(in, 8) : length;
}

/* Only the units' lengths are read, through a window that serves for many if they are small. */
static bool list_units(struct dwarf_file *file, m2d_report *report)
{
    enum { LONGEST_LENGTH = 12 };
    const struct view *info = &file->sections[DEBUG_INFO].content;
    uint8_t window[512];
    uint64_t window_at = 0, window_size = 0;
    for (uint64_t at = 0; at + 4 <= info->size;) {
        if (!fits(at - window_at, LONGEST_LENGTH, window_size)) {
            window_size = MIN(info->size - (window_at = at), sizeof window);
            if (!view_read(info, at, window, (size_t)window_size, report))
                return false;
        }
        uint8_t offset_size;
        struct cursor in = cursor_at(cursor_over(window, (size_t)window_size), at - window_at);
        uint64_t length = take_initial_length(&in, &offset_size),
                 content_at = at + (offset_size == 8 ? LONGEST_LENGTH : 4);
        if (!fits(content_at, length, info->size))
            return dwarf_file_damaged(file, DEBUG_INFO, at,
                                      "a unit runs past the end of its section", report);
        /* Zeros between units are padding. */
        if (length &&
            !ARRAY_PUSH(file->units,
                        (struct unit_extent){(uint32_t)at, (uint32_t)(content_at + length), false}))
            return false;
        at = content_at + length;
    }
    return true;
}

bool dwarf_file_open(struct dwarf_file *file, struct source *source, m2d_report *report)
{
    struct pe_image holder;
    *file = (struct dwarf_file){.source = source};
    if (!pe_open(&holder, &source->file, report))
        return false;
    if (section_named(&holder.layout, ".zdebug_info"))
        return FAIL(
            report, source->file.path,
            "its DWARF is compressed\nRun objcopy --decompress-debug-sections on it first.");
    file->layout = source->image ? source->image->layout : holder.layout;
    for (size_t i = 0; i < (source->detail == DETAIL_ALL ? DEBUG_SECTION_COUNT : DEBUG_LOC); i++) {
        const struct section *header = section_named(&holder.layout, NAMES[i]);
        struct paged_section *section = &file->sections[i];
        if (!header)
            continue;
        section->content = pe_section_view(&holder, header);
        section->bytes = array_new((size_t)section->content.size, 1);
        section->has_page =
            array_zeroed((size_t)section->content.size / PAGE_SIZE + 1, sizeof(bool));
        file->total_size += section->content.size;
        if (!section->bytes || !section->has_page)
            return false;
    }
    return list_units(file, report);
}

void dwarf_file_close(struct dwarf_file *file)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        free(file->sections[i].bytes);
        free(file->sections[i].has_page);
    }
    free(file->units.items);
}

/* Pages that are missing and follow each other are read at once. */
static bool load_pages(struct paged_section *section, uint64_t start, uint64_t end,
                       m2d_report *report)
{
    for (uint64_t page = start / PAGE_SIZE; page * PAGE_SIZE < end; page++) {
        uint64_t first = page;
        while (page * PAGE_SIZE < end && !section->has_page[page])
            page++;
        if (page == first)
            continue;
        uint64_t at = first * PAGE_SIZE, size = MIN(page * PAGE_SIZE, section->content.size) - at;
        if (!view_read(&section->content, at, section->bytes + at, (size_t)size, report))
            return false;
        memset(section->has_page + first, true, (size_t)(page - first));
    }
    return true;
}

bool dwarf_file_bytes(struct dwarf_file *file, enum dwarf_section_id id, uint64_t offset,
                      uint64_t size, struct cursor *bytes, m2d_report *report)
{
    struct paged_section *section = &file->sections[id];
    *bytes = cursor_at(cursor_over(section->bytes, (size_t)section->content.size), offset);
    bytes->size = (size_t)MIN(bytes->size, size);
    if (!section->has_page || !bytes->size ||
        load_pages(section, offset, offset + bytes->size, report))
        return true;
    skip(bytes, UINT64_MAX);
    return false;
}

/* The tasks share out each section in turn. */
static bool preload_share(void *context, size_t task, m2d_report *report)
{
    struct dwarf_file *file = context;
    uint64_t start = (uint64_t)task * PRELOADED_AT_ONCE;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        struct paged_section *section = &file->sections[i];
        if (start < section->content.size &&
            !load_pages(section, start, MIN(start + PRELOADED_AT_ONCE, section->content.size),
                        report))
            return false;
    }
    return true;
}

bool dwarf_file_preload(struct dwarf_file *file, m2d_report *report)
{
    if (!parallel_run((size_t)(file->total_size / PRELOADED_AT_ONCE + 1), file->source->threads,
                      preload_share, file, report))
        return false;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        free(file->sections[i].has_page);
        file->sections[i].has_page = NULL;
    }
    return true;
}

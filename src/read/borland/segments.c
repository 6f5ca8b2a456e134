/* The segment table: the only evidence that a map and an image come from one build. */
#include <stdio.h>

#include "read/borland/borland.h"

enum { DELPHI_SIZE_SLACK = 3, ILINK_BLOCK = 512 };

static enum segment_use use_of(struct text class)
{
    if (text_ends(class, "CODE"))
        return SEGMENT_CODE;
    if (text_is(class, "DATA") || text_is(class, "BSS") || text_is(class, "RODATA"))
        return SEGMENT_DATA;
    return text_is(class, "TLS") ? SEGMENT_THREAD_DATA : SEGMENT_OTHER;
}

static bool parse_segment(struct text row, struct borland_segment *segment)
{
    const char *at = row.at;
    if (!scan_fixed_hex(&at, 4, &segment->label) || !scan_char(&at, ':'))
        return false;
    segment->start_digits = scan_hex(&at, &segment->start);
    scan_blanks(&at);
    if (segment->start_digits < 8 || !scan_hex(&at, &segment->size) ||
        !(scan_char(&at, 'H') || scan_char(&at, 'h')))
        return false;
    struct text rest = text_between(at, text_end(row));
    struct text name = text_take_word(&rest), class = text_take_word(&rest);
    snprintf(segment->name, sizeof segment->name, "%.*s", TEXT_ARGS(name));
    snprintf(segment->class, sizeof segment->class, "%.*s", TEXT_ARGS(class));
    segment->use = use_of(class);
    return class.size && segment->size < PE_MAX_IMAGE_SIZE;
}

bool borland_resembles_segment(struct text row)
{
    const char *colon = text_find(row, ":"), *digits = colon ? colon + 1 : NULL;
    uint32_t start;
    return is_digit(*row.at) || (colon && scan_fixed_hex(&digits, 8, &start));
}

bool borland_is_segment(struct text row)
{
    return parse_segment(row, &(struct borland_segment){0});
}

bool borland_read_segment(struct borland_map *map, struct line_reader *reader, struct text row)
{
    if (map->segment_count == MAX_SEGMENTS)
        return row_fail(
            reader,
            "the map has more than the limit of %d segments\nUse the map as the linker wrote it.",
            MAX_SEGMENTS);
    if (!parse_segment(row, &map->segments[map->segment_count++]))
        return row_malformed(reader, row, "0001:00401000 000BD1FCH .text CODE");
    map->is_rewritten = map->is_ilink && !map->segments[0].start;
    return true;
}

static bool is_in_image(const struct borland_segment *segment)
{
    return segment->size && segment->use != SEGMENT_THREAD_DATA &&
           !text_starts(text_of(segment->class), "DEBUG");
}

/* Delphi 2 to 7 give no addresses. */
static bool is_old(const struct borland_map *map)
{
    return map->segments[0].start == 0;
}

/* With no image at hand: the sections that the linker would have written. */
static void imagine_layout(const struct borland_map *map, struct layout *layout)
{
    uint64_t next = PE_PAGE_SIZE;
    layout->base = is_old(map) ? 0 : map->segments[0].start - PE_PAGE_SIZE;
    for (size_t i = 0; i < map->segment_count; i++) {
        const struct borland_segment *segment = &map->segments[i];
        uint64_t rva = is_old(map) ? align_up(next, PE_PAGE_SIZE) : segment->start - layout->base;
        layout->is64 |=
            segment->start_digits > 8 || (segment->size && strcmp(segment->class, "PDATA") == 0);
        if (!is_in_image(segment))
            continue;
        layout_append(layout, segment->name, rva,
                      map->is_rewritten ? PE_MAX_IMAGE_SIZE : segment->size,
                      segment->use == SEGMENT_CODE);
        next = rva + segment->size;
    }
    layout->machine = layout->is64 ? MACHINE_X64 : MACHINE_X86;
}

/* Old maps say .text where the image says CODE, which is the segment's class. */
static const struct section *find_by_name(const struct layout *layout,
                                          struct borland_segment *segment)
{
    const struct section *section = section_named(layout, segment->name);
    if (!section)
        section = section_named(layout, segment->class);
    segment->rva = section ? section->rva : 0;
    return section;
}

static const struct section *find_by_address(const struct layout *layout,
                                             struct borland_segment *segment)
{
    uint64_t rva = segment->start - layout->base;
    if (segment->start_digits <= 8)
        rva = (uint32_t)rva;
    segment->rva = (uint32_t)rva;
    return section_at(layout, rva);
}

static bool check_extent(const struct borland_map *map, const struct borland_segment *segment,
                         const struct section *section, m2d_report *report)
{
    /* ilink puts BSS in the data section, and gives a true size only for what the file holds. */
    bool is_inner = map->is_ilink && strcmp(segment->class, "BSS") == 0;
    if (segment->rva != section->rva && !is_inner)
        return source_mismatch(map->source, report,
                               "segment %s starts at %#" PRIx64
                               " in the map, and section %s at %#" PRIx64 " in the image",
                               segment->name, segment->start, section->name,
                               map->model->layout.base + section->rva);
    uint64_t size =
        map->is_ilink && !is_inner ? section->raw_size : section_end(section) - segment->rva;
    uint64_t difference = MAX(size, segment->size) - MIN(size, segment->size);
    return (is_inner ? segment->size <= size
                     : difference <= (map->is_ilink ? ILINK_BLOCK : DELPHI_SIZE_SLACK)) ||
           source_mismatch(map->source, report,
                           "segment %s has %" PRIu64 " bytes in the map, and %" PRIu64
                           " in the image",
                           segment->name, segment->size, size);
}

/* EurekaLog's one segment is the first section of code, whatever size it states. */
static bool place_placeholder(struct borland_map *map, struct borland_segment *segment,
                              m2d_report *report)
{
    const struct section *section = map->model->layout.items;
    segment->rva = section->rva;
    segment->reach = section->size;
    segment->use = SEGMENT_CODE;
    return section_is_code(section)
               ? ARRAY_PUSH(map->model->segments,
                            (struct segment){segment->label, segment->rva, segment->reach})
               : source_mismatch(map->source, report, "the image's first section is not code");
}

static bool place_segment(struct borland_map *map, struct borland_segment *segment,
                          m2d_report *report)
{
    const struct layout *layout = &map->model->layout;
    const struct section *section =
        is_old(map) ? find_by_name(layout, segment) : find_by_address(layout, segment);
    if (!section)
        return source_mismatch(map->source, report,
                               "the image, based at %#" PRIx64
                               ", has no section for segment %s at %#" PRIx64,
                               layout->base, segment->name, segment->start);
    if (!check_extent(map, segment, section, report))
        return false;
    segment->reach = (uint32_t)MIN(segment->size, section_end(section) - segment->rva);

    /* Old maps number BSS as they do DATA, and count its offsets from DATA's section. */
    for (struct borland_segment *first = map->segments; first < segment; first++) {
        if (first->label == segment->label && first->rva < segment->rva) {
            if (!first->reach)
                first->rva = segment->rva;
            first->reach = segment->rva + segment->reach - first->rva;
        }
    }
    return ARRAY_PUSH(map->model->segments,
                      (struct segment){segment->label, segment->rva, segment->reach});
}

static bool check_entry(const struct borland_map *map, struct map_address entry, m2d_report *report)
{
    const struct borland_segment *segment = borland_segment_of(map, entry, NULL);
    const struct pe_image *image = map->source->image;
    uint64_t rva = segment ? segment->rva + entry.offset : 0;
    return rva == image->entry ||
           source_mismatch(map->source, report,
                           "the entry point is at %04" PRIX32 ":%08" PRIX64 " (RVA %#" PRIx64
                           ") in the map, and at RVA %#" PRIx32 " in the image",
                           entry.label, entry.offset, rva, image->entry);
}

bool borland_place_segments(struct borland_map *map, const struct map_address *entry,
                            m2d_report *report)
{
    if (!map->source->image)
        imagine_layout(map, &map->model->layout);
    if (map->is_rewritten)
        return place_placeholder(map, map->segments, report);
    for (size_t i = 0; i < map->segment_count; i++)
        if (is_in_image(&map->segments[i]) && !place_segment(map, &map->segments[i], report))
            return false;
    return !entry || !map->source->image || check_entry(map, *entry, report);
}

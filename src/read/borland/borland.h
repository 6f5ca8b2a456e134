/* What the parts of the reader for Delphi and ilink maps share. */
#ifndef READ_BORLAND_BORLAND_H
#define READ_BORLAND_BORLAND_H

#include "read/delphi_names.h"
#include "read/line_reader.h"
#include "read/source.h"

#define LINES_HEADING "Line numbers for "
#define ENTRY_HEADING "Program entry point at"

enum { MAX_SEGMENTS = 64 };

enum segment_use {
    SEGMENT_CODE,
    SEGMENT_DATA,
    SEGMENT_THREAD_DATA, /* its offsets are no addresses */
    SEGMENT_OTHER
};

struct borland_segment {
    uint32_t label;
    uint64_t start, size; /* as the map gives them */
    unsigned start_digits;
    char name[SECTION_NAME_SIZE], class[SECTION_NAME_SIZE];
    enum segment_use use;
    uint32_t rva, reach; /* offsets below the reach are in the image */
};

struct borland_map {
    struct source *source;
    struct model *model;
    bool is_ilink;
    bool is_rewritten; /* by EurekaLog, which leaves only a placeholder of the segment table */
    size_t segment_count;
    struct borland_segment segments[MAX_SEGMENTS];
    ARRAY(struct text) spellings; /* of each unit, undecoded, as publics and line blocks have it */
    struct pool pool;
    struct buffer scratch;
    /* For ilink: the rows by name, of which those by value must not fall short. */
    uint64_t public_count;
    uint64_t publics_at;  /* the offset of their heading's words */
    uint64_t publics_end; /* of the heading after them, once they have been read */
    uint64_t lines_from;  /* about where the lines start, and most often a little before */
};

/* segments.c */
/* Whether the row is meant as one of the segment table, though it may be damaged. */
bool borland_resembles_segment(struct text row);
bool borland_is_segment(struct text row);
bool borland_read_segment(struct borland_map *map, struct line_reader *reader, struct text row);
/* Finds each segment in the image, or refuses the map. `entry` may be NULL. */
bool borland_place_segments(struct borland_map *map, const struct map_address *entry,
                            m2d_report *report);

/* The segment that holds the address, or NULL. `near`, found before or NULL, is tried first. */
static inline const struct borland_segment *borland_segment_of(const struct borland_map *map,
                                                               struct map_address address,
                                                               const struct borland_segment *near)
{
    for (size_t i = 0; i < map->segment_count && (!near || near->label != address.label); i++)
        near = &map->segments[i];
    return near && near->label == address.label && address.offset < near->reach ? near : NULL;
}

bool borland_fail_cut(struct line_reader *reader, const char *sign);
/* Whether the row is the heading of some part, and so ends the one before. */
bool borland_is_heading(struct text row);
bool borland_is_line_row(struct text row);

/* ilink_names.c */
struct text ilink_unit_name(struct text module);
bool ilink_add_public(struct borland_map *map, struct line_reader *reader, bool is_code,
                      uint32_t unit, uint32_t rva, struct text name);

/* The blocks of lines whose headings start in a stretch of the map, and where they go. */
struct line_blocks {
    uint64_t start, end;
    struct model *model; /* only its lines and files are used */
    uint64_t dropped_count;
};

/* These may all run at the same time. The first starts at the publics' heading. */
bool borland_read_publics(struct borland_map *map, struct line_reader *reader);
bool borland_read_lines(const struct borland_map *map, struct line_reader *reader,
                        struct line_blocks *blocks);

/* publics.c: EurekaLog lists only the units that have lines. This gives the other routines a range,
 * in the unit that their name starts with. */
bool borland_cover_publics(struct model *model);

#endif

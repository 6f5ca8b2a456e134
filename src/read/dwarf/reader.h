/* What the parts of the DWARF reader share: the state of reading units into one model. */
#ifndef READ_DWARF_READER_H
#define READ_DWARF_READER_H

#include "read/dwarf/lists.h"
#include "read/name_decoder.h"

/* An entry that gives its name to those within it, or that others take theirs from. */
struct named_entry {
    uint32_t offset;
    uint32_t parent; /* an index, or NONE */
    uint32_t origin; /* the offset of the entry that has the name, or 0 */
    struct text name;
};

/* A source file of the unit in hand. */
struct unit_file {
    struct text name;
    uint64_t folder;
    uint32_t number; /* in the model; NONE until something needs it */
};

/* A type that has its number in the model, and is still to be read. */
struct waiting_type {
    uint32_t number, offset;
};

struct dwarf_reader {
    struct dwarf_decoder decoder;
    struct model *model;
    enum detail detail;
    struct name_decoder names;
    struct dropped dropped;
    bool is_own, is_from_free_pascal;
    struct unit_spans unstated_code;

    /* The unit in hand. */
    const struct dwarf_unit_header *unit;
    struct text unit_name;           /* not decoded */
    uint32_t unit_number;            /* in the model */
    ARRAY(struct named_entry) named; /* in order of offset */
    ARRAY(uint32_t) definitions;     /* the offsets of its routines and globals */
    struct text compilation_folder;
    ARRAY(struct text) folders;
    ARRAY(struct unit_file) files;

    struct number_map type_numbers; /* by offset */
    ARRAY(struct waiting_type) waiting_types;
    struct address_ranges ranges, frame_bases;
    struct buffer scratch;
};

/* Linkers move the debug information of discarded code to address 0, or to the image's base. */
static inline bool is_live_code(const struct layout *layout, uint64_t address)
{
    const struct section *section = section_at(layout, address - layout->base);
    return section && section_is_code(section);
}

/* A range that starts in live code, as RVAs. */
static inline struct span span_of_range(const struct layout *layout,
                                        const struct address_range *range)
{
    return (struct span){(uint32_t)(range->start - layout->base),
                         (uint32_t)MIN(range->end - layout->base, UINT32_MAX)};
}

/* units.c: adds the file's unit of that index to the model. */
void dwarf_read_unit(struct dwarf_reader *reader, size_t index);

/* names.c. The names are decoded, and kept in the model. They are empty where there is none. */

/* Points the text at its UTF-8, which lasts until the next call, or fails the reader. */
bool dwarf_decode(struct dwarf_reader *reader, struct text *text);
struct text dwarf_own_name(struct dwarf_reader *reader, const struct dwarf_entry *entry);

/* With the names of what holds the entry, or the one that it is an instance of: Unit.Class.Method
 * or space::Class::method. */
struct text dwarf_full_name(struct dwarf_reader *reader, const struct dwarf_entry *entry);

/* lines.c */
void dwarf_read_lines(struct dwarf_reader *reader, const struct dwarf_entry *root);

/* The model's number for a file of the unit's line program, or NONE. */
uint32_t dwarf_file_number(struct dwarf_reader *reader, uint64_t index);

/* routines.c: `children` follow the entry, and are taken. */
void dwarf_read_routine(struct dwarf_reader *reader, struct dwarf_entry *entry,
                        struct cursor *children);

/* locations.c. A frame base is that of the last call of dwarf_read_frame_base. */
void dwarf_read_frame_base(struct dwarf_reader *reader, const struct dwarf_entry *routine);

/* Adds the variable's locations to the local that was added last. */
void dwarf_add_locations(struct dwarf_reader *reader, const struct dwarf_entry *variable);

/* Adds the location that a call gives an argument, if that is in a register. */
bool dwarf_add_argument(struct dwarf_reader *reader, const struct dwarf_entry *parameter,
                        uint32_t return_rva);

/* 0 unless the location is nothing but an address. */
uint64_t dwarf_fixed_address(struct dwarf_reader *reader, const struct dwarf_entry *variable);

/* types.c */

/* The model's number for the entry's type, or 0. The type itself is read by dwarf_finish_types. */
uint32_t dwarf_type_of(struct dwarf_reader *reader, const struct dwarf_entry *entry);
void dwarf_finish_types(struct dwarf_reader *reader);

#endif

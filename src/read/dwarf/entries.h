/* Decodes the units and entries of .debug_info, for DWARF 2 to 5. It knows what their bytes say,
 * and not what that means for a program. */
#ifndef READ_DWARF_ENTRIES_H
#define READ_DWARF_ENTRIES_H

#include "base/number_map.h"
#include "formats/dwarf.h"
#include "read/dwarf/file.h"

/* Entries nest, and refer to each other, no deeper than this. */
enum { MAX_ENTRY_DEPTH = 256, MAX_REFERENCE_DEPTH = 8 };

/* The attributes that are of use. Several that mean the same may share a slot. */
enum slot {
    SLOT_NAME,
    SLOT_LOW_PC,
    SLOT_HIGH_PC,
    SLOT_RANGES,
    SLOT_ORIGIN, /* the entry that this one is an instance of, the definition of, or a call to */
    SLOT_TYPE,
    SLOT_LOCATION,
    SLOT_FRAME_BASE,
    SLOT_CONST_VALUE,
    SLOT_CALL_FILE,
    SLOT_CALL_LINE,
    SLOT_CALL_VALUE,
    SLOT_BYTE_SIZE,
    SLOT_ENCODING,
    SLOT_DECLARATION,
    SLOT_MEMBER_LOCATION,
    SLOT_BIT_SIZE,
    SLOT_BIT_OFFSET,
    SLOT_DATA_BIT_OFFSET,
    SLOT_DATA_LOCATION,
    SLOT_LOWER_BOUND,
    SLOT_UPPER_BOUND,
    SLOT_ELEMENT_COUNT,
    SLOT_STMT_LIST,
    SLOT_COMP_DIR,
    SLOT_PRODUCER,
    SLOT_LANGUAGE,
    SLOT_STR_OFFSETS_BASE,
    SLOT_ADDR_BASE,
    SLOT_RNGLISTS_BASE,
    SLOT_LOCLISTS_BASE,
    SLOT_IGNORED,
};

/* Who wrote a unit, which decides how its names are put together. */
enum producer { PRODUCER_OTHER, PRODUCER_FREE_PASCAL, PRODUCER_MAP2DWARF };

struct dwarf_unit_header {
    uint32_t offset;
    struct cursor bytes; /* all of the unit */
    uint32_t root_offset;
    uint8_t version, offset_size, address_size;
    uint32_t first_abbreviation, abbreviation_count;

    /* From its root entry. */
    enum producer producer;
    bool is_pascal;
    uint64_t base_address, str_offsets_base, addr_base, rnglists_base, loclists_base;
};

struct attribute_value {
    const struct dwarf_unit_header *unit;
    uint32_t form;
    uint64_t number;      /* for a block or an inline string, its size */
    const uint8_t *bytes; /* NULL for other forms */
};

struct dwarf_entry {
    const struct dwarf_unit_header *unit;
    uint32_t offset, tag;
    bool has_children;
    uint32_t filled; /* a bit for each slot that has a value */
    struct attribute_value values[SLOT_IGNORED + 1];
};

typedef struct dwarf_unit_header *owned_unit_header;

/* One thread's view of a file. A failure is reported and remembered, and from then on nothing is
 * found. Set the first two fields with decoder_start. */
struct dwarf_decoder {
    struct dwarf_file *file;
    m2d_report *report;
    bool has_failed;
    uint64_t budget; /* of work. Sound DWARF needs little more than its size */

    struct number_map unit_numbers, table_numbers; /* by offset, of those that were read */
    ARRAY(owned_unit_header) units;
    ARRAY(struct abbreviation_table) tables;
    ARRAY(struct abbreviation) abbreviations;
    ARRAY(struct attribute_form) forms;
};

/* decoder_end must follow, and is false if anything has failed. */
void decoder_start(struct dwarf_decoder *decoder, struct dwarf_file *file, m2d_report *report);
bool decoder_end(struct dwarf_decoder *decoder);

/* These two are false, as is the last if the budget does not cover the work. */
bool decoder_damaged(struct dwarf_decoder *decoder, enum dwarf_section_id section, uint64_t offset,
                     const char *fault);
bool decoder_spend(struct dwarf_decoder *decoder, uint64_t work);

/* Remembers a failure, such as a lack of memory. Returns `succeeded`. */
static inline bool decoder_note(struct dwarf_decoder *decoder, bool succeeded)
{
    decoder->has_failed |= !succeeded;
    return succeeded;
}

/* As dwarf_file_bytes. */
struct cursor decoder_bytes(struct dwarf_decoder *decoder, enum dwarf_section_id section,
                            uint64_t offset, uint64_t size);

/* Sets the root entry of the file's unit of that index, and a cursor at its first child. */
bool read_root_entry(struct dwarf_decoder *decoder, size_t index, struct dwarf_entry *entry,
                     struct cursor *children);

/* Takes the next entry of a list of siblings. False at the end of the list. An entry's children
 * follow it, and must be taken or skipped before its next sibling. */
bool take_entry(struct dwarf_decoder *decoder, const struct dwarf_unit_header *unit,
                struct cursor *in, struct dwarf_entry *entry);
void skip_children(struct dwarf_decoder *decoder, const struct dwarf_entry *entry,
                   struct cursor *in);

/* The entry at an offset in the section, in any unit. False for offset 0. `children` may be
 * NULL. */
bool read_entry_at(struct dwarf_decoder *decoder, uint32_t offset, struct dwarf_entry *entry,
                   struct cursor *children);

/* Gives an entry the name, type and constant value that it leaves to its origins. */
void inherit_from_origins(struct dwarf_decoder *decoder, struct dwarf_entry *entry);

/* One value of a form, as entries and DWARF 5's tables of files have them. */
bool take_value(const struct dwarf_unit_header *unit, struct cursor *in, uint32_t form,
                struct attribute_value *value);

static inline bool entry_has(const struct dwarf_entry *entry, enum slot slot)
{
    return entry->filled >> slot & 1;
}

/* NULL if the entry has none. The functions below take NULL, and give 0 or empty text for it, as
 * they do for a value of another class. */
static inline const struct attribute_value *value_of(const struct dwarf_entry *entry,
                                                     enum slot slot)
{
    return entry_has(entry, slot) ? &entry->values[slot] : NULL;
}

bool value_is_constant(const struct attribute_value *value);
bool value_is_block(const struct attribute_value *value);

/* A constant, a flag or an offset in a section. */
uint64_t value_number(const struct attribute_value *value);

/* The offset in .debug_info of the entry that it refers to. */
uint32_t value_reference(const struct attribute_value *value);

struct cursor value_block(const struct attribute_value *value);
struct text value_string(struct dwarf_decoder *decoder, const struct attribute_value *value);
uint64_t value_address(struct dwarf_decoder *decoder, const struct attribute_value *value);

/* A row of one of DWARF 5's tables of addresses or offsets. */
uint64_t read_table_row(struct dwarf_decoder *decoder, enum dwarf_section_id section, uint64_t base,
                        uint64_t index, size_t size);

#endif

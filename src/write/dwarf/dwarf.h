/* Writes a model as DWARF, one section at a time. docs/formats.md gives the reader that needs each
 * choice. There is one compilation unit for each range that has routines. */
#ifndef WRITE_DWARF_DWARF_H
#define WRITE_DWARF_DWARF_H

#include "model/model.h"
#include "write/dwarf/entries.h"
#include "write/file_table.h"
#include "write/kept.h"

struct dwarf_unit {
    const struct range *range;
    uint32_t file;                     /* the one that the unit is named after, or NONE */
    uint32_t line_offset, info_offset; /* known once their sections are written */
};

struct dwarf {
    const struct model *model;     /* what our units describe */
    const struct model *whole;     /* the same, or with what the compiler's units describe too */
    const struct kept_debug *kept; /* or NULL */
    struct model remainder;
    /* Where relative paths start from. Wine needs none, and elfutils needs one. */
    const char *folder;
    ARRAY(struct dwarf_unit) units;
    struct shapes shapes;
    struct file_table files;                   /* of the unit in hand */
    uint32_t *type_offsets;                    /* for each type; 0 if nothing needs it */
    uint32_t unknown_type_offset;              /* for a global that only a map knows */
    struct buffer location_lists, range_lists; /* gathered while .debug_info is written */
    uint32_t abbreviations_offset;             /* of ours in their section */
};

/* dwarf_free must follow. */
bool dwarf_plan(struct dwarf *dwarf, const struct model *model, const struct kept_debug *kept);
void dwarf_free(struct dwarf *dwarf);

/* The sections together have at least this many bytes. */
uint64_t dwarf_least_size(const struct model *model);

/* Each takes a struct dwarf. Later sections need what earlier ones found out, so keep this
 * order. */
struct dwarf_section {
    const char *name;
    void (*write)(void *dwarf, struct buffer *out);
};

enum { DWARF_SECTION_COUNT = 7 };

extern const struct dwarf_section DWARF_SECTIONS[DWARF_SECTION_COUNT];

/* Puts the compiler's part of a section first. Returns the position of the section's start. */
uint64_t dwarf_begin_section(const struct dwarf *dwarf, const char *name, struct buffer *out);

void dwarf_write_lines(void *context, struct buffer *out);
void dwarf_write_info(void *context, struct buffer *out);
void dwarf_write_aranges(void *context, struct buffer *out);

/* kept_lines.c: copies the compiler's line programs, with no change to their sizes or meaning. */
void dwarf_put_kept_lines(const struct view *kept, struct buffer *out);

/* types.c */
bool dwarf_plan_types(struct dwarf *dwarf);
void dwarf_put_types(struct dwarf *dwarf, uint64_t section_start, struct buffer *out);

/* Adds nothing for type 0. */
void entry_type(struct entry *entry, const struct dwarf *dwarf, uint32_t type);

/* scopes.c: the children of a routine's entry, which are its variables, blocks and inlined
 * calls. */
bool dwarf_has_children(const struct model *model, const struct routine *routine);
void dwarf_put_children(struct dwarf *dwarf, const struct range *unit,
                        const struct routine *routine, struct buffer *out);

static inline void put_address(struct buffer *out, const struct model *model, uint32_t rva)
{
    uint8_t *at = buffer_room(out, 8);
    if (at) {
        store(at, model->layout.base + rva, 8);
        out->count += address_size(&model->layout);
    }
}

static inline void entry_code(struct entry *entry, const struct model *model, struct span span)
{
    entry_fixed(entry, AT_LOW_PC, FORM_ADDR, model->layout.base + span.start,
                address_size(&model->layout));
    entry_fixed(entry, AT_HIGH_PC, FORM_ADDR, model->layout.base + span.end,
                address_size(&model->layout));
}

#endif

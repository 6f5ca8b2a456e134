/* Writes a model as DWARF, one section at a time. docs/formats.md gives the reader that needs each
 * choice. There is one compilation unit for each range that has routines. */
#ifndef WRITE_DWARF_DWARF_H
#define WRITE_DWARF_DWARF_H

#include "model/model.h"

struct dwarf_unit {
    const struct range *range;
    uint32_t file;                     /* the one that the unit is named after, or NONE */
    uint32_t line_offset, info_offset; /* known once their sections are written */
};

struct dwarf {
    const struct model *model;
    ARRAY(struct dwarf_unit) units;
    uint32_t *type_offsets; /* for each type; 0 if nothing needs it */
    uint32_t *list_offsets; /* for each local, in .debug_loc */
    const char
        *folder; /* that relative paths start from. Wine needs none, and elfutils needs one */
};

/* dwarf_free must follow. */
bool dwarf_plan(struct dwarf *dwarf, const struct model *model);
void dwarf_free(struct dwarf *dwarf);

/* The sections together have at least this many bytes. */
uint64_t dwarf_least_size(const struct model *model);

/* Each takes a struct dwarf. Later sections point into earlier ones, so keep this order. */
struct dwarf_section {
    const char *name;
    void (*write)(void *dwarf, struct buffer *out);
};
enum { DWARF_SECTION_COUNT = 5 };
extern const struct dwarf_section DWARF_SECTIONS[DWARF_SECTION_COUNT];

void dwarf_write_abbreviations(void *context, struct buffer *out);
void dwarf_write_lines(void *context, struct buffer *out);
void dwarf_write_locations(void *context, struct buffer *out);
void dwarf_write_info(void *context, struct buffer *out);
void dwarf_write_ranges(void *context, struct buffer *out);

/* types.c */
bool dwarf_plan_types(struct dwarf *dwarf);
void dwarf_put_types(struct dwarf *dwarf, uint64_t section_start, struct buffer *out);
/* Writes nothing for type 0. */
void dwarf_put_type_reference(const struct dwarf *dwarf, uint32_t type, struct buffer *out);

/* locals.c: a routine's frame base and its children. False, with nothing written, if it has none.
 */
bool dwarf_put_locals(const struct dwarf *dwarf, const struct routine *routine, struct buffer *out);

static inline void put_address(struct buffer *out, const struct model *model, uint32_t rva)
{
    uint8_t *at = buffer_room(out, 8);
    if (at) {
        store(at, model->layout.base + rva, 8);
        out->count += address_size(&model->layout);
    }
}

#endif

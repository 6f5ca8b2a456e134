/* .debug_abbrev: one table, which all units share. */
#include "write/dwarf/abbreviations.h"

#include "write/dwarf/constants.h"
#include "write/dwarf/dwarf.h"

/* Strings are inline and high_pc is an address, for Free Pascal's own reader. */
#define NAME AT_NAME, FORM_STRING
#define CODE AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_ADDR
#define UNIT NAME, AT_PRODUCER, FORM_STRING, AT_LANGUAGE, FORM_DATA1, CODE, AT_STMT_LIST, FORM_DATA4
#define EXTERNAL AT_EXTERNAL, FORM_FLAG

static const struct {
    uint8_t tag;
    bool has_children;
    uint16_t attributes[16]; /* each followed by its form */
} SHAPES[SHAPE_COUNT] = {
    [SHAPE_UNIT] = {TAG_COMPILE_UNIT, true, {UNIT}},
    [SHAPE_UNIT_IN_FOLDER] = {TAG_COMPILE_UNIT, true, {UNIT, AT_COMP_DIR, FORM_STRING}},
    [SHAPE_ROUTINE] = {TAG_SUBPROGRAM, false, {NAME, EXTERNAL, CODE}},
    [SHAPE_CXX_ROUTINE] = {TAG_SUBPROGRAM,
                           false,
                           {AT_LINKAGE_NAME, FORM_STRING, NAME, EXTERNAL, CODE}},
    [SHAPE_GLOBAL] = {TAG_VARIABLE, false, {NAME, EXTERNAL, AT_LOCATION, FORM_BLOCK1}},
};

void dwarf_write_abbreviations(void *context, struct buffer *out)
{
    (void)context;
    for (unsigned shape = SHAPE_END + 1; shape < SHAPE_COUNT; shape++) {
        put_uleb(out, shape);
        put_uleb(out, SHAPES[shape].tag);
        put(out, SHAPES[shape].has_children, 1);
        for (const uint16_t *attribute = SHAPES[shape].attributes; *attribute; attribute++)
            put_uleb(out, *attribute);
        put_zeros(out, 2);
    }
    put_zeros(out, 1);
}

/* .debug_abbrev: one table, which all units share. */
#include "write/dwarf/abbreviations.h"

#include "write/dwarf/constants.h"
#include "write/dwarf/dwarf.h"

/* Strings are inline and high_pc is an address, for Free Pascal's own reader. */
#define NAME AT_NAME, FORM_STRING
#define CODE AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_ADDR
#define UNIT NAME, AT_PRODUCER, FORM_STRING, AT_LANGUAGE, FORM_DATA1, CODE, AT_STMT_LIST, FORM_DATA4
#define EXTERNAL AT_EXTERNAL, FORM_FLAG
#define TYPE AT_TYPE, FORM_REF_ADDR
#define SIZE AT_BYTE_SIZE, FORM_UDATA
#define PLACE AT_LOCATION, FORM_BLOCK1
#define BOUNDS AT_LOWER_BOUND, FORM_SDATA, AT_UPPER_BOUND, FORM_SDATA
#define MEMBER TYPE, AT_DATA_MEMBER_LOCATION, FORM_BLOCK1, AT_ACCESSIBILITY, FORM_DATA1
#define TWINS(shape, tag, has_children, ...)                                                       \
    [shape] = {tag, has_children, {NAME, __VA_ARGS__}},                                            \
    [(shape) + 1] = {tag, has_children, {__VA_ARGS__}}

struct abbreviation {
    uint8_t tag;
    bool has_children;
    uint16_t attributes[16]; /* each followed by its form */
};

static const struct abbreviation SHAPES[SHAPE_COUNT] = {
    [SHAPE_UNIT] = {TAG_COMPILE_UNIT, true, {UNIT}},
    [SHAPE_UNIT_IN_FOLDER] = {TAG_COMPILE_UNIT, true, {UNIT, AT_COMP_DIR, FORM_STRING}},
    [SHAPE_GLOBAL] = {TAG_VARIABLE, false, {NAME, EXTERNAL, PLACE}},
    [SHAPE_TYPED_GLOBAL] = {TAG_VARIABLE, false, {NAME, EXTERNAL, PLACE, TYPE}},
    [SHAPE_BLOCK] = {TAG_LEXICAL_BLOCK, true, {CODE}},
    [SHAPE_BASE_TYPE] = {TAG_BASE_TYPE, false, {NAME, AT_ENCODING, FORM_DATA1, SIZE}},
    [SHAPE_POINTER] = {TAG_POINTER_TYPE, false, {TYPE}},
    [SHAPE_ANY_POINTER] = {TAG_POINTER_TYPE, false, {0}},
    [SHAPE_REFERENCE] = {TAG_REFERENCE_TYPE, false, {TYPE}},
    [SHAPE_CONSTANT] = {TAG_CONST_TYPE, false, {TYPE}},
    [SHAPE_VOLATILE] = {TAG_VOLATILE_TYPE, false, {TYPE}},
    [SHAPE_RANGE] = {TAG_SUBRANGE_TYPE, false, {TYPE, BOUNDS}},
    [SHAPE_BOUNDS] = {TAG_SUBRANGE_TYPE, false, {BOUNDS}},
    [SHAPE_ENUMERATOR] = {TAG_ENUMERATOR, false, {NAME, AT_CONST_VALUE, FORM_SDATA}},
    [SHAPE_BIT_FIELD] = {TAG_MEMBER,
                         false,
                         {NAME, MEMBER, SIZE, AT_BIT_SIZE, FORM_UDATA, AT_BIT_OFFSET, FORM_UDATA}},
    [SHAPE_ALIAS] = {TAG_TYPEDEF, false, {NAME, TYPE}},
    [SHAPE_FIELD] = {TAG_MEMBER, false, {NAME, MEMBER}},
    [SHAPE_FIELD + 1] = {TAG_INHERITANCE, false, {MEMBER}},
    TWINS(SHAPE_SET, TAG_SET_TYPE, false, TYPE, SIZE),
    TWINS(SHAPE_ARRAY, TAG_ARRAY_TYPE, true, TYPE),
    TWINS(SHAPE_ENUMERATION, TAG_ENUMERATION_TYPE, true, SIZE),
    TWINS(SHAPE_RECORD, TAG_STRUCTURE_TYPE, true, SIZE),
    TWINS(SHAPE_CLASS, TAG_CLASS_TYPE, true, SIZE),
    TWINS(SHAPE_UNION, TAG_UNION_TYPE, true, SIZE),
    TWINS(SHAPE_EMPTY_RECORD, TAG_STRUCTURE_TYPE, false, SIZE),
    TWINS(SHAPE_DECLARED_RECORD, TAG_STRUCTURE_TYPE, false, AT_DECLARATION, FORM_FLAG),
};

static void add_if(bool is_wanted, struct abbreviation *shape, uint16_t attribute, uint16_t form)
{
    uint16_t *end = shape->attributes;
    while (*end)
        end++;
    if (is_wanted) {
        end[0] = attribute;
        end[1] = form;
    }
}

static struct abbreviation shape_numbered(unsigned number)
{
    struct abbreviation shape = SHAPES[number];
    unsigned routine = number - SHAPE_ROUTINE, local = number - SHAPE_LOCAL;
    if (routine < ROUTINE_VARIANTS) {
        shape = (struct abbreviation){
            TAG_SUBPROGRAM, routine & ROUTINE_HAS_LOCALS, {NAME, EXTERNAL, CODE}};
        add_if(routine & ROUTINE_IS_CXX, &shape, AT_LINKAGE_NAME, FORM_STRING);
        add_if(routine & ROUTINE_HAS_TYPE, &shape, TYPE);
        add_if(routine & ROUTINE_HAS_LOCALS, &shape, AT_FRAME_BASE, FORM_BLOCK1);
    } else if (local < LOCAL_VARIANTS) {
        shape = (struct abbreviation){
            local & LOCAL_IS_PARAMETER ? TAG_FORMAL_PARAMETER : TAG_VARIABLE, false, {NAME}};
        add_if(local & LOCAL_HAS_TYPE, &shape, TYPE);
        add_if(local & LOCAL_HAS_PLACE, &shape, PLACE);
        add_if(local & LOCAL_HAS_LIST, &shape, AT_LOCATION, FORM_DATA4);
    }
    return shape;
}

/* Readers parse the table once for each unit, so a model without types gets only its first shapes.
 */
void dwarf_write_abbreviations(void *context, struct buffer *out)
{
    const struct scopes *scopes = &((const struct dwarf *)context)->model->scopes;
    unsigned count =
        scopes->types.count || scopes->all.count ? SHAPE_COUNT : SHAPE_ROUTINE + ROUTINE_HAS_TYPE;
    for (unsigned number = SHAPE_END + 1; number < count; number++) {
        struct abbreviation shape = shape_numbered(number);
        put_uleb(out, number);
        put_uleb(out, shape.tag);
        put(out, shape.has_children, 1);
        for (const uint16_t *attribute = shape.attributes; *attribute; attribute++)
            put_uleb(out, *attribute);
        put_zeros(out, 2);
    }
    put_zeros(out, 1);
}

#include "write/pdb/types.h"

#include "model/used_types.h"

enum {
    LF_MODIFIER = 0x1001,
    LF_POINTER = 0x1002,
    LF_PROCEDURE = 0x1008,
    LF_ARGLIST = 0x1201,
    LF_FIELDLIST = 0x1203,
    LF_BITFIELD = 0x1205,
    LF_BCLASS = 0x1400,
    LF_INDEX = 0x1404,
    LF_ENUMERATE = 0x1502,
    LF_ARRAY = 0x1503,
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_ENUM = 0x1507,
    LF_MEMBER = 0x150D,
};

enum {
    T_NOTYPE = 0,
    T_VOID = 0x03,
    T_UCHAR = 0x20,
    T_ULONG = 0x22,
    T_UQUAD = 0x23,
    T_UINT1 = 0x69,
    T_RCHAR = 0x70
};
enum { IS_PUBLIC = 3, IS_DECLARATION = 0x80, MAX_ARGUMENTS = 4096 };

static const struct text NO_NAME = {"", 0};

static uint32_t index_of(struct pdb_types *types, uint32_t number);

static const struct type *type_of(const struct pdb_types *types, uint32_t number)
{
    return type_numbered(&types->model->types, number);
}

/* T_NOTYPE if CodeView has no such type of its own. */
static uint32_t simple_type(enum type_kind kind, uint32_t size)
{
    static const uint8_t by_size[TYPE_CHARACTER + 1][17] = {
        [TYPE_SIGNED] = {[1] = 0x68, [2] = 0x11, [4] = 0x74, [8] = 0x13, [16] = 0x78},
        [TYPE_UNSIGNED] = {[1] = T_UINT1, [2] = 0x21, [4] = 0x75, [8] = T_UQUAD, [16] = 0x79},
        [TYPE_FLOAT] = {[2] = 0x46, [4] = 0x40, [8] = 0x41, [10] = 0x42},
        [TYPE_BOOLEAN] = {[1] = 0x30, [2] = 0x31, [4] = 0x32, [8] = 0x33},
        [TYPE_CHARACTER] = {[1] = T_RCHAR, [2] = 0x71, [4] = 0x7B}};
    return kind <= TYPE_CHARACTER && size < COUNT_OF(by_size[0]) ? by_size[kind][size] : T_NOTYPE;
}

static uint32_t add_array(struct pdb_types *types, uint32_t element, uint32_t size)
{
    struct buffer *out = type_begin(&types->stream, LF_ARRAY);
    put_number(out, element, 4);
    put_number(out, types->model->layout.is64 ? T_UQUAD : T_ULONG, 4); /* the type of an index */
    put_numeric(out, size);
    put_string(out, NO_NAME);
    return type_end(&types->stream, NO_NAME);
}

static uint32_t add_pointer(struct pdb_types *types, uint32_t target, bool is_reference)
{
    enum { NEAR_32 = 0x0A, NEAR_64 = 0x0C, MODE_SHIFT = 5, SIZE_SHIFT = 13 };
    const struct layout *layout = &types->model->layout;
    struct buffer *out = type_begin(&types->stream, LF_POINTER);
    put_number(out, target ? target : T_VOID, 4);
    put_number(out,
               (layout->is64 ? NEAR_64 : NEAR_32) | (size_t)(is_reference && target) << MODE_SHIFT |
                   address_size(layout) << SIZE_SHIFT,
               4);
    return type_end(&types->stream, NO_NAME);
}

static uint32_t add_modified(struct pdb_types *types, uint32_t target, bool is_constant)
{
    struct buffer *out = type_begin(&types->stream, LF_MODIFIER);
    put_number(out, target ? target : T_VOID, 4);
    put_number(out, is_constant ? 1 : 2, 2);
    return type_end(&types->stream, NO_NAME);
}

uint32_t pdb_signature(struct pdb_types *types, uint32_t result_number,
                       const struct buffer *arguments)
{
    size_t count = MIN(arguments->count / 4, (size_t)MAX_ARGUMENTS);
    uint32_t result = index_of(types, result_number);
    struct buffer *out = type_begin(&types->stream, LF_ARGLIST);
    out->has_failed |= arguments->has_failed;
    put_number(out, count, 4);
    put_bytes(out, arguments->items, 4 * count);
    uint32_t list = type_end(&types->stream, NO_NAME);
    out = type_begin(&types->stream, LF_PROCEDURE);
    put_number(out, result ? result : T_VOID, 4);
    put_number(out, 0, 2); /* C's calling convention, for CodeView has none for Delphi's */
    put_number(out, count, 2);
    put_number(out, list, 4);
    return type_end(&types->stream, NO_NAME);
}

static uint32_t add_procedure(struct pdb_types *types, const struct type *type)
{
    struct buffer arguments = {0};
    FOR_EACH (const struct member, member, members_of(&types->model->types, type))
        put_number(&arguments, index_of(types, member->type), 4);
    uint32_t index = pdb_signature(types, type->target, &arguments);
    buffer_close(&arguments);
    return index;
}

/* Lists of fields. The types of the fields must have been added before the first is begun. */

static void add_field(struct pdb_types *types, uint16_t kind, uint32_t type, int64_t value,
                      struct text name)
{
    struct buffer *out = &types->fields;
    size_t part_start = types->cuts.count ? types->cuts.items[types->cuts.count - 1] : 0;
    if (out->count - part_start > LONGEST_TYPE_RECORD - 2 * LONGEST_TYPE_NAME)
        out->has_failed |= !ARRAY_PUSH(types->cuts, out->count);
    put_number(out, kind, 2);
    put_number(out, IS_PUBLIC, 2);
    put_number(out, type, kind == LF_ENUMERATE ? 0 : 4);
    put_numeric(out, value);
    if (kind != LF_BCLASS)
        put_string(out, name.size > LONGEST_TYPE_NAME ? utf8_cut(name, LONGEST_TYPE_NAME) : name);
    put_type_padding(out);
}

/* A record may refer only to earlier ones, so the last part of a list comes first. */
static uint32_t end_fields(struct pdb_types *types)
{
    uint32_t rest = 0;
    size_t end = types->fields.count;
    for (size_t part = types->cuts.count + 1; part--;) {
        size_t start = part ? types->cuts.items[part - 1] : 0;
        struct buffer *out = type_begin(&types->stream, LF_FIELDLIST);
        out->has_failed |= types->fields.has_failed;
        put_bytes(out, buffer_text(&types->fields).at + start, end - start);
        if (rest)
            put_bytes(out, (const uint32_t[]){LF_INDEX, rest}, 8);
        rest = type_end(&types->stream, NO_NAME);
        end = start;
    }
    types->fields.count = types->cuts.count = 0;
    return rest;
}

/* With no list of fields it is a declaration. */
static uint32_t add_record(struct pdb_types *types, uint32_t number, uint32_t fields, size_t count)
{
    const struct type *type = type_of(types, number);
    struct text name = types->names[number];
    struct buffer *out = type_begin(&types->stream, type->kind == TYPE_UNION   ? LF_UNION
                                                    : type->kind == TYPE_CLASS ? LF_CLASS
                                                                               : LF_STRUCTURE);
    put_number(out, MIN(count, UINT16_MAX), 2);
    put_number(out, fields ? 0 : IS_DECLARATION, 2);
    put_number(out, fields, 4);
    put_zeros(out, type->kind == TYPE_UNION ? 0 : 8); /* no derived classes, and no method table */
    put_numeric(out, fields ? type->size : 0);
    put_string(out, name);
    return type_end(&types->stream, fields ? name : NO_NAME);
}

static uint32_t add_bit_field(struct pdb_types *types, uint32_t type, unsigned count,
                              unsigned first)
{
    struct buffer *out = type_begin(&types->stream, LF_BITFIELD);
    put_number(out, type, 4);
    put_number(out, count, 1);
    put_number(out, first, 1);
    return type_end(&types->stream, NO_NAME);
}

static uint32_t define_record(struct pdb_types *types, uint32_t number)
{
    struct members members = members_of(&types->model->types, type_of(types, number));
    size_t count = 0;
    FOR_EACH (const struct member, member, members) {
        const struct type *type = type_unwrapped(&types->model->types, member->type);
        uint32_t index = index_of(types, member->type);
        if (!index || (member->is_base && !(type && type_is_record(type))))
            continue;
        if (member->bit_count)
            index = add_bit_field(types, index, member->bit_count, member->first_bit);
        add_field(types, member->is_base ? LF_BCLASS : LF_MEMBER, index, member->value,
                  member->name);
        count++;
    }
    return add_record(types, number, end_fields(types), count);
}

static uint32_t add_enumeration(struct pdb_types *types, uint32_t number)
{
    const struct type *type = type_of(types, number);
    bool is_signed = false;
    FOR_EACH (const struct member, member, members_of(&types->model->types, type)) {
        is_signed |= member->value < 0;
        add_field(types, LF_ENUMERATE, 0, member->value, member->name);
    }
    uint32_t fields = end_fields(types),
             base = simple_type(is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, type->size);
    struct buffer *out = type_begin(&types->stream, LF_ENUM);
    put_number(out, MIN(type->member_count, UINT16_MAX), 2);
    put_number(out, 0, 2); /* properties */
    put_number(out, base ? base : simple_type(TYPE_SIGNED, 4), 4);
    put_number(out, fields, 4);
    put_string(out, types->names[number]);
    return type_end(&types->stream, types->names[number]);
}

static uint32_t add_pair(struct pdb_types *types, uint32_t number, const char *first_name,
                         uint32_t first, const char *second_name, uint32_t second,
                         uint32_t second_offset)
{
    add_field(types, LF_MEMBER, first, 0, text_of(first_name));
    add_field(types, LF_MEMBER, second, second_offset, text_of(second_name));
    return add_record(types, number, end_fields(types), 2);
}

/* A set of numbers or characters has no names for its bits, and shows as bytes. */
static uint32_t add_set(struct pdb_types *types, uint32_t number)
{
    const struct types *all = &types->model->types;
    const struct type *set = type_of(types, number), *range = type_unwrapped(all, set->target),
                      *values = range;
    int64_t first = range && range->kind == TYPE_RANGE && range->low > 0 ? range->low & ~7 : 0;
    if (range && range->kind == TYPE_RANGE)
        values = type_unwrapped(all, range->target);
    if (!values || values->kind != TYPE_ENUMERATION)
        return add_array(types, T_UINT1, set->size);
    size_t count = 0;
    FOR_EACH (const struct member, value, members_of(all, values)) {
        uint64_t bit = (uint64_t)value->value - (uint64_t)first;
        if (value->value >= first && bit / 8 < set->size && count++ <= UINT8_MAX)
            add_field(types, LF_MEMBER, add_bit_field(types, T_UINT1, 1, bit % 8),
                      (int64_t)(bit / 8), value->name);
    }
    return add_record(types, number, end_fields(types), MIN(count, UINT8_MAX + 1U));
}

static uint32_t add_type(struct pdb_types *types, uint32_t number)
{
    const struct type *type = type_of(types, number);
    uint32_t target = index_of(types, type->target), simple = simple_type(type->kind, type->size);
    const struct type *ordinal = type_unwrapped(&types->model->types, type->target);
    switch (type->kind) {
    case TYPE_POINTER:
    case TYPE_REFERENCE:
    case TYPE_STRING:
    case TYPE_DYNAMIC_ARRAY:
        return add_pointer(types, target, type->kind == TYPE_REFERENCE);
    case TYPE_CONSTANT:
    case TYPE_VOLATILE:
        return add_modified(types, target, type->kind == TYPE_CONSTANT);
    case TYPE_RANGE:
        return ordinal && ordinal->size == type->size
                   ? target
                   : simple_type(type->low < 0 ? TYPE_SIGNED : TYPE_UNSIGNED, type->size);
    case TYPE_ALIAS:
        return target;
    case TYPE_SET:
        return add_set(types, number);
    case TYPE_ARRAY:
        return add_array(types, target ? target : T_UINT1, type->size);
    case TYPE_PROCEDURE:
        return add_procedure(types, type);
    case TYPE_SHORT_STRING:
        return add_pair(types, number, "length", T_UINT1, "st",
                        add_array(types, T_RCHAR, type->size - 1), 1);
    case TYPE_METHOD_POINTER:
        target = add_pointer(types, T_VOID, false);
        return add_pair(types, number, "Code", target, "Data", target, type->size / 2);
    case TYPE_ENUMERATION:
        return add_enumeration(types, number);
    case TYPE_RECORD:
    case TYPE_CLASS:
    case TYPE_UNION:
        return add_record(types, number, 0, 0);
    default:
        if (simple == T_RCHAR && text_is(type->name, "unsigned char"))
            return T_UCHAR;
        return simple || !type->size ? simple : add_array(types, T_UINT1, type->size);
    }
}

/* Every cycle passes through a record, which is only declared here. */
static uint32_t index_of(struct pdb_types *types, uint32_t number)
{
    if (number && !types->indices[number])
        types->indices[number] = add_type(types, number);
    return types->indices[number];
}

uint32_t pdb_type(const struct pdb_types *types, uint32_t number)
{
    while (number && type_of(types, number)->kind == TYPE_ALIAS)
        number = type_of(types, number)->target;
    return types->definitions[number] ? types->definitions[number] : types->indices[number];
}

uint32_t pdb_reference_to(struct pdb_types *types, uint32_t number)
{
    return add_pointer(types, types->indices[number], true);
}

/* A declaration finds its definition by name alone, so a second one of a name gets a number. */
static bool give_name(struct pdb_types *types, uint32_t number)
{
    const struct type *type = type_of(types, number);
    struct text name = types->names[number].size ? types->names[number] : type->name;
    name = name.size > LONGEST_TYPE_NAME ? utf8_cut(name, LONGEST_TYPE_NAME) : name;
    types->names[number] = name;
    if (type->is_declaration && !type->member_count && name.size)
        return true;
    struct buffer *spelled = &types->fields;
    put_text(spelled, name.size ? name : text_of("unnamed"));
    if (!name.size || names_find(&types->taken_names, name) != NONE)
        put_printf(spelled, "#%" PRIu32, number);
    uint32_t taken =
        spelled->has_failed ? NONE : names_add(&types->taken_names, buffer_text(spelled));
    spelled->count = 0;
    types->names[number] = taken == NONE ? NO_NAME : types->taken_names.items[taken];
    return taken != NONE;
}

/* CodeView has no aliases within its types, so a type with no name takes that of its alias. */
static bool give_names(struct pdb_types *types, const bool *is_used)
{
    const struct types *all = &types->model->types;
    FOR_EACH (const struct type, type, *all)
        if (type->kind == TYPE_ALIAS && type->target && !type_of(types, type->target)->name.size)
            types->names[type->target] = type->name;
    for (uint32_t number = 1; number <= all->count; number++) {
        enum type_kind kind = type_of(types, number)->kind;
        bool needs_name =
            kind >= TYPE_METHOD_POINTER || kind == TYPE_SET || kind == TYPE_SHORT_STRING;
        if (is_used[number] && needs_name && !give_name(types, number))
            return false;
    }
    return true;
}

bool pdb_types_start(struct pdb_types *types, const struct model *model)
{
    size_t count = model->types.count;
    *types = (struct pdb_types){.model = model,
                                .indices = array_zeroed(count + 1, sizeof *types->indices),
                                .definitions = array_zeroed(count + 1, sizeof *types->definitions),
                                .names = array_zeroed(count + 1, sizeof *types->names)};
    bool *is_used = model_used_types(model);
    bool succeeded = is_used && types->indices && types->definitions && types->names &&
                     give_names(types, is_used);
    for (uint32_t number = 1; succeeded && number <= count; number++)
        if (is_used[number])
            index_of(types, number);
    for (uint32_t number = 1; succeeded && number <= count; number++) {
        const struct type *type = type_of(types, number);
        if (is_used[number] && type_is_record(type) &&
            (type->member_count || !type->is_declaration))
            types->definitions[number] = define_record(types, number);
    }
    free(is_used);
    return succeeded;
}

void pdb_types_free(struct pdb_types *types)
{
    type_stream_free(&types->stream);
    free(types->indices);
    free(types->definitions);
    free(types->names);
    names_free(&types->taken_names);
    buffer_close(&types->fields);
    free(types->cuts.items);
}

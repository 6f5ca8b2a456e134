/* Types are read when a variable first needs them. What a type holds by value is read at once, to a
 * bounded depth. What a pointer leads to waits its turn, so no chain or cycle can run away. */
#include "read/td32/td32.h"

enum {
    LF_MODIFIER = 0x01,
    LF_POINTER,
    LF_ARRAY,
    LF_CLASS,
    LF_STRUCTURE,
    LF_UNION,
    LF_ENUM,
    LF_PROCEDURE,
    LF_METHOD_TYPE,
    LF_SET = 0x30,
    LF_SUBRANGE,
    LF_PASCAL_ARRAY,
    LF_SHORT_STRING,
    LF_CLOSURE,
    LF_PROPERTY,
    LF_ANSI_STRING,
    LF_VARIANT,
    LF_CLASS_REFERENCE,
    LF_WIDE_STRING,
    LF_UNICODE_STRING,
    LF_FIELD_LIST = 0x204,
    LF_BIT_FIELD = 0x206,
    LF_BASE = 0x400,
    LF_VIRTUAL_BASE,
    LF_INDIRECT_VIRTUAL_BASE,
    LF_ENUMERATOR,
    LF_FRIEND_FUNCTION,
    LF_CONTINUATION,
    LF_MEMBER,
    LF_STATIC_MEMBER,
    LF_METHOD,
    LF_NESTED_TYPE,
    LF_METHOD_TABLE,
    LF_FRIEND_CLASS,
};

enum { T_VOID = 0x03, T_ANSI_CHAR = 0x61, T_WIDE_CHAR = 0x71, T_POINTER = 0x400 };

static uint32_t convert(struct td32 *td32, uint32_t index, unsigned depth);

/* Returns the record's fields, and sets the leaf to 0 if there is none. */
static struct cursor record_at(const struct td32 *td32, uint32_t index, uint16_t *leaf)
{
    struct cursor in = cursor_over(NULL, 0);
    if (index - FIRST_TYPE_INDEX < td32->type_count)
        in = cursor_at(td32->type_table,
                       load32(td32->type_table.at + 8 + 4 * (size_t)(index - FIRST_TYPE_INDEX)));
    struct cursor fields = take_bytes(&in, take16(&in));
    *leaf = take16(&fields);
    return fields;
}

/* A number below 0x8000 stands for itself. Others name the size and sign of what follows. */
static int64_t take_number(struct cursor *in)
{
    static const int8_t sizes[] = {-1, -2, 2, -4, 4, 0, 0, 0, 0, -8, 8};
    uint32_t leaf = take16(in), kind = leaf - 0x8000;
    if (leaf < 0x8000)
        return leaf;
    int size = kind < COUNT_OF(sizes) ? sizes[kind] : 0;
    if (!size)
        skip(in, UINT64_MAX);
    uint64_t value = take(in, (size_t)abs(size));
    return size < 0 ? sign_extended(value, 8 * (size_t)-size) : (int64_t)value;
}

static uint32_t take_size(struct cursor *in)
{
    int64_t size = take_number(in);
    return size > 0 && size <= INT32_MAX ? (uint32_t)size : 0;
}

static uint32_t add(struct td32 *td32, struct type type)
{
    uint32_t number = types_add(&td32->model->types, type);
    td32->has_failed |= !number;
    return number;
}

/* A copy, since the array moves. Its size is 0 if there is no such type. */
static struct type type_of(const struct td32 *td32, uint32_t number)
{
    return number ? *type_numbered(&td32->model->types, number)
                  : (struct type){.kind = TYPE_POINTER};
}

static bool is_ordinal(struct type type)
{
    return type.kind == TYPE_ENUMERATION ? type.member_count > 0
                                         : type.kind <= TYPE_CHARACTER && type.kind != TYPE_FLOAT;
}

static uint32_t pointer_size(const struct td32 *td32)
{
    return (uint32_t)address_size(&td32->model->layout);
}

static uint32_t add_pointer(struct td32 *td32, enum type_kind kind, uint32_t target_index)
{
    uint32_t number = add(td32, (struct type){.kind = kind, .size = pointer_size(td32)});
    td32->has_failed |=
        !ARRAY_PUSH(td32->waiting, number) || !ARRAY_PUSH(td32->waiting, target_index);
    return number;
}

static uint32_t add_like(struct td32 *td32, enum type_kind kind, struct text name, uint32_t target)
{
    return target ? add(td32, (struct type){.kind = kind,
                                            .size = type_of(td32, target).size,
                                            .target = target,
                                            .name = name})
                  : 0;
}

static uint32_t convert_primitive(struct td32 *td32, uint32_t index)
{
    static const struct {
        uint8_t index, kind, size;
        const char *names[2]; /* in Pascal, and in C++ */
    } primitives[] = {
        {0x04, TYPE_SIGNED, 8, {"Currency", "Currency"}},
        {0x10, TYPE_SIGNED, 1, {"ShortInt", "signed char"}},
        {0x20, TYPE_UNSIGNED, 1, {"Byte", "unsigned char"}},
        {0x11, TYPE_SIGNED, 2, {"SmallInt", "short"}},
        {0x21, TYPE_UNSIGNED, 2, {"Word", "unsigned short"}},
        {0x12, TYPE_SIGNED, 4, {"LongInt", "long"}},
        {0x22, TYPE_UNSIGNED, 4, {"LongWord", "unsigned long"}},
        {0x13, TYPE_SIGNED, 8, {"Int64", "long long"}},
        {0x23, TYPE_UNSIGNED, 8, {"UInt64", "unsigned long long"}},
        {0x30, TYPE_BOOLEAN, 1, {"Boolean", "bool"}},
        {0x31, TYPE_BOOLEAN, 2, {"WordBool", "WordBool"}},
        {0x32, TYPE_BOOLEAN, 4, {"LongBool", "LongBool"}},
        {0x40, TYPE_FLOAT, 4, {"Single", "float"}},
        {0x41, TYPE_FLOAT, 8, {"Double", "double"}},
        {0x42, TYPE_FLOAT, 10, {"Extended", "long double"}},
        {0x61, TYPE_CHARACTER, 1, {"AnsiChar", "char"}},
        {0x70, TYPE_CHARACTER, 1, {"AnsiChar", "char"}},
        {0x71, TYPE_CHARACTER, 2, {"WideChar", "wchar_t"}},
        {0x72, TYPE_SIGNED, 2, {"SmallInt", "short"}},
        {0x73, TYPE_UNSIGNED, 2, {"Word", "unsigned short"}},
        {0x74, TYPE_SIGNED, 4, {"Integer", "int"}},
        {0x75, TYPE_UNSIGNED, 4, {"Cardinal", "unsigned int"}},
        {0x76, TYPE_SIGNED, 8, {"Int64", "long long"}},
        {0x77, TYPE_UNSIGNED, 8, {"UInt64", "unsigned long long"}},
    };
    if ((index & ~0xFFU) == T_POINTER)
        return add_pointer(td32, TYPE_POINTER, index & 0xFF);
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (primitives[i].index == index)
            return add(td32, (struct type){.kind = primitives[i].kind,
                                           .size = primitives[i].size,
                                           .name = text_of(primitives[i].names[td32->is_cxx])});
    return 0;
}

enum { MODE_POINTER, MODE_REFERENCE };

static unsigned take_pointer_mode(struct cursor *in)
{
    return take16(in) >> 5 & 7;
}

/* The index of its elements' type, if the index is that of an array of no fixed length. Else 0. */
static uint32_t element_of_open_array(const struct td32 *td32, uint32_t index)
{
    uint16_t leaf;
    struct cursor in = record_at(td32, index, &leaf);
    uint32_t element = take32(&in);
    skip(&in, 8); /* the type of its index, and its name */
    return leaf == LF_PASCAL_ARRAY && take_number(&in) == -1 ? element : 0;
}

/* Delphi calls an object a reference to its class. It can be nil, so here it is a pointer. */
static uint32_t convert_pointer(struct td32 *td32, struct cursor in)
{
    uint16_t target_leaf;
    unsigned mode = take_pointer_mode(&in);
    uint32_t target = take32(&in), element = element_of_open_array(td32, target);
    if (mode == MODE_POINTER && element)
        return add_pointer(td32, TYPE_DYNAMIC_ARRAY, element);
    record_at(td32, target, &target_leaf);
    bool is_reference =
        mode == MODE_REFERENCE && target != T_VOID && (td32->is_cxx || target_leaf != LF_CLASS);
    return mode <= MODE_REFERENCE
               ? add_pointer(td32, is_reference ? TYPE_REFERENCE : TYPE_POINTER, target)
               : 0;
}

static uint32_t convert_modifier(struct td32 *td32, struct cursor in, unsigned depth)
{
    uint16_t flags = take16(&in);
    uint32_t number = convert(td32, take32(&in), depth);
    number = flags & 2 ? add_like(td32, TYPE_VOLATILE, text_of(""), number) : number;
    return flags & 1 ? add_like(td32, TYPE_CONSTANT, text_of(""), number) : number;
}

/* Moves the members that were gathered since `first` into the model. */
static uint32_t add_with_members(struct td32 *td32, struct type type, size_t first)
{
    struct types *types = &td32->model->types;
    type.first_member = (uint32_t)types->members.count;
    for (size_t i = first; i < td32->members.count; i++, type.member_count++)
        td32->has_failed |= !ARRAY_PUSH(types->members, td32->members.items[i]);
    td32->members.count = first;
    return add(td32, type);
}

static void gather(struct td32 *td32, struct member member)
{
    td32->has_failed |= !ARRAY_PUSH(td32->members, member);
}

static void gather_field(struct td32 *td32, uint32_t index, uint32_t name, int64_t offset,
                         unsigned depth)
{
    uint16_t leaf;
    struct cursor bits = record_at(td32, index, &leaf);
    struct member member = {.name = text_of(""), .value = offset, .is_base = !name};
    if (leaf == LF_BIT_FIELD) {
        member.bit_count = take8(&bits);
        member.first_bit = take8(&bits);
        index = take32(&bits);
    }
    member.type = convert(td32, index, depth);
    if (name && leaf != LF_PROPERTY)
        member.name = td32_keep(td32, td32_raw_name(td32, name));
    struct type type = type_of(td32, member.type);
    bool is_base = member.type && (type.kind == TYPE_CLASS || type.kind == TYPE_RECORD);
    if (offset >= 0 && (member.name.size || (!name && is_base)) &&
        member.first_bit + member.bit_count <= 8 * (uint64_t)type.size)
        gather(td32, member);
}

/* A field whose type is not understood becomes the bytes up to the next field. */
static void give_bytes_to_unknown_fields(struct td32 *td32, const struct type *owner, size_t first)
{
    int64_t next = owner->size, offset = owner->size;
    for (size_t i = td32->members.count; i-- > first;) {
        struct member *member = &td32->members.items[i];
        next = member->value < offset ? offset : next;
        offset = member->value;
        if (!member->type && next > offset && next <= owner->size)
            member->type =
                add(td32, (struct type){.kind = TYPE_BYTES, .size = (uint32_t)(next - offset)});
    }
}

/* Delphi 7 gives an enumeration no size. It has the least that holds its values, unless the program
 * asked for more, and the low bytes have the value even then. */
static uint32_t size_for_values(const struct td32 *td32, size_t first)
{
    int64_t low = 0, high = 0;
    for (size_t i = first; i < td32->members.count; i++) {
        low = MIN(low, td32->members.items[i].value);
        high = MAX(high, td32->members.items[i].value);
    }
    return low >= INT8_MIN && high <= (low < 0 ? INT8_MAX : UINT8_MAX)      ? 1
           : low >= INT16_MIN && high <= (low < 0 ? INT16_MAX : UINT16_MAX) ? 2
                                                                            : 4;
}

/* False at an entry of an unknown size, after which nothing can be read. */
static bool gather_entry(struct td32 *td32, struct cursor *in, bool is_enumeration, unsigned depth)
{
    static const uint8_t skipped[] = {
        [LF_FRIEND_FUNCTION - LF_BASE] = 8, [LF_STATIC_MEMBER - LF_BASE] = 14,
        [LF_METHOD - LF_BASE] = 10,         [LF_NESTED_TYPE - LF_BASE] = 12,
        [LF_METHOD_TABLE - LF_BASE] = 6,    [LF_FRIEND_CLASS - LF_BASE] = 4};
    uint32_t leaf = take16(in), type = 0, name = 0;
    if (leaf - LF_BASE < COUNT_OF(skipped) && skipped[leaf - LF_BASE]) {
        skip(in, skipped[leaf - LF_BASE]);
        return true;
    }
    if (leaf == LF_CONTINUATION) {
        *in = record_at(td32, take32(in), &(uint16_t){0});
        return td32_spend(td32, 8 * (4 + (uint64_t)in->size));
    }
    if (leaf < LF_BASE || leaf > LF_MEMBER)
        return false;
    if (leaf != LF_ENUMERATOR)
        type = take32(in);
    if (leaf == LF_VIRTUAL_BASE || leaf == LF_INDIRECT_VIRTUAL_BASE)
        skip(in, 4); /* the type of the pointer to it */
    skip(in, 2);     /* attributes */
    if (leaf == LF_ENUMERATOR || leaf == LF_MEMBER) {
        name = take32(in);
        skip(in, 4); /* the offset of browser information */
    }
    int64_t value = take_number(in);
    if (leaf == LF_VIRTUAL_BASE || leaf == LF_INDIRECT_VIRTUAL_BASE)
        take_number(in); /* its place is known only at run time */
    else if (leaf == LF_ENUMERATOR && is_enumeration && !in->is_short)
        gather(td32, (struct member){.name = td32_type_name(td32, name), .value = value});
    else if (!is_enumeration && !in->is_short && (name || leaf == LF_BASE))
        gather_field(td32, type, name, value, depth);
    return true;
}

static uint32_t add_with_list(struct td32 *td32, struct type type, uint32_t list, unsigned depth)
{
    enum { FIRST_PADDING = 0xF1 };
    uint16_t leaf;
    size_t first = td32->members.count;
    struct cursor in = record_at(td32, list, &leaf);
    bool goes_on = leaf == LF_FIELD_LIST && td32_spend(td32, in.size);
    while (goes_on && in.size && !td32->has_failed) {
        if (*in.at >= FIRST_PADDING)
            skip(&in, 1); /* padding */
        else
            goes_on = gather_entry(td32, &in, type.kind == TYPE_ENUMERATION, depth);
    }
    if (type.kind != TYPE_ENUMERATION)
        give_bytes_to_unknown_fields(td32, &type, first);
    else if (!type.size)
        type.size = size_for_values(td32, first);
    return add_with_members(td32, type, first);
}

static uint32_t convert_structure(struct td32 *td32, uint16_t leaf, struct cursor in,
                                  unsigned depth)
{
    skip(&in, 2); /* the number of members */
    uint32_t list = take32(&in);
    skip(&in, 6); /* properties, and the class that holds it */
    if (leaf != LF_UNION)
        skip(&in, 8); /* the classes derived from it, and the shape of its method table */
    struct type type = {.kind = leaf == LF_UNION   ? TYPE_UNION
                                : leaf == LF_CLASS ? TYPE_CLASS
                                                   : TYPE_RECORD,
                        .name = td32_type_name(td32, take32(&in))};
    type.size = take_size(&in);
    type.is_declaration = !type.size;
    return add_with_list(td32, type, list, depth);
}

/* The record does not always give a size: Delphi's is in the subrange that variables name
 * instead. */
static uint32_t convert_enumeration(struct td32 *td32, struct cursor in, uint32_t size,
                                    unsigned depth)
{
    skip(&in, 2); /* the number of values */
    uint32_t base = take32(&in), list = take32(&in);
    skip(&in, 4); /* the class that holds it */
    struct type type = {.kind = TYPE_ENUMERATION,
                        .size = size ? size : type_of(td32, convert(td32, base, depth)).size,
                        .name = td32_type_name(td32, take32(&in))};
    return add_with_list(td32, type, list, depth);
}

/* Integer and Byte are subranges too. Each becomes a type of its base's kind, in its own size. */
static uint32_t convert_subrange(struct td32 *td32, struct cursor in, unsigned depth)
{
    uint16_t leaf;
    uint32_t base = take32(&in), name = take32(&in);
    int64_t low = take_number(&in);
    take_number(&in);
    uint32_t size = take_size(&in);
    struct cursor enumeration = record_at(td32, base, &leaf);
    if (!is_power_of_two(size) || size > 8)
        return 0;
    if (leaf == LF_ENUM)
        return convert_enumeration(td32, enumeration, size, depth);
    uint32_t number = convert(td32, base, depth);
    struct type type = type_of(td32, number);
    if (!is_ordinal(type))
        return 0;
    if (!name && type.size == size)
        return number;
    type.kind =
        type.kind == TYPE_SIGNED && low >= 0 && size < type.size ? TYPE_UNSIGNED : type.kind;
    type.size = size;
    type.name = name ? td32_type_name(td32, name) : type.name;
    return add(td32, type);
}

static uint32_t convert_set(struct td32 *td32, struct cursor in, unsigned depth)
{
    enum { LARGEST = 32 };
    uint32_t element = convert(td32, take32(&in), depth), name = take32(&in),
             first_byte = take_size(&in), size = take_size(&in);
    if (!is_ordinal(type_of(td32, element)) || !size || first_byte + (uint64_t)size > LARGEST)
        return 0;
    struct type range = {.kind = TYPE_RANGE,
                         .size = type_of(td32, element).size,
                         .target = element,
                         .low = 8 * first_byte,
                         .high = 8 * (first_byte + size) - 1};
    return add(td32, (struct type){.kind = TYPE_SET,
                                   .size = size,
                                   .target = add(td32, range),
                                   .name = td32_type_name(td32, name)});
}

static uint32_t convert_array(struct td32 *td32, struct cursor in, unsigned depth)
{
    uint16_t leaf;
    uint32_t element = convert(td32, take32(&in), depth),
             element_size = type_of(td32, element).size;
    struct cursor bounds = cursor_at(record_at(td32, take32(&in), &leaf), 8);
    struct type type = {
        .kind = TYPE_ARRAY, .target = element, .name = td32_type_name(td32, take32(&in))};
    type.size = take_size(&in);
    /* Where the elements are larger than their type says, it is not known which bytes count. */
    uint32_t count = take_size(&in);
    if (type_of(td32, element).kind == TYPE_ENUMERATION && !td32->is_cxx && count &&
        count * (uint64_t)element_size != type.size)
        return add(td32, (struct type){.kind = TYPE_BYTES, .size = type.size, .name = type.name});
    type.low = leaf == LF_SUBRANGE ? (int32_t)take_number(&bounds) : 0;
    type.high = element_size ? type.low + type.size / element_size - 1 : 0;
    return element_size ? add(td32, type) : 0;
}

static uint32_t convert_short_string(struct td32 *td32, struct cursor in, unsigned depth)
{
    skip(&in, 8); /* the types of its elements and of its index */
    struct type type = {.kind = TYPE_SHORT_STRING, .name = td32_type_name(td32, take32(&in))};
    type.size = take_size(&in);
    type.target = convert(td32, T_ANSI_CHAR, depth);
    return type.size < 2 ? 0 : add(td32, type);
}

static uint32_t convert_string(struct td32 *td32, uint16_t leaf, struct cursor in, unsigned depth)
{
    uint32_t character = convert(td32, leaf == LF_ANSI_STRING ? T_ANSI_CHAR : T_WIDE_CHAR, depth);
    return add(td32, (struct type){.kind = TYPE_STRING,
                                   .size = pointer_size(td32),
                                   .target = character,
                                   .name = td32_type_name(td32, take32(&in))});
}

static uint32_t convert_record(struct td32 *td32, uint32_t index, unsigned depth)
{
    uint16_t leaf;
    struct cursor in = record_at(td32, index, &leaf);
    switch (leaf) {
    case LF_MODIFIER:
        return convert_modifier(td32, in, depth);
    case LF_POINTER:
        return convert_pointer(td32, in);
    case LF_ARRAY:
    case LF_PASCAL_ARRAY:
        return convert_array(td32, in, depth);
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_UNION:
        return convert_structure(td32, leaf, in, depth);
    case LF_ENUM:
        return convert_enumeration(td32, in, 0, depth);
    case LF_SUBRANGE:
        return convert_subrange(td32, in, depth);
    case LF_SET:
        return convert_set(td32, in, depth);
    case LF_SHORT_STRING:
        return convert_short_string(td32, in, depth);
    case LF_ANSI_STRING:
    case LF_WIDE_STRING:
    case LF_UNICODE_STRING:
        return convert_string(td32, leaf, in, depth);
    case LF_CLOSURE:
        return add(td32,
                   (struct type){.kind = TYPE_METHOD_POINTER, .size = 2 * pointer_size(td32)});
    case LF_VARIANT:
        return add(td32, (struct type){.kind = TYPE_BYTES,
                                       .size = 8 + 2 * pointer_size(td32),
                                       .name = text_of("Variant")});
    case LF_CLASS_REFERENCE:
        return convert(td32, T_POINTER | T_VOID, depth);
    default:
        return 0;
    }
}

/* A type counts as not understood while it is being read, which cuts a cycle by value. */
static uint32_t convert(struct td32 *td32, uint32_t index, unsigned depth)
{
    if (index >= FIRST_TYPE_INDEX + td32->type_count || depth > MAX_TYPE_DEPTH || td32->has_failed)
        return 0;
    uint32_t *known = &td32->type_numbers[index];
    if (!*known) {
        *known = NONE;
        uint32_t number = index < FIRST_TYPE_INDEX ? convert_primitive(td32, index)
                                                   : convert_record(td32, index, depth + 1);
        *known = number ? number : *known;
    }
    return *known == NONE ? 0 : *known;
}

uint32_t td32_type(struct td32 *td32, uint32_t index)
{
    return convert(td32, index, 0);
}

void td32_finish_types(struct td32 *td32)
{
    while (td32->waiting.count && !td32->has_failed) {
        uint32_t index = td32->waiting.items[--td32->waiting.count],
                 pointer = td32->waiting.items[--td32->waiting.count];
        uint32_t target = convert(td32, index, 0);
        td32->model->types.items[pointer - 1].target = target;
    }
}

struct td32_signature td32_signature(struct td32 *td32, uint32_t index)
{
    enum { CONVENTION_REGISTER = 12 };
    uint16_t leaf;
    struct cursor in = record_at(td32, index, &leaf);
    if (leaf != LF_PROCEDURE && leaf != LF_METHOD_TYPE)
        return (struct td32_signature){0};
    struct td32_signature signature = {.result_type = td32_type(td32, take32(&in))};
    if (leaf == LF_METHOD_TYPE) {
        skip(&in, 4); /* its class */
        signature.has_self = take32(&in);
    }
    signature.passes_in_registers =
        take8(&in) == CONVENTION_REGISTER && !td32->is_cxx && !td32->model->layout.is64;
    skip(&in, 1); /* flags */
    signature.parameter_count = take16(&in);
    return signature;
}

enum passing td32_passing(struct td32 *td32, uint32_t index)
{
    uint16_t leaf;
    struct cursor in = record_at(td32, index, &leaf);
    /* An open array has a hidden parameter for its length. */
    if (leaf == LF_POINTER && take_pointer_mode(&in) == MODE_REFERENCE &&
        element_of_open_array(td32, take32(&in)))
        return PASSED_UNKNOWN;
    uint32_t number = td32_type(td32, index);
    struct type type = type_of(td32, number);
    bool is_whole = type_is_record(&type) || type.kind == TYPE_ARRAY || type.kind == TYPE_SET ||
                    type.kind == TYPE_SHORT_STRING || type.kind == TYPE_BYTES;
    if (!type.size || type.size == 3)
        return PASSED_UNKNOWN;
    if (type.kind == TYPE_FLOAT || (type.size > 4 && !is_whole))
        return PASSED_ON_STACK;
    return type.size > 4 || type.kind == TYPE_SHORT_STRING ? PASSED_BY_ADDRESS : PASSED_IN_REGISTER;
}

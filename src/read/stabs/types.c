/* A type gets its number in the model when it is first mentioned, and is filled in when it is
 * defined. What is not understood stays as bytes, and the model cuts what is senseless. */
#include "read/stabs/stabs.h"

enum { MAX_NESTING = 32 };

static uint32_t take_type(struct stabs_reader *reader, struct text *in, unsigned depth);

/* Large bounds are in octal, and may wrap around. */
static int64_t take_integer(struct text *in)
{
    bool is_negative = text_take(in, "-");
    uint64_t value = 0, radix = text_starts(*in, "0") ? 8 : 10;
    for (; in->size && is_digit(*in->at); *in = text_after(*in, 1))
        value = value * radix + (uint64_t)(*in->at - '0');
    return (int64_t)(is_negative ? 0 - value : value);
}

/* Also takes the mark that ends it. */
static int64_t take_field(struct text *in, const char *end)
{
    int64_t value = take_integer(in);
    if (!text_take(in, end))
        in->size = 0;
    return value;
}

static struct text take_name(struct text *in)
{
    const char *end = text_find(*in, ":");
    struct text name = text_between(in->at, end ? end : in->at);
    *in = text_after(*in, end ? name.size + 1 : in->size);
    return name;
}

static uint32_t bytes_of_bits(int64_t bits)
{
    return bits > 0 && bits / 8 <= INT32_MAX ? (uint32_t)(bits / 8) : 0;
}

/* Takes marks such as @s16; and returns the size that they give, or 0. */
static uint32_t take_attributes(struct text *in)
{
    uint32_t size = 0;
    while (text_take(in, "@")) {
        size = text_take(in, "s") ? bytes_of_bits(take_integer(in)) : size;
        const char *end = text_find(*in, ";");
        *in = end ? text_between(end + 1, text_end(*in)) : text_after(*in, in->size);
    }
    return size;
}

static struct type type_of(const struct stabs_reader *reader, uint32_t number)
{
    return number ? *type_numbered(&reader->model->types, number)
                  : (struct type){.kind = TYPE_BYTES};
}

/* The types that negative numbers stand for, of which Free Pascal uses these. */
static struct type built_in(int64_t number)
{
    static const struct {
        int8_t number;
        uint8_t kind, size;
    } types[] = {{-16, TYPE_BOOLEAN, 4}, {-20, TYPE_CHARACTER, 1}, {-21, TYPE_BOOLEAN, 1},
                 {-22, TYPE_BOOLEAN, 2}, {-23, TYPE_BOOLEAN, 4},   {-30, TYPE_CHARACTER, 2},
                 {-31, TYPE_SIGNED, 8},  {-32, TYPE_UNSIGNED, 8},  {-33, TYPE_BOOLEAN, 8},
                 {-34, TYPE_SIGNED, 8}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].number == number)
            return (struct type){.kind = types[i].kind, .size = types[i].size};
    return (struct type){.kind = TYPE_BYTES};
}

/* Integers are ranges, and so is a floating-point type: from its size to 0. */
static struct type take_range(struct stabs_reader *reader, struct text *in, uint32_t size,
                              unsigned depth)
{
    uint32_t base = take_type(reader, in, depth);
    text_take(in, ";");
    int64_t low = take_field(in, ";"), high = take_field(in, ";");
    struct type of_base = type_of(reader, base);
    if (low > 0 && low <= 16 && !high)
        return (struct type){.kind = TYPE_FLOAT, .size = (uint32_t)low};
    if (of_base.kind == TYPE_ENUMERATION || of_base.kind == TYPE_CHARACTER)
        return (struct type){.kind = TYPE_RANGE,
                             .size = size ? size : of_base.size,
                             .target = base,
                             .low = low,
                             .high = high};
    if (!size && !low && high == INT8_MAX) /* C's char */
        return (struct type){.kind = TYPE_CHARACTER, .size = 1};
    return (struct type){.kind = low < 0 ? TYPE_SIGNED : TYPE_UNSIGNED, .size = size ? size : 4};
}

static struct type take_array(struct stabs_reader *reader, struct text *in, unsigned depth)
{
    struct type type = {.kind = TYPE_ARRAY};
    text_take(in, "r");
    take_attributes(in);
    take_type(reader, in, depth); /* that of the index */
    text_take(in, ";");
    type.low = take_field(in, ";");
    type.high = take_field(in, ";");
    type.target = take_type(reader, in, depth);
    return type;
}

static void gather(struct stabs_reader *reader, struct member member)
{
    stabs_noting(reader, ARRAY_PUSH(reader->members, member));
}

/* Moves the members that were gathered since `first` into the model. */
static struct type with_members(struct stabs_reader *reader, struct type type, size_t first)
{
    struct types *types = &reader->model->types;
    type.first_member = (uint32_t)types->members.count;
    for (size_t i = first; i < reader->members.count; i++)
        type.member_count +=
            stabs_noting(reader, ARRAY_PUSH(types->members, reader->members.items[i]));
    reader->members.count = first;
    return type;
}

static struct type take_enumeration(struct stabs_reader *reader, struct text *in, uint32_t size)
{
    size_t first = reader->members.count;
    while (in->size && !text_take(in, ";")) {
        struct member value = {.name = stabs_keep(reader, take_name(in))};
        value.value = take_field(in, ",");
        gather(reader, value);
    }
    return with_members(reader, (struct type){.kind = TYPE_ENUMERATION, .size = size ? size : 4},
                        first);
}

/* !count, and for each: whether it is virtual, its visibility, its offset in bits, and its type. */
static void take_bases(struct stabs_reader *reader, struct text *in, unsigned depth)
{
    for (int64_t count = text_take(in, "!") ? take_field(in, ",") : 0; count > 0 && in->size > 2;
         count--) {
        bool is_virtual = *in->at != '0';
        *in = text_after(*in, 2);
        struct member base = {
            .value = bytes_of_bits(take_field(in, ",")), .is_base = true, .name = text_of("")};
        base.type = take_type(reader, in, depth);
        text_take(in, ";");
        if (!is_virtual)
            gather(reader, base);
    }
}

/* name:type,offset,size; in bits. False at the methods, which follow the fields and are not
 * read. */
static bool take_member(struct stabs_reader *reader, struct text *in, unsigned depth)
{
    struct text name = take_name(in);
    if (text_starts(*in, ":"))
        return false;
    if (text_take(in, "/") && in->size) /* its visibility */
        *in = text_after(*in, 1);
    struct member member = {.type = take_type(reader, in, depth)};
    if (!text_take(in, ","))
        return false;
    int64_t offset = take_integer(in), bits = text_take(in, ",") ? take_integer(in) : 0;
    uint32_t size = type_of(reader, member.type).size;
    member.value = bytes_of_bits(offset);
    if (offset >= 0 && bits > 0 && (offset % 8 || bits % 8) && size <= 8 &&
        offset % 8 + bits <= 8 * (int64_t)size) {
        member.first_bit = (uint8_t)(offset % 8);
        member.bit_count = (uint8_t)bits;
    }
    member.name = stabs_keep(reader, name);
    if (bits) /* the pointer to the method table has no size */
        gather(reader, member);
    return text_take(in, ";");
}

static struct type take_record(struct stabs_reader *reader, struct text *in, enum type_kind kind,
                               unsigned depth)
{
    size_t first = reader->members.count;
    int64_t size = take_integer(in);
    take_bases(reader, in, depth);
    while (in->size && !text_take(in, ";"))
        if (!take_member(reader, in, depth))
            in->size = 0;
    return with_members(
        reader,
        (struct type){.kind = kind, .size = size > 0 && size <= INT32_MAX ? (uint32_t)size : 0},
        first);
}

static struct type take_definition(struct stabs_reader *reader, struct text *in, unsigned depth)
{
    static const char wrappers[] = "*&kBfS";
    static const uint8_t wrapper_kinds[] = {TYPE_POINTER,  TYPE_REFERENCE, TYPE_CONSTANT,
                                            TYPE_VOLATILE, TYPE_PROCEDURE, TYPE_SET};
    uint32_t size = take_attributes(in);
    const char *wrapper = in->size ? memchr(wrappers, *in->at, sizeof wrapper_kinds) : NULL;
    if (wrapper) {
        *in = text_after(*in, 1);
        struct type type = {.kind = wrapper_kinds[wrapper - wrappers],
                            .target = take_type(reader, in, depth)};
        type.size =
            type.kind <= TYPE_REFERENCE ? (uint32_t)address_size(&reader->model->layout) : size;
        return type;
    }
    if (text_take(in, "r"))
        return take_range(reader, in, size, depth);
    if (text_take(in, "a"))
        return take_array(reader, in, depth);
    if (text_take(in, "e"))
        return take_enumeration(reader, in, size);
    if (text_take(in, "s"))
        return take_record(reader, in, TYPE_RECORD, depth);
    if (text_take(in, "u"))
        return take_record(reader, in, TYPE_UNION, depth);
    if (text_take(in, "xs") || text_take(in, "xu") || text_take(in, "xe"))
        return (struct type){
            .kind = TYPE_RECORD, .is_declaration = true, .name = stabs_keep(reader, take_name(in))};
    if (text_starts(*in, "-")) {
        struct type type = built_in(take_integer(in));
        text_take(in, ";");
        return type;
    }
    return (struct type){.kind = TYPE_ALIAS, .target = take_type(reader, in, depth)};
}

static uint32_t take_type(struct stabs_reader *reader, struct text *in, unsigned depth)
{
    struct types *types = &reader->model->types;
    bool has_file = text_take(in, "(");
    if (!in->size || depth > MAX_NESTING || reader->has_failed || *in->at == ';' ||
        *in->at == ',') {
        in->size = 0;
        return 0;
    }
    /* A definition needs no number. */
    bool is_numbered = is_digit(*in->at);
    uint32_t number = 0;
    if (is_numbered) {
        uint64_t file = has_file ? (uint64_t)take_field(in, ",") : 0;
        uint32_t *known =
            number_map_at(&reader->type_numbers, file << 32 ^ (uint64_t)take_integer(in));
        text_take(in, ")");
        if (known && *known == NONE)
            *known = types_add(types, (struct type){.kind = TYPE_BYTES});
        number = known ? *known : 0;
    } else {
        number = types_add(types, (struct type){.kind = TYPE_BYTES});
    }
    if (!stabs_noting(reader, number) || (is_numbered && !text_take(in, "=")))
        return number;
    struct type type = take_definition(reader, in, depth + 1);
    type.target = type.target == number && type.kind == TYPE_ALIAS ? 0 : type.target; /* void */
    type.name = type.name.size ? type.name : types->items[number - 1].name;
    types->items[number - 1] = type;
    return number;
}

uint32_t stabs_take_type(struct stabs_reader *reader, struct text *in)
{
    return take_type(reader, in, 0);
}

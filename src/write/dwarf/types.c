/* Types. All lie in the first unit, and others refer to them by their offset in the section.
 * Pascal's strings, dynamic arrays and method pointers are written in the forms that gdb can
 * show. */
#include "model/used_types.h"
#include "write/dwarf/dwarf.h"

struct type_writer {
    struct dwarf *dwarf;
    const struct types *types;
    uint64_t section_start;
    struct buffer *out;
};

bool dwarf_plan_types(struct dwarf *dwarf)
{
    bool *is_used = model_used_types(dwarf->model);
    dwarf->type_offsets =
        is_used ? array_new(dwarf->model->types.count, sizeof *dwarf->type_offsets) : NULL;
    for (size_t i = 0; dwarf->type_offsets && i < dwarf->model->types.count; i++)
        dwarf->type_offsets[i] = is_used[i + 1] ? NONE : 0;
    free(is_used);
    return dwarf->type_offsets;
}

static uint32_t offset_of(const struct dwarf *dwarf, uint32_t type)
{
    return type ? dwarf->type_offsets[type - 1] : 0;
}

static void entry_type_at(struct entry *entry, uint32_t offset)
{
    if (offset)
        entry_fixed(entry, AT_TYPE, FORM_REF_ADDR, offset, 4);
}

void entry_type(struct entry *entry, const struct dwarf *dwarf, uint32_t type)
{
    entry_type_at(entry, offset_of(dwarf, type));
}

/* The functions below return the offset of the entry that they write, and take those of others. */

static uint32_t begin(const struct type_writer *writer, struct entry *entry, uint8_t tag,
                      bool has_children, struct text name)
{
    uint32_t offset = (uint32_t)(buffer_position(writer->out) - writer->section_start);
    entry_begin(entry, tag, has_children, writer->out);
    entry_name(entry, name);
    return offset;
}

static void end(const struct type_writer *writer, struct entry *entry)
{
    entry_end(entry, &writer->dwarf->shapes);
}

static uint32_t put_base_type(const struct type_writer *writer, struct text name, uint8_t encoding,
                              uint32_t size)
{
    struct entry entry;
    uint32_t offset = begin(writer, &entry, TAG_BASE_TYPE, false, name);
    entry_fixed(&entry, AT_ENCODING, FORM_DATA1, encoding, 1);
    entry_unsigned(&entry, AT_BYTE_SIZE, size);
    end(writer, &entry);
    return offset;
}

static uint32_t put_byte_type(const struct type_writer *writer)
{
    return put_base_type(writer, text_of("Byte"), ATE_UNSIGNED, 1);
}

/* A type that has nothing but a target, such as a pointer. */
static uint32_t put_wrapper(const struct type_writer *writer, uint8_t tag, struct text name,
                            uint32_t target)
{
    struct entry entry;
    uint32_t offset = begin(writer, &entry, tag, false, name);
    entry_type_at(&entry, target);
    end(writer, &entry);
    return offset;
}

static uint32_t put_pointer(const struct type_writer *writer, struct text name, uint32_t target)
{
    uint32_t pointer = put_wrapper(writer, TAG_POINTER_TYPE, text_of(""), target);
    return name.size ? put_wrapper(writer, TAG_TYPEDEF, name, pointer) : pointer;
}

static uint32_t put_range(const struct type_writer *writer, uint32_t base, int64_t low,
                          int64_t high)
{
    struct entry entry;
    uint32_t offset = begin(writer, &entry, TAG_SUBRANGE_TYPE, false, text_of(""));
    entry_type_at(&entry, base);
    entry_signed(&entry, AT_LOWER_BOUND, low);
    entry_signed(&entry, AT_UPPER_BOUND, high);
    end(writer, &entry);
    return offset;
}

static uint32_t put_array(const struct type_writer *writer, struct text name, uint32_t element,
                          int64_t low, int64_t high)
{
    struct entry entry;
    element = element ? element : put_byte_type(writer);
    uint32_t offset = begin(writer, &entry, TAG_ARRAY_TYPE, true, name);
    entry_type_at(&entry, element);
    end(writer, &entry);
    put_range(writer, 0, low, high);
    put_number(writer->out, 0, 1); /* no more children */
    return offset;
}

static uint32_t put_set(const struct type_writer *writer, const struct type *type)
{
    struct entry entry;
    uint32_t offset = begin(writer, &entry, TAG_SET_TYPE, false, type->name);
    entry_type(&entry, writer->dwarf, type->target);
    entry_unsigned(&entry, AT_BYTE_SIZE, type->size);
    end(writer, &entry);
    return offset;
}

static void put_field(const struct type_writer *writer, const struct member *member, uint32_t type)
{
    struct entry entry;
    begin(writer, &entry, member->is_base ? TAG_INHERITANCE : TAG_MEMBER, false, member->name);
    entry_type_at(&entry, type);
    entry_attribute(&entry, AT_DATA_MEMBER_LOCATION, FORM_BLOCK1);
    size_t length = begin_length(writer->out, 1);
    put_number(writer->out, OP_PLUS_UCONST, 1);
    put_uleb(writer->out, (uint64_t)member->value);
    end_length(writer->out, length, 1);
    entry_fixed(&entry, AT_ACCESSIBILITY, FORM_DATA1, ACCESS_PUBLIC, 1);
    if (member->bit_count) {
        /* DWARF 3 counts bits from the highest. */
        uint32_t size = type_numbered(writer->types, member->type)->size;
        entry_unsigned(&entry, AT_BYTE_SIZE, size);
        entry_unsigned(&entry, AT_BIT_SIZE, member->bit_count);
        entry_signed(&entry, AT_BIT_OFFSET,
                     8 * (int64_t)size - member->first_bit - member->bit_count);
    }
    end(writer, &entry);
}

/* A record of two fields, the first at offset 0. */
static uint32_t put_pair(const struct type_writer *writer, struct text name, uint32_t size,
                         const char *first_name, uint32_t first_type, const char *second_name,
                         uint32_t second_type, uint32_t second_offset)
{
    struct entry entry;
    uint32_t offset = begin(writer, &entry, TAG_STRUCTURE_TYPE, true, name);
    entry_unsigned(&entry, AT_BYTE_SIZE, size);
    end(writer, &entry);
    put_field(writer, &(struct member){.name = text_of(first_name)}, first_type);
    put_field(writer, &(struct member){.name = text_of(second_name), .value = second_offset},
              second_type);
    put_number(writer->out, 0, 1); /* no more children */
    return offset;
}

/* gdb prints a record with these two fields as a string, and crashes on one with no name. */
static uint32_t put_short_string(const struct type_writer *writer, const struct type *type)
{
    uint32_t length = put_byte_type(writer);
    uint32_t characters = put_array(writer, text_of(""), offset_of(writer->dwarf, type->target), 1,
                                    (int64_t)type->size - 1);
    return put_pair(writer, type->name.size ? type->name : text_of("ShortString"), type->size,
                    "length", length, "st", characters, 1);
}

static uint32_t put_method_pointer(const struct type_writer *writer, const struct type *type)
{
    uint32_t pointer = put_pointer(writer, text_of(""), 0);
    return put_pair(writer, type->name, type->size, "Code", pointer, "Data", pointer,
                    type->size / 2);
}

static bool is_written(const struct type *owner, const struct member *member)
{
    return owner->kind == TYPE_ENUMERATION ? member->name.size : member->type;
}

static void put_member(const struct type_writer *writer, const struct type *owner,
                       const struct member *member)
{
    struct entry entry;
    if (owner->kind == TYPE_ENUMERATION) {
        begin(writer, &entry, TAG_ENUMERATOR, false, member->name);
        entry_signed(&entry, AT_CONST_VALUE, member->value);
        end(writer, &entry);
    } else if (owner->kind == TYPE_PROCEDURE) {
        put_wrapper(writer, TAG_FORMAL_PARAMETER, text_of(""),
                    offset_of(writer->dwarf, member->type));
    } else {
        put_field(writer, member, offset_of(writer->dwarf, member->type));
    }
}

static uint32_t put_with_members(const struct type_writer *writer, uint8_t tag,
                                 const struct type *type)
{
    struct entry entry;
    /* llvm-dwarfdump --verify objects to a shape with children that has none. */
    bool has_children = false;
    FOR_EACH (const struct member, member, members_of(writer->types, type))
        has_children |= is_written(type, member);
    uint32_t offset = begin(writer, &entry, tag, has_children, type->name);
    if (type->kind == TYPE_PROCEDURE)
        entry_type(&entry, writer->dwarf, type->target);
    else if (type->is_declaration && !has_children)
        entry_flag(&entry, AT_DECLARATION);
    else
        entry_unsigned(&entry, AT_BYTE_SIZE, type->size);
    end(writer, &entry);
    FOR_EACH (const struct member, member, members_of(writer->types, type))
        if (is_written(type, member))
            put_member(writer, type, member);
    if (has_children)
        put_number(writer->out, 0, 1); /* no more children */
    return offset;
}

static uint32_t put_type(const struct type_writer *writer, const struct type *type)
{
    static const uint8_t encodings[] = {[TYPE_SIGNED] = ATE_SIGNED,
                                        [TYPE_UNSIGNED] = ATE_UNSIGNED,
                                        [TYPE_FLOAT] = ATE_FLOAT,
                                        [TYPE_BOOLEAN] = ATE_BOOLEAN,
                                        [TYPE_CHARACTER] = ATE_UNSIGNED_CHAR};
    static const uint8_t tags[] = {
        [TYPE_REFERENCE] = TAG_REFERENCE_TYPE,  [TYPE_CONSTANT] = TAG_CONST_TYPE,
        [TYPE_VOLATILE] = TAG_VOLATILE_TYPE,    [TYPE_ALIAS] = TAG_TYPEDEF,
        [TYPE_PROCEDURE] = TAG_SUBROUTINE_TYPE, [TYPE_ENUMERATION] = TAG_ENUMERATION_TYPE,
        [TYPE_RECORD] = TAG_STRUCTURE_TYPE,     [TYPE_CLASS] = TAG_CLASS_TYPE,
        [TYPE_UNION] = TAG_UNION_TYPE};
    uint32_t target = offset_of(writer->dwarf, type->target);
    if (type->kind <= TYPE_CHARACTER)
        return put_base_type(writer, type->name, encodings[type->kind], type->size);
    if (type->kind == TYPE_PROCEDURE || type->kind >= TYPE_ENUMERATION)
        return put_with_members(writer, tags[type->kind], type);
    switch (type->kind) {
    case TYPE_BYTES:
        return put_array(writer, type->name, 0, 0, (int64_t)type->size - 1);
    case TYPE_POINTER:
    case TYPE_STRING:
    case TYPE_DYNAMIC_ARRAY:
        return put_pointer(writer, type->name, target);
    case TYPE_RANGE:
        return put_range(writer, target, type->low, type->high);
    case TYPE_SET:
        return put_set(writer, type);
    case TYPE_ARRAY:
        return put_array(writer, type->name, target, type->low, type->high);
    case TYPE_SHORT_STRING:
        return put_short_string(writer, type);
    case TYPE_METHOD_POINTER:
        return put_method_pointer(writer, type);
    default:
        return put_wrapper(writer, tags[type->kind], type->name, target);
    }
}

/* The first round only finds each type's offset, so that the second can refer forwards. */
void dwarf_put_types(struct dwarf *dwarf, uint64_t section_start, struct buffer *out)
{
    struct type_writer writer = {dwarf, &dwarf->model->types, section_start, out};
    /* With no type at all, gdb shows a variable's first four bytes as a number. */
    if (dwarf->model->variables.count)
        dwarf->unknown_type_offset = put_with_members(
            &writer, TAG_STRUCTURE_TYPE,
            &(struct type){
                .kind = TYPE_RECORD, .is_declaration = true, .name = text_of("unknown type")});
    size_t start = out->count;
    bool is_pascal = dwarf->model->units.items[0].language == LANGUAGE_PASCAL;
    for (int round = 0; round < 2; round++) {
        out->count = start;
        for (size_t i = 0; i < writer.types->count; i++) {
            const struct type *type = &writer.types->items[i];
            if (!dwarf->type_offsets[i])
                continue;
            dwarf->type_offsets[i] = put_type(&writer, type);
            /* In Pascal, gdb finds a record or an enumeration by name only through an alias. */
            if (is_pascal && type->kind >= TYPE_ENUMERATION && type->name.size)
                put_wrapper(&writer, TAG_TYPEDEF, type->name, dwarf->type_offsets[i]);
        }
    }
}

/* Types. One gets its number when something first refers to it, and is read later, so that no chain
 * or cycle of references can run away. The model then cuts what is senseless. */
#include "formats/dwarf_expression.h"
#include "read/dwarf/reader.h"

uint32_t dwarf_type_of(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    uint32_t offset = value_reference(value_of(entry, SLOT_TYPE));
    uint32_t *number = offset ? number_map_at(&reader->type_numbers, offset) : NULL;
    if (!number) {
        decoder_note(&reader->decoder, !offset);
        return 0;
    }
    if (*number == NONE) {
        *number = types_add(&reader->model->types, (struct type){.kind = TYPE_BYTES});
        decoder_note(&reader->decoder,
                     *number &&
                         ARRAY_PUSH(reader->waiting_types, (struct waiting_type){*number, offset}));
    }
    return *number;
}

static uint32_t add_type(struct dwarf_reader *reader, struct type type)
{
    uint32_t number = types_add(&reader->model->types, type);
    decoder_note(&reader->decoder, number);
    return number;
}

static void add_member(struct dwarf_reader *reader, struct type *owner, struct member member)
{
    owner->member_count +=
        decoder_note(&reader->decoder, ARRAY_PUSH(reader->model->types.members, member));
}

static enum type_kind kind_of_base_type(const struct dwarf_entry *entry, uint32_t size)
{
    switch (value_number(value_of(entry, SLOT_ENCODING))) {
    case ATE_BOOLEAN:
        return TYPE_BOOLEAN;
    case ATE_FLOAT:
        return TYPE_FLOAT;
    case ATE_SIGNED:
        return TYPE_SIGNED;
    case ATE_UNSIGNED:
        return TYPE_UNSIGNED;
    case ATE_SIGNED_CHAR:
    case ATE_UNSIGNED_CHAR:
    case ATE_UTF:
        return size ? TYPE_CHARACTER : TYPE_BYTES;
    default:
        return TYPE_BYTES;
    }
}

/* The size that an entry states, or that the first of its types does. */
static uint64_t stated_size(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    struct dwarf_entry type = *entry;
    for (unsigned depth = 0; !entry_has(&type, SLOT_BYTE_SIZE); depth++)
        if (depth == MAX_REFERENCE_DEPTH ||
            !read_entry_at(&reader->decoder, value_reference(value_of(&type, SLOT_TYPE)), &type,
                           NULL))
            return 0;
    return value_number(value_of(&type, SLOT_BYTE_SIZE));
}

/* False if the offset is known only at run time, as that of a virtual base is. */
static bool read_field_offset(const struct dwarf_entry *entry, int64_t *offset)
{
    const struct attribute_value *value = value_of(entry, SLOT_MEMBER_LOCATION);
    struct cursor expression = value_block(value);
    struct operation operation = {.first = value_number(value)};
    if (value_is_block(value) &&
        !(take_operation(&expression, entry->unit->address_size, &operation) &&
          operation.code == OP_PLUS_UCONST && !expression.size))
        return false;
    *offset = (int64_t)operation.first;
    return operation.first <= INT32_MAX;
}

/* Places a bit field within a unit of its type's size. */
static bool read_bits(struct dwarf_reader *reader, const struct dwarf_entry *entry,
                      struct member *member)
{
    uint64_t count = value_number(value_of(entry, SLOT_BIT_SIZE)),
             unit_bits = 8 * stated_size(reader, entry), first;
    if (!unit_bits || unit_bits > 64 || count > unit_bits)
        return false;
    if (entry_has(entry, SLOT_BIT_OFFSET)) {
        first = unit_bits - count - value_number(value_of(entry, SLOT_BIT_OFFSET));
    } else {
        uint64_t bit = (uint32_t)value_number(value_of(entry, SLOT_DATA_BIT_OFFSET));
        first = bit % unit_bits + count <= unit_bits ? bit % unit_bits : bit % 8;
        member->value += (int64_t)((bit - first) / 8);
    }
    member->bit_count = (uint8_t)count;
    member->first_bit = (uint8_t)first;
    return first <= unit_bits - count;
}

static void read_field(struct dwarf_reader *reader, const struct dwarf_entry *entry,
                       struct type *owner)
{
    struct member member = {.is_base = entry->tag == TAG_INHERITANCE};
    if (entry_has(entry, SLOT_DECLARATION) || !read_field_offset(entry, &member.value) ||
        (entry_has(entry, SLOT_BIT_SIZE) && !read_bits(reader, entry, &member)))
        return;
    member.name = dwarf_own_name(reader, entry);
    member.type = dwarf_type_of(reader, entry);
    add_member(reader, owner, member);
}

static void read_members(struct dwarf_reader *reader, const struct dwarf_entry *parent,
                         struct cursor *in, struct type *type)
{
    struct dwarf_entry entry;
    type->first_member = (uint32_t)reader->model->types.members.count;
    while (take_entry(&reader->decoder, parent->unit, in, &entry)) {
        if (type_is_record(type) && (entry.tag == TAG_MEMBER || entry.tag == TAG_INHERITANCE))
            read_field(reader, &entry, type);
        else if (type->kind == TYPE_ENUMERATION && entry.tag == TAG_ENUMERATOR)
            add_member(
                reader, type,
                (struct member){.value = (int64_t)value_number(value_of(&entry, SLOT_CONST_VALUE)),
                                .name = dwarf_own_name(reader, &entry)});
        else if (type->kind == TYPE_PROCEDURE && entry.tag == TAG_FORMAL_PARAMETER)
            add_member(reader, type,
                       (struct member){.type = dwarf_type_of(reader, &entry), .name = text_of("")});
        skip_children(&reader->decoder, &entry, in);
    }
}

static bool has_just_fields(const struct dwarf_reader *reader, const struct type *type,
                            const char *first, const char *second)
{
    struct members members = members_of(&reader->model->types, type);
    return members.count == 2 && text_is(members.items[0].name, first) &&
           text_is(members.items[1].name, second);
}

/* Pascal compilers describe two of their own kinds of type as records. */
static void recognise_pascal_record(struct dwarf_reader *reader, struct type *type)
{
    if (has_just_fields(reader, type, "length", "st") && type->size > 1) {
        type->kind = TYPE_SHORT_STRING;
        type->target = add_type(
            reader, (struct type){.kind = TYPE_CHARACTER, .size = 1, .name = text_of("AnsiChar")});
        type->member_count = 0;
    } else if (has_just_fields(reader, type, "Proc", "Self")) {
        type->kind = TYPE_METHOD_POINTER;
        type->member_count = 0;
    }
}

/* A bound that is known only at run time leaves the length unknown. */
static void read_bounds(const struct dwarf_entry *entry, struct type *type)
{
    const struct attribute_value *low = value_of(entry, SLOT_LOWER_BOUND),
                                 *high = value_of(entry, SLOT_UPPER_BOUND),
                                 *count = value_of(entry, SLOT_ELEMENT_COUNT);
    uint64_t first = value_is_constant(low) ? low->number : entry->unit->is_pascal;
    type->low = (int64_t)first;
    type->high = (int64_t)(value_is_constant(high)
                               ? high->number
                               : first + (value_is_constant(count) ? count->number : 0) - 1);
}

/* Each further dimension is an array of its own. Free Pascal describes a string or a dynamic array
 * as one whose elements lie elsewhere, and only a string counts from 1. */
static void read_array(struct dwarf_reader *reader, const struct dwarf_entry *array,
                       struct cursor *in, struct type *type)
{
    struct dwarf_entry entry;
    struct types *types = &reader->model->types;
    uint32_t element = type->target, last = 0;
    bool has_bounds = false;
    type->high = -1;
    while (take_entry(&reader->decoder, array->unit, in, &entry)) {
        struct type inner = {.kind = TYPE_ARRAY, .target = element};
        read_bounds(&entry, has_bounds ? &inner : type);
        uint32_t number = has_bounds ? add_type(reader, inner) : 0;
        if (number)
            *(last ? &types->items[last - 1].target : &type->target) = number;
        last = number;
        has_bounds = true;
        skip_children(&reader->decoder, &entry, in);
    }
    if (entry_has(array, SLOT_DATA_LOCATION))
        *type = (struct type){.kind = type->low == 1 ? TYPE_STRING : TYPE_DYNAMIC_ARRAY,
                              .size = array->unit->address_size,
                              .target = element,
                              .name = type->name};
}

static enum type_kind kind_of_tag(uint32_t tag)
{
    static const uint8_t kinds[] = {[TAG_POINTER_TYPE] = TYPE_POINTER,
                                    [TAG_REFERENCE_TYPE] = TYPE_REFERENCE,
                                    [TAG_RVALUE_REFERENCE_TYPE] = TYPE_REFERENCE,
                                    [TAG_CONST_TYPE] = TYPE_CONSTANT,
                                    [TAG_VOLATILE_TYPE] = TYPE_VOLATILE,
                                    [TAG_TYPEDEF] = TYPE_ALIAS,
                                    [TAG_RESTRICT_TYPE] = TYPE_ALIAS,
                                    [TAG_ATOMIC_TYPE] = TYPE_ALIAS,
                                    [TAG_PACKED_TYPE] = TYPE_ALIAS,
                                    [TAG_SUBRANGE_TYPE] = TYPE_RANGE,
                                    [TAG_SET_TYPE] = TYPE_SET,
                                    [TAG_ARRAY_TYPE] = TYPE_ARRAY,
                                    [TAG_SUBROUTINE_TYPE] = TYPE_PROCEDURE,
                                    [TAG_ENUMERATION_TYPE] = TYPE_ENUMERATION,
                                    [TAG_STRUCTURE_TYPE] = TYPE_RECORD,
                                    [TAG_CLASS_TYPE] = TYPE_CLASS,
                                    [TAG_INTERFACE_TYPE] = TYPE_CLASS,
                                    [TAG_UNION_TYPE] = TYPE_UNION};
    return tag < COUNT_OF(kinds) && kinds[tag] ? kinds[tag] : TYPE_BYTES;
}

static struct type read_type(struct dwarf_reader *reader, const struct dwarf_entry *entry,
                             struct cursor *children)
{
    const struct attribute_value *size = value_of(entry, SLOT_BYTE_SIZE);
    struct type type = {
        .kind = kind_of_tag(entry->tag),
        .size = value_is_constant(size) && size->number <= INT32_MAX ? (uint32_t)size->number : 0,
        .is_declaration = entry_has(entry, SLOT_DECLARATION),
        .name = entry->unit->is_pascal ? dwarf_own_name(reader, entry)
                                       : dwarf_full_name(reader, entry)};
    if (entry->tag == TAG_BASE_TYPE)
        type.kind = kind_of_base_type(entry, type.size);
    if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE)
        type.size = entry->unit->address_size;
    if (type.kind == TYPE_ENUMERATION && !type.size)
        type.size = (uint32_t)MIN(stated_size(reader, entry), 8);
    if (type.kind > TYPE_BYTES && type.kind < TYPE_ENUMERATION)
        type.target = dwarf_type_of(reader, entry);
    if (type.kind == TYPE_RANGE)
        read_bounds(entry, &type);
    else if (type.kind == TYPE_ARRAY)
        read_array(reader, entry, children, &type);
    else if (type.kind == TYPE_PROCEDURE || type.kind >= TYPE_ENUMERATION)
        read_members(reader, entry, children, &type);
    if (entry->unit->is_pascal && type.kind == TYPE_RECORD)
        recognise_pascal_record(reader, &type);
    return type;
}

void dwarf_finish_types(struct dwarf_reader *reader)
{
    while (reader->waiting_types.count && !reader->decoder.has_failed) {
        struct waiting_type waiting = reader->waiting_types.items[--reader->waiting_types.count];
        struct dwarf_entry entry;
        struct cursor children;
        if (!read_entry_at(&reader->decoder, waiting.offset, &entry, &children))
            continue;
        struct type type = read_type(reader, &entry, &children);
        reader->model->types.items[waiting.number - 1] = type;
    }
}

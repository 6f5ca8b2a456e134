/* Types. All lie in the first unit, and others refer to them by their offset in the section. */
#include "write/dwarf/abbreviations.h"
#include "write/dwarf/constants.h"
#include "write/dwarf/dwarf.h"

struct numbers {
    uint32_t *items;
    size_t count, capacity;
};

static bool need(struct dwarf *dwarf, struct numbers *waiting, uint32_t type)
{
    if (!type || dwarf->type_offsets[type - 1])
        return true;
    dwarf->type_offsets[type - 1] = NONE;
    return ARRAY_PUSH(*waiting, type);
}

static bool need_those_of_variables(struct dwarf *dwarf, struct numbers *waiting)
{
    const struct model *model = dwarf->model;
    bool succeeded = true;
    FOR_EACH (const struct variable, variable, model->variables)
        succeeded = succeeded && need(dwarf, waiting, variable->type);
    FOR_EACH (const struct routine, routine, model->routines) {
        const struct scope *scope = scope_of(model, routine);
        succeeded = succeeded && (!scope || need(dwarf, waiting, scope->result_type));
        for (uint32_t i = 0; scope && i < scope->local_count; i++)
            succeeded = succeeded && need(dwarf, waiting,
                                          model->scopes.locals.items[scope->first_local + i].type);
    }
    return succeeded;
}

/* Those of excluded units are left out. */
bool dwarf_plan_types(struct dwarf *dwarf)
{
    const struct scopes *scopes = &dwarf->model->scopes;
    if (!scopes->types.count)
        return true;
    struct numbers waiting = {0};
    dwarf->type_offsets = array_zeroed(scopes->types.count, sizeof *dwarf->type_offsets);
    bool succeeded = dwarf->type_offsets && need_those_of_variables(dwarf, &waiting);
    while (succeeded && waiting.count) {
        const struct type *type = type_numbered(scopes, waiting.items[--waiting.count]);
        succeeded = need(dwarf, &waiting, type->target);
        for (uint32_t i = 0; i < type->member_count; i++)
            succeeded = succeeded &&
                        need(dwarf, &waiting, scopes->members.items[type->first_member + i].type);
    }
    free(waiting.items);
    return succeeded;
}

void dwarf_put_type_reference(const struct dwarf *dwarf, uint32_t type, struct buffer *out)
{
    if (type)
        put(out, dwarf->type_offsets[type - 1], 4);
}

/* Each shape with a name is followed by its twin without one. */
static void put_head(enum shape named, struct text name, struct buffer *out)
{
    put(out, named + !name.size, 1);
    if (name.size)
        put_string(out, name);
}

static void put_offset(int64_t offset, struct buffer *out)
{
    size_t length = begin_length(out, 1);
    put(out, OP_PLUS_UCONST, 1);
    put_uleb(out, (uint64_t)offset);
    end_length(out, length, 1);
}

static void put_member(const struct dwarf *dwarf, const struct type *owner,
                       const struct member *member, struct buffer *out)
{
    if (owner->kind == TYPE_ENUMERATION) {
        put(out, SHAPE_ENUMERATOR, 1);
        put_string(out, member->name);
        put_sleb(out, member->value);
        return;
    }
    put_head(member->bit_count && member->name.size ? SHAPE_BIT_FIELD : SHAPE_FIELD, member->name,
             out);
    dwarf_put_type_reference(dwarf, member->type, out);
    put_offset(member->value, out);
    put(out, ACCESS_PUBLIC, 1);
    if (member->bit_count && member->name.size) {
        /* DWARF 3 counts bits from the highest. */
        uint32_t size = type_numbered(&dwarf->model->scopes, member->type)->size;
        put_uleb(out, size);
        put_uleb(out, member->bit_count);
        put_uleb(out, 8 * (uint64_t)size - member->first_bit - member->bit_count);
    }
}

static void put_aggregate(const struct dwarf *dwarf, const struct type *type, struct buffer *out)
{
    static const uint8_t shapes[] = {[TYPE_ENUMERATION] = SHAPE_ENUMERATION,
                                     [TYPE_RECORD] = SHAPE_RECORD,
                                     [TYPE_CLASS] = SHAPE_CLASS,
                                     [TYPE_UNION] = SHAPE_UNION};
    /* llvm-dwarfdump --verify objects to a shape with children that has none. */
    if (!type->member_count) {
        put_head(type->size ? SHAPE_EMPTY_RECORD : SHAPE_DECLARED_RECORD, type->name, out);
        put_uleb(out, type->size ? type->size : true);
        return;
    }
    put_head(shapes[type->kind], type->name, out);
    put_uleb(out, type->size);
    for (uint32_t i = 0; i < type->member_count; i++)
        put_member(dwarf, type, &dwarf->model->scopes.members.items[type->first_member + i], out);
    put(out, SHAPE_END, 1);
}

static void put_type(const struct dwarf *dwarf, const struct type *type, struct buffer *out)
{
    static const uint8_t encodings[] = {[TYPE_SIGNED] = ATE_SIGNED,
                                        [TYPE_UNSIGNED] = ATE_UNSIGNED,
                                        [TYPE_FLOAT] = ATE_FLOAT,
                                        [TYPE_BOOLEAN] = ATE_BOOLEAN,
                                        [TYPE_CHARACTER] = ATE_UNSIGNED_CHAR};
    static const uint8_t plain_shapes[] = {[TYPE_POINTER] = SHAPE_POINTER,
                                           [TYPE_REFERENCE] = SHAPE_REFERENCE,
                                           [TYPE_CONSTANT] = SHAPE_CONSTANT,
                                           [TYPE_VOLATILE] = SHAPE_VOLATILE,
                                           [TYPE_RANGE] = SHAPE_RANGE};
    if (type->kind >= TYPE_ENUMERATION) {
        put_aggregate(dwarf, type, out);
    } else if (type->kind <= TYPE_CHARACTER) {
        put(out, SHAPE_BASE_TYPE, 1);
        put_string(out, type->name);
        put(out, encodings[type->kind], 1);
        put_uleb(out, type->size);
    } else if (type->kind == TYPE_ALIAS) {
        put_head(SHAPE_ALIAS, type->name, out);
    } else if (type->kind == TYPE_SET || type->kind == TYPE_ARRAY) {
        put_head(type->kind == TYPE_SET ? SHAPE_SET : SHAPE_ARRAY, type->name, out);
    } else {
        put(out, type->target ? plain_shapes[type->kind] : SHAPE_ANY_POINTER, 1);
    }
    dwarf_put_type_reference(dwarf, type->target, out);
    if (type->kind == TYPE_SET)
        put_uleb(out, type->size);
    if (type->kind == TYPE_ARRAY)
        put(out, SHAPE_BOUNDS, 1);
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_RANGE) {
        put_sleb(out, type->low);
        put_sleb(out, type->high);
    }
    if (type->kind == TYPE_ARRAY)
        put(out, SHAPE_END, 1);
}

/* The first round only finds each type's offset, so that the second can refer forwards. */
void dwarf_put_types(struct dwarf *dwarf, uint64_t section_start, struct buffer *out)
{
    const struct scopes *scopes = &dwarf->model->scopes;
    size_t start = out->count;
    bool is_pascal =
        scopes->types.count && dwarf->model->units.items[0].language == LANGUAGE_PASCAL;
    for (int round = 0; round < 2; round++) {
        out->count = start;
        for (size_t i = 0; i < scopes->types.count; i++) {
            if (!dwarf->type_offsets[i])
                continue;
            dwarf->type_offsets[i] = (uint32_t)(buffer_position(out) - section_start);
            const struct type *type = &scopes->types.items[i];
            put_type(dwarf, type, out);
            /* In Pascal, gdb finds a record or an enumeration by name only through an alias. */
            if (is_pascal && type->kind >= TYPE_ENUMERATION && type->name.size) {
                put_head(SHAPE_ALIAS, type->name, out);
                put(out, dwarf->type_offsets[i], 4);
            }
        }
    }
}

/* A parameter or a variable, and a record for each range in which CodeView can say where it is. */
#include "formats/dwarf_expression.h"
#include "write/pdb/procedures.h"

enum {
    LOCAL_FIELDS = 6,
    DATA_FIELDS = 10,
    IS_PARAMETER = 1,
    IS_OPTIMISED_OUT = 0x100,
    LONGEST_RANGE = 0xF000
};

/* CodeView's number for a register that holds so many bytes, or 0. */
static uint16_t codeview_register(const struct layout *layout, uint16_t number, uint32_t size)
{
    enum {
        CV_EAX = 17,
        CV_XMM0 = 154,
        CV_XMM8 = 252,
        CV_R8 = 336,
        CV_R8D = 360,
        CV_ARM64_X0 = 50,
        ARM64_SP = 31
    };
    enum { X86_XMM0 = 21, X64_R8 = 8, X64_XMM0 = 17 };
    static const uint16_t whole[] = {328, 331, 330, 329, 332, 333, 334, 335},
                          lower_half[] = {17, 19, 18, 20, 23, 24, 22, 21};
    if (layout->machine == MACHINE_ARM64)
        return number <= ARM64_SP ? CV_ARM64_X0 + number : 0;
    if (!layout->is64)
        return number < X86_EIP             ? (size <= 4 ? CV_EAX + number : 0)
               : number - X86_XMM0 + 0U < 8 ? CV_XMM0 + number - X86_XMM0
                                            : 0;
    if (number < X64_R8)
        return (size <= 4 ? lower_half : whole)[number];
    if (number < X64_RIP)
        return (uint16_t)((size <= 4 ? CV_R8D : CV_R8) + number - X64_R8);
    unsigned vector = number - X64_XMM0 + 0U;
    return (uint16_t)(vector < 8 ? CV_XMM0 + vector : vector < 16 ? CV_XMM8 + vector - 8 : 0);
}

/* Free Pascal describes a `var` parameter as lying where a pointer in the frame leads. If the
 * location has that form, it becomes the pointer's. */
static bool take_indirection(const struct model *model, struct location *location)
{
    struct operation first, second;
    if (location->kind != LOCATION_EXPRESSION)
        return false;
    struct cursor in = expression_of(&model->scopes, location);
    size_t size = address_size(&model->layout);
    if (!take_operation(&in, size, &first) || first.code != OP_BREGX || first.first > UINT8_MAX ||
        !take_operation(&in, size, &second) || second.code != OP_DEREF || in.size)
        return false;
    location->kind = LOCATION_MEMORY;
    location->register_number = (uint16_t)first.first;
    location->value = (int64_t)first.second;
    return true;
}

static bool is_indirect(const struct model *model, const struct local *local)
{
    FOR_EACH (const struct location, location, locations_of(&model->scopes, local))
        if (!take_indirection(model,
                              &(struct location){0, 0, location->kind, 0, location->expression_size,
                                                 location->value}))
            return false;
    return local->location_count;
}

uint32_t type_of_local(struct pdb *pdb, const struct local *local)
{
    return is_indirect(pdb->model, local) ? pdb_reference_to(&pdb->types, local->type)
                                          : pdb_type(&pdb->types, local->type);
}

static void put_ranges(const struct layout *layout, const struct location *location,
                       uint16_t codeview, struct span span, struct buffer *out)
{
    bool is_in_memory = location->kind == LOCATION_MEMORY;
    for (uint32_t size; span.start < span.end; span.start += size) {
        size = MIN(span.end - span.start, (uint32_t)LONGEST_RANGE);
        uint8_t record[20],
            *at =
                store(record + 2, is_in_memory ? S_DEFRANGE_REGISTER_REL : S_DEFRANGE_REGISTER, 2);
        at = store(store(at, codeview, 2), 0, 2); /* no flags */
        at = store(at, (uint64_t)location->value, is_in_memory ? 4 : 0);
        at = store(store_place(at, layout, span.start), size, 2);
        store(record, (uint64_t)(at - record - 2), 2);
        put_bytes(out, record, (size_t)(at - record));
    }
}

static void put_location(struct procedure_writer *writer, const struct scope *scope,
                         const struct location *location, uint32_t size)
{
    const struct model *model = writer->pdb->model;
    struct buffer *out = &writer->stream->buffer;
    bool is_in_memory = location->kind == LOCATION_MEMORY;
    uint16_t codeview =
        codeview_register(&model->layout, location->register_number,
                          is_in_memory ? (uint32_t)address_size(&model->layout) : size);
    struct span live =
        span_overlap((struct span){location->start, location->end}, span_of(writer->routine));
    if (!codeview || (!is_in_memory && location->kind != LOCATION_REGISTER) ||
        location->value != (int32_t)location->value)
        return;
    if (scope->kind == SCOPE_ROUTINE || !holds_throughout(location))
        put_ranges(&model->layout, location, codeview, live, out);
    else
        FOR_EACH (const struct span, span, spans_of(&model->scopes, scope))
            put_ranges(&model->layout, location, codeview, span_overlap(*span, live), out);
}

/* The RVA of a variable that lies at a fixed address, or 0. */
static uint32_t fixed_place(const struct model *model, const struct local *local)
{
    struct locations locations = locations_of(&model->scopes, local);
    struct operation operation;
    // NOLINTNEXTLINE(*NullDereference): a count implies items
    if (locations.count != 1 || locations.items->kind != LOCATION_EXPRESSION)
        return 0;
    struct cursor in = expression_of(&model->scopes, locations.items);
    return take_operation(&in, address_size(&model->layout), &operation) &&
                   operation.code == OP_ADDR && !in.size &&
                   section_at(&model->layout, operation.first - model->layout.base)
               ? (uint32_t)(operation.first - model->layout.base)
               : 0;
}

void put_local(struct procedure_writer *writer, const struct scope *scope,
               const struct local *local)
{
    const struct model *model = writer->pdb->model;
    struct buffer *out = &writer->stream->buffer;
    const struct type *type = type_numbered(&model->types, local->type);
    uint32_t index = type_of_local(writer->pdb, local),
             rva = local->is_parameter ? 0 : fixed_place(model, local);
    uint8_t *fields = put_record(out, rva ? S_LDATA32 : S_LOCAL, rva ? DATA_FIELDS : LOCAL_FIELDS,
                                 local->name.size ? local->name : text_of("unnamed"));
    if (!fields)
        return;
    fields = store(fields, index, 4);
    if (rva) {
        store_place(fields, &model->layout, rva);
        return;
    }
    size_t flags_at = (size_t)(fields - out->items), ranges_at = out->count;
    bool has_indirection = is_indirect(model, local);
    FOR_EACH (const struct location, given, locations_of(&model->scopes, local)) {
        struct location location = *given;
        if (has_indirection)
            take_indirection(model, &location);
        put_location(writer, scope, &location, type ? type->size : 0);
    }
    buffer_patch(out, flags_at,
                 (local->is_parameter ? IS_PARAMETER : 0) |
                     (out->count == ranges_at ? IS_OPTIMISED_OUT : 0U),
                 2);
}

/* Turns DWARF's expressions into the model's locations. The model has no frame bases and no tables
 * of addresses, so expressions are rewritten to do without them. */
#include "formats/dwarf_expression.h"
#include "read/dwarf/reader.h"

/* Sets the kind, register and value of the location, if the expression has one of the plain forms.
 * `frame_base` is NULL if it is not known. */
static bool recognise(struct cursor expression, size_t address_size,
                      const struct location *frame_base, struct location *location)
{
    struct operation steps[4];
    size_t count = 0;
    while (count < COUNT_OF(steps) && take_operation(&expression, address_size, &steps[count]))
        count++;
    if (!count || expression.is_short)
        return false;
    uint8_t code = steps[0].code;
    bool has_offset = count == 3 && steps[1].code == OP_CONSTS && steps[2].code == OP_PLUS;
    if (count == 1 && (code == OP_REGX || code == OP_BREGX) &&
        steps[0].first < REGISTER_BORLAND_FRAME)
        *location = (struct location){.kind = code == OP_REGX ? LOCATION_REGISTER : LOCATION_MEMORY,
                                      .register_number = (uint16_t)steps[0].first,
                                      .value = (int64_t)steps[0].second};
    else if (count == 1 && code == OP_FBREG && frame_base)
        *location =
            (struct location){.kind = LOCATION_MEMORY,
                              .register_number = frame_base->register_number,
                              .value = (int64_t)((uint64_t)frame_base->value + steps[0].first)};
    else if (code == OP_CALL_FRAME_CFA && (count == 1 || has_offset))
        *location = (struct location){.kind = LOCATION_MEMORY,
                                      .register_number = REGISTER_CFA,
                                      .value = has_offset ? (int64_t)steps[1].first : 0};
    else if (count == 2 && code == OP_CONSTS && steps[1].code == OP_STACK_VALUE)
        *location = (struct location){.kind = LOCATION_CONSTANT, .value = (int64_t)steps[0].first};
    else
        return false;
    return true;
}

/* Makes what the scratch buffer holds the location's expression. */
static void keep_expression(struct dwarf_reader *reader, struct location *location)
{
    struct scopes *scopes = &reader->model->scopes;
    location->kind = LOCATION_EXPRESSION;
    location->value = (int64_t)scopes->expressions.count;
    location->expression_size = (uint32_t)reader->scratch.count;
    decoder_note(&reader->decoder,
                 !reader->scratch.has_failed && ARRAY_APPEND(scopes->expressions, reader->scratch));
}

static void rewrite(struct dwarf_reader *reader, struct cursor in,
                    const struct location *frame_base, struct location *location)
{
    const struct dwarf_unit_header *unit = reader->unit;
    struct buffer *out = &reader->scratch;
    struct operation operation;
    out->count = 0;
    while (in.size) {
        struct cursor rest = in;
        if (!take_operation(&in, unit->address_size, &operation)) {
            put_text(out, cursor_text(rest));
        } else if (operation.code == OP_FBREG && frame_base) {
            put_offset_operations(out, frame_base->register_number == REGISTER_CFA,
                                  frame_base->register_number,
                                  (int64_t)((uint64_t)frame_base->value + operation.first));
        } else if (operation.code == OP_ADDRX || operation.code == OP_CONSTX) {
            put_number(out, OP_ADDR, 1);
            put_number(out,
                       read_table_row(&reader->decoder, DEBUG_ADDR, unit->addr_base,
                                      operation.first, unit->address_size),
                       unit->address_size);
        } else {
            put_bytes(out, rest.at, rest.size - in.size);
        }
    }
    keep_expression(reader, location);
}

static bool uses_frame_base(struct cursor expression, size_t address_size)
{
    for (struct operation operation; take_operation(&expression, address_size, &operation);)
        if (operation.code == OP_FBREG)
            return true;
    return false;
}

void dwarf_read_frame_base(struct dwarf_reader *reader, const struct dwarf_entry *routine)
{
    read_location_ranges(&reader->decoder, value_of(routine, SLOT_FRAME_BASE),
                         &reader->frame_bases);
}

/* NULL unless the frame base is a register, or an offset from one. */
static const struct location *plain_frame_base(const struct dwarf_reader *reader,
                                               const struct address_range *range,
                                               struct location *room)
{
    return recognise(range->expression, reader->unit->address_size, NULL, room) &&
                   room->kind != LOCATION_CONSTANT
               ? room
               : NULL;
}

static void add_location(struct dwarf_reader *reader, struct address_range range,
                         const struct location *frame_base)
{
    const struct layout *layout = &reader->model->layout;
    bool is_throughout = !range.start && range.end == UINT64_MAX;
    if (!decoder_spend(&reader->decoder, 8 + range.expression.size) || range.start >= range.end ||
        !range.expression.size || !(is_throughout || is_live_code(layout, range.start)))
        return;
    struct location location = {0};
    if (!recognise(range.expression, reader->unit->address_size, frame_base, &location))
        rewrite(reader, range.expression, frame_base, &location);
    struct span span = is_throughout ? (struct span){0, UINT32_MAX} : span_of_range(layout, &range);
    location.start = span.start;
    location.end = span.end;
    decoder_note(&reader->decoder, scopes_add_location(&reader->model->scopes, location));
}

static void add_constant(struct dwarf_reader *reader, const struct attribute_value *value)
{
    struct location location = {
        .end = UINT32_MAX, .kind = LOCATION_CONSTANT, .value = (int64_t)value->number};
    if (!value_is_constant(value)) {
        struct text bytes = value_is_block(value) ? cursor_text(value_block(value))
                                                  : value_string(&reader->decoder, value);
        reader->scratch.count = 0;
        put_number(&reader->scratch, OP_IMPLICIT_VALUE, 1);
        put_uleb(&reader->scratch, bytes.size);
        put_text(&reader->scratch, bytes);
        keep_expression(reader, &location);
    }
    decoder_note(&reader->decoder, decoder_spend(&reader->decoder, location.expression_size) &&
                                       scopes_add_location(&reader->model->scopes, location));
}

void dwarf_add_locations(struct dwarf_reader *reader, const struct dwarf_entry *variable)
{
    if (entry_has(variable, SLOT_CONST_VALUE) && !entry_has(variable, SLOT_LOCATION)) {
        add_constant(reader, value_of(variable, SLOT_CONST_VALUE));
        return;
    }
    read_location_ranges(&reader->decoder, value_of(variable, SLOT_LOCATION), &reader->ranges);
    FOR_EACH (const struct address_range, range, reader->ranges) {
        if (!decoder_spend(&reader->decoder, range->expression.size))
            return;
        if (!reader->frame_bases.count ||
            !uses_frame_base(range->expression, reader->unit->address_size)) {
            add_location(reader, *range, NULL);
            continue;
        }
        /* The frame base may itself move within the routine. */
        FOR_EACH (const struct address_range, base, reader->frame_bases) {
            struct location room;
            add_location(reader,
                         (struct address_range){MAX(range->start, base->start),
                                                MIN(range->end, base->end), range->expression},
                         plain_frame_base(reader, base, &room));
        }
    }
}

bool dwarf_add_argument(struct dwarf_reader *reader, const struct dwarf_entry *parameter,
                        uint32_t return_rva)
{
    struct location location, room;
    struct cursor value = value_block(value_of(parameter, SLOT_CALL_VALUE));
    if (!value.size ||
        !recognise(value_block(value_of(parameter, SLOT_LOCATION)), reader->unit->address_size,
                   NULL, &location) ||
        location.kind != LOCATION_REGISTER)
        return false;
    rewrite(reader, value,
            reader->frame_bases.count == 1
                ? plain_frame_base(reader, reader->frame_bases.items, &room)
                : NULL,
            &location);
    location.start = return_rva - 1;
    location.end = return_rva;
    return decoder_note(&reader->decoder, ARRAY_PUSH(reader->model->scopes.locations, location));
}

uint64_t dwarf_fixed_address(struct dwarf_reader *reader, const struct dwarf_entry *variable)
{
    const struct dwarf_unit_header *unit = variable->unit;
    struct cursor expression = value_block(value_of(variable, SLOT_LOCATION));
    struct operation operation;
    if (!take_operation(&expression, unit->address_size, &operation) || expression.size)
        return 0;
    if (operation.code == OP_ADDRX)
        return read_table_row(&reader->decoder, DEBUG_ADDR, unit->addr_base, operation.first,
                              unit->address_size);
    return operation.code == OP_ADDR ? operation.first : 0;
}

/* The code and the lines of an inlined call, as the steps of its record. */
#include "write/pdb/procedures.h"

static void put_compressed(struct buffer *out, uint32_t value)
{
    size_t size = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
    value |= size == 2 ? 0x8000 : size == 4 ? 0xC0000000 : 0;
    put_number(out, __builtin_bswap32(value) >> (32 - 8 * size), size);
}

static void put_step(struct buffer *out, uint8_t step, uint32_t operand)
{
    enum { LARGEST = (1 << 29) - 1 };
    put_number(out, step, 1);
    put_compressed(out, MIN(operand, (uint32_t)LARGEST));
}

static struct inlinee inlinee_of(struct procedure_writer *writer, struct text name,
                                 uint32_t signature)
{
    struct type_stream *ids = &writer->pdb->ids;
    struct buffer *out = type_begin(ids, LF_FUNC_ID);
    put_number(out, 0, 4); /* its name is whole, so it has no scope */
    put_number(out, signature, 4);
    put_string(out, name.size > LONGEST_TYPE_NAME ? utf8_cut(name, LONGEST_TYPE_NAME) : name);
    struct inlinee inlinee = {.id = type_end(ids, text_of("")), .line = 1};
    for (size_t i = writer->lines.count; i--;)
        if (writer->lines.items[i].number)
            inlinee =
                (struct inlinee){inlinee.id, writer->file_entries[writer->lines.items[i].file],
                                 writer->lines.items[i].number & LINE_NUMBER_MASK};
    uint32_t *index = number_map_at(&writer->inlinee_indices, inlinee.id);
    if (index && *index == NONE && ARRAY_PUSH(writer->inlinees, inlinee))
        *index = (uint32_t)writer->inlinees.count - 1;
    out->has_failed |= !index || *index == NONE;
    return index && *index != NONE ? writer->inlinees.items[*index] : inlinee;
}

void put_inlined_call(struct procedure_writer *writer, struct text name, uint32_t signature,
                      struct buffer *out)
{
    enum { MOST_BYTES = 0xFE00 };
    struct inlinee reached = inlinee_of(writer, name, signature);
    uint32_t at = writer->routine->start, end = 0;
    size_t limit = out->count + MOST_BYTES;
    put_number(out, reached.id, 4);
    FOR_EACH (const struct line_span, line, writer->lines) {
        if (out->count > limit)
            break;
        if (line->start < end)
            continue;
        if (end && line->start > end) {
            put_step(out, SITE_END_ROW, end - at);
            at = end;
        }
        /* There is no way to say "no line", so such code keeps the one before it. */
        uint32_t number = line->number ? line->number & LINE_NUMBER_MASK : reached.line;
        if (line->number && writer->file_entries[line->file] != reached.file_entry)
            put_step(out, SITE_SET_FILE, reached.file_entry = writer->file_entries[line->file]);
        /* LLVM needs a change before the first row, even of 0. The sign is the lowest bit. */
        if (number != reached.line || !end)
            put_step(out, SITE_ADD_TO_LINE,
                     number >= reached.line ? 2 * (number - reached.line)
                                            : 2 * (reached.line - number) + 1);
        put_step(out, SITE_ADVANCE, line->start - at);
        reached.line = number;
        at = line->start;
        end = line->end;
    }
    put_step(out, SITE_END_ROW, end - at);
}

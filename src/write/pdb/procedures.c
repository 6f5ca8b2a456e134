#include "write/pdb/procedures.h"

/* Each record that opens a scope starts with the offsets of its parent and of its end. */
enum { END_AT = 8, END_SIZE = 4 };

static void put_contents(struct procedure_writer *writer, const struct scope *scope,
                         uint32_t offset);

/* `opened_at` is the opening record's place in the buffer, which has not been drained since. */
static void put_end(struct procedure_writer *writer, size_t opened_at, uint16_t kind)
{
    struct buffer *out = &writer->stream->buffer;
    buffer_patch(out, opened_at + END_AT, msf_stream_offset(writer->stream), 4);
    put_number(out, (uint32_t)kind << 16 | (END_SIZE - 2), END_SIZE);
}

static uint32_t signature_of(struct procedure_writer *writer, const struct scope *scope)
{
    writer->scratch.count = 0;
    FOR_EACH (const struct local, local, locals_of(&writer->pdb->model->scopes, scope))
        if (local->is_parameter)
            put_number(&writer->scratch, type_of_local(writer->pdb, local), 4);
    return pdb_signature(&writer->pdb->types, scope->result_type, &writer->scratch);
}

/* A block has one stretch of code, so it reaches over any gaps. Its variables' ranges do not. */
static void put_block(struct procedure_writer *writer, const struct scope *scope, uint32_t parent)
{
    enum { BLOCK_FIELDS = 18 };
    const struct model *model = writer->pdb->model;
    struct buffer *out = &writer->stream->buffer;
    struct span hull = {UINT32_MAX, 0};
    FOR_EACH (const struct span, span, spans_of(&model->scopes, scope)) {
        struct span part = span_overlap(*span, span_of(writer->routine));
        if (part.start < part.end)
            hull = (struct span){MIN(hull.start, part.start), MAX(hull.end, part.end)};
    }
    if (!hull.end)
        return;
    /* Debuggers look for inlined calls only outside blocks. */
    if (!scope->local_count || has_inlined_calls(scope)) {
        put_contents(writer, scope, parent);
        return;
    }
    size_t at = out->count;
    uint32_t offset = msf_stream_offset(writer->stream);
    uint8_t *fields = put_record(out, S_BLOCK32, BLOCK_FIELDS, text_of(""));
    if (!fields)
        return;
    store_place(store(store(store(fields, parent, 4), 0, 4), hull.end - hull.start, 4),
                &model->layout, hull.start);
    put_contents(writer, scope, offset);
    put_end(writer, at, S_END);
}

static void put_inline_site(struct procedure_writer *writer, const struct scope *scope,
                            uint32_t parent)
{
    struct buffer *out = &writer->stream->buffer;
    out->has_failed |=
        !list_frame_lines(writer->pdb->model, writer->routine, scope, &writer->lines);
    if (out->has_failed || !writer->lines.count)
        return;
    uint32_t offset = msf_stream_offset(writer->stream), signature = signature_of(writer, scope);
    size_t at = begin_length(out, 2);
    put_number(out, S_INLINESITE, 2);
    put_number(out, parent, 4);
    put_number(out, 0, 4); /* its end */
    put_inlined_call(writer, scope->name, signature, out);
    put_padding(out, 4);
    end_length(out, at, 2);
    put_contents(writer, scope, offset);
    put_end(writer, at, S_INLINESITE_END);
}

/* `offset` is that of the record which holds them. */
static void put_contents(struct procedure_writer *writer, const struct scope *scope,
                         uint32_t offset)
{
    FOR_EACH (const struct local, local, locals_of(&writer->pdb->model->scopes, scope))
        put_local(writer, scope, local);
    FOR_EACH_CHILD (child, scope) {
        if (child->kind == SCOPE_INLINED)
            put_inline_site(writer, child, offset);
        else
            put_block(writer, child, offset);
    }
}

void put_procedure(struct procedure_writer *writer, const struct routine *routine)
{
    enum { FIELDS = 35, SIZE_AT = 12, EPILOGUE_AT = 20, TYPE_AT = 24, PLACE_AT = 28 };
    const struct model *model = writer->pdb->model;
    const struct scope *root = scope_of(model, routine);
    struct buffer *out = &writer->stream->buffer;
    uint32_t offset = msf_stream_offset(writer->stream),
             signature = root ? signature_of(writer, root) : 0;
    size_t at = out->count;
    uint8_t *fields = put_record(out, S_GPROC32, FIELDS, routine->name);
    if (!fields)
        return;
    memset(fields, 0, FIELDS); /* it has no parent, no next procedure and no prologue */
    store(fields + SIZE_AT, routine->size, 4);
    store(fields + EPILOGUE_AT, routine->size - 1, 4);
    store(fields + TYPE_AT, signature, 4);
    store_place(fields + PLACE_AT, &model->layout, routine->start);
    writer->routine = routine;
    if (root)
        put_contents(writer, root, offset);
    put_end(writer, at, S_END);
    buffer_drain(out);
}

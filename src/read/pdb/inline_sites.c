/* Inlined calls. A PDB has lines for each frame, where the model has the innermost and the line of
 * each call. So each frame's lines are painted over those of its caller, byte by byte. */
#include "read/pdb/reader.h"

/* The depth is that which m2d_lookup_frames can give. */
enum { MAX_SITE_DEPTH = 256, PAINT_FOR_A_BYTE = 64 };

struct position {
    uint32_t number, file;
};

struct inlinee_start {
    uint32_t id, file_entry, line;
};

struct site_reader {
    struct pdb_reader *pdb;
    struct model *model;
    struct cursor checksums;
    ARRAY(struct inlinee_start) starts; /* sorted */
    ARRAY(struct line) outer_lines;     /* the module's, sorted. Those painted over have no file */
    uint64_t budget;                    /* of bytes to paint */

    struct routine *routine;      /* in hand, or NULL */
    ARRAY(struct position) paint; /* for each of its bytes, once it has an inlined call */
    uint32_t scope;               /* the innermost that is open */
    size_t depth;
};

static bool read_starts(struct site_reader *reader, struct cursor in)
{
    bool has_further_files = take32(&in);
    while (in.size) {
        struct inlinee_start start = {.id = take32(&in)};
        start.file_entry = take32(&in);
        start.line = take32(&in);
        skip(&in, has_further_files ? 4 * (uint64_t)take32(&in) : 0);
        if (!ARRAY_PUSH(reader->starts, start))
            return false;
    }
    return ARRAY_SORT(reader->starts);
}

static bool load_ids(struct pdb_reader *pdb)
{
    if (pdb->ids.count)
        return true;
    if (!msf_load(&pdb->msf, STREAM_IDS, &pdb->ids))
        return false;
    uint16_t kind;
    for (struct cursor in = cursor_at(cursor_of(&pdb->ids), TYPES_HEADER_SIZE); in.size;
         take_record(&in, &kind))
        if (!ARRAY_PUSH(pdb->id_offsets, (uint32_t)(pdb->ids.count - in.size)))
            return false;
    return true;
}

static bool name_of_id(struct site_reader *reader, uint32_t id, struct text *name)
{
    struct pdb_reader *pdb = reader->pdb;
    uint16_t kind = 0;
    struct cursor in =
        cursor_at(cursor_of(&pdb->ids), id - FIRST_TYPE_RECORD < pdb->id_offsets.count
                                            ? pdb->id_offsets.items[id - FIRST_TYPE_RECORD]
                                            : UINT32_MAX);
    struct cursor fields = take_record(&in, &kind);
    skip(&fields, 8); /* its scope or class, and its type */
    *name = kind == LF_FUNC_ID || kind == LF_MFUNC_ID ? take_string(&fields) : text_of("");
    return decode_pdb_name(pdb, name) && pool_keep(&reader->model->pool, name);
}

static uint32_t take_compressed(struct cursor *in)
{
    uint32_t first = take8(in), value = first & (first < 0x80 ? 0x7F : first < 0xC0 ? 0x3F : 0x1F);
    for (int more = first < 0x80 ? 0 : first < 0xC0 ? 1 : 3; more--;)
        value = value << 8 | take8(in);
    return value;
}

/* The sign is the lowest bit. */
static uint32_t signed_step(uint32_t value)
{
    return value & 1 ? 0 - (value >> 1) : value >> 1;
}

/* Offsets count from the routine's start. The call's line is what its first byte had so far. */
static bool paint_row(struct site_reader *reader, uint32_t start, uint32_t end,
                      struct position position)
{
    struct scopes *scopes = &reader->model->scopes;
    struct scope *scope = &scopes->items[reader->scope - 1];
    end = MIN(end, reader->routine->size);
    if (start >= end || end - start > reader->budget)
        return true;
    reader->budget -= end - start;
    if (!scope->span_count) {
        scope->call_line = reader->paint.items[start].number;
        scope->call_file = reader->paint.items[start].file;
    }
    for (uint32_t i = start; i < end; i++)
        reader->paint.items[i] = position;
    struct span span = {reader->routine->start + start, reader->routine->start + end};
    struct span *last = scope->span_count ? &scopes->spans.items[scopes->spans.count - 1] : NULL;
    if (!last || last->end != span.start)
        return scopes_add_span(scopes, span);
    last->end = span.end;
    return true;
}

static bool follow_steps(struct site_reader *reader, struct cursor in, struct inlinee_start start)
{
    struct position next = {start.line,
                            pdb_file_of(reader->pdb, reader->checksums, start.file_entry)},
                    row = next;
    uint32_t at = 0;
    bool is_in_row = false;
    for (uint32_t step; next.file != NONE && (step = take_compressed(&in)) != SITE_END;) {
        uint32_t value = take_compressed(&in), advance = value, length = value;
        if (step == SITE_SET_FILE)
            next.file = pdb_file_of(reader->pdb, reader->checksums, value);
        if (step == SITE_ADD_TO_LINE || step == SITE_ADVANCE_AND_ADD_TO_LINE)
            next.number += signed_step(step == SITE_ADD_TO_LINE ? value : value >> 4);
        if (step == SITE_ADVANCE_AND_ADD_TO_LINE || step == SITE_ADVANCE_WITH_LENGTH)
            advance = step == SITE_ADVANCE_WITH_LENGTH ? take_compressed(&in) : value & 0xF;
        if (step == SITE_ADVANCE || step == SITE_ADVANCE_AND_ADD_TO_LINE ||
            step == SITE_ADVANCE_WITH_LENGTH) {
            if (is_in_row && !paint_row(reader, at, at + advance, row))
                return false;
            at += advance;
            row = next;
            is_in_row = true;
        }
        if (step == SITE_END_ROW || step == SITE_ADVANCE_WITH_LENGTH) {
            if (!paint_row(reader, at, at + length, row))
                return false;
            at += step == SITE_END_ROW ? length : 0;
            is_in_row = false;
        }
    }
    return next.file != NONE;
}

/* Paints the routine's own lines. */
static bool begin_painting(struct site_reader *reader)
{
    const struct routine *routine = reader->routine;
    struct position position = {0};
    reader->paint.count = 0;
    if (!ARRAY_RESERVE(reader->paint, routine->size))
        return false;
    uint32_t next =
        reader->outer_lines.count ? ARRAY_FIND(reader->outer_lines, routine->start - 1) + 1 : 0;
    for (uint32_t i = 0; i < routine->size; i++) {
        for (struct line *line;
             next < reader->outer_lines.count &&
             (line = &reader->outer_lines.items[next])->rva == routine->start + i;
             next++) {
            /* Where the end of one routine meets the start of the next, the start counts. */
            if (line->file != NONE && (line->number || i))
                position = (struct position){line->number, line->file};
            line->file = NONE;
        }
        reader->paint.items[reader->paint.count++] = position;
    }
    reader->budget -= MIN(reader->budget, routine->size);
    reader->scope = reader->routine->scope =
        scopes_add(&reader->model->scopes, (struct scope){.kind = SCOPE_ROUTINE});
    return reader->scope;
}

static bool end_painting(struct site_reader *reader)
{
    const struct position *paint = reader->paint.items;
    for (uint32_t i = 0; i < reader->paint.count; i++)
        if ((i ? paint[i].number != paint[i - 1].number || paint[i].file != paint[i - 1].file
               : paint[i].number) &&
            !line_table_add(&reader->model->lines, (struct line){reader->routine->start + i,
                                                                 paint[i].number, paint[i].file}))
            return false;
    reader->paint.count = reader->depth = 0;
    return true;
}

static bool open_site(struct site_reader *reader, struct cursor in)
{
    if (!reader->routine || !reader->routine->size ||
        (!reader->paint.count &&
         (reader->routine->scope || reader->routine->size > reader->budget)) ||
        ++reader->depth > MAX_SITE_DEPTH)
        return true;
    skip(&in, 8); /* the offsets of its parent and its end */
    uint32_t id = take32(&in), index = reader->starts.count ? ARRAY_FIND(reader->starts, id) : NONE;
    if (!reader->paint.count && !begin_painting(reader))
        return false;
    struct scope scope = {.kind = SCOPE_INLINED, .parent = reader->scope};
    return name_of_id(reader, id, &scope.name) &&
           (reader->scope = scopes_add(&reader->model->scopes, scope)) &&
           (index == NONE || reader->starts.items[index].id != id ||
            follow_steps(reader, in, reader->starts.items[index]));
}

static bool read_sites(struct site_reader *reader, struct cursor in, size_t next_routine)
{
    enum { PLACE_AT = 28 };
    struct model *model = reader->model;
    skip(&in, 4); /* the signature */
    for (uint16_t kind; in.size;) {
        struct cursor fields = take_record(&in, &kind);
        if (is_procedure(kind) || kind == S_THUNK32) {
            if (!end_painting(reader))
                return false;
            skip(&fields, kind == S_THUNK32 ? 12 : PLACE_AT); /* up to its address */
            bool was_added = next_routine < model->routines.count &&
                             model->routines.items[next_routine].start == take_rva(model, &fields);
            reader->routine = was_added ? &model->routines.items[next_routine++] : NULL;
        } else if (kind == S_INLINESITE && !open_site(reader, fields)) {
            return false;
        } else if (kind == S_INLINESITE_END && reader->depth && reader->depth-- <= MAX_SITE_DEPTH) {
            reader->scope = model->scopes.items[reader->scope - 1].parent;
        }
    }
    return end_painting(reader);
}

bool pdb_read_inline_sites(struct pdb_reader *pdb, struct cursor symbols, struct cursor subsections,
                           size_t first_routine, size_t first_line)
{
    struct model *model = pdb->model;
    struct site_reader reader = {.pdb = pdb,
                                 .model = model,
                                 .checksums = pdb_subsection(subsections, SUBSECTION_CHECKSUMS),
                                 .budget = PAINT_FOR_A_BYTE *
                                           ((uint64_t)symbols.size + subsections.size)};
    struct lines own = lines_between(&model->lines, first_line, model->lines.count);
    bool succeeded = true;
    for (size_t i = 0; i < own.count; i++)
        succeeded = succeeded && ARRAY_PUSH(reader.outer_lines, line_in(own, i));
    succeeded = succeeded && ARRAY_SORT(reader.outer_lines);
    model->lines.count = first_line;
    succeeded = succeeded && load_ids(pdb) &&
                read_starts(&reader, pdb_subsection(subsections, SUBSECTION_INLINEES)) &&
                read_sites(&reader, symbols, first_routine);
    FOR_EACH (const struct line, line, reader.outer_lines)
        succeeded = succeeded && (line->file == NONE || line_table_add(&model->lines, *line));
    free(reader.starts.items);
    free(reader.outer_lines.items);
    free(reader.paint.items);
    return succeeded;
}

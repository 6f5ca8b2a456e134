/* A unit's line program: its table of files, and its rows. */
#include "base/path.h"
#include "read/dwarf/reader.h"

struct line_header {
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct cursor operand_counts; /* of the standard opcodes */
};

static void append_path(struct buffer *path, struct text part)
{
    if (text_starts(part, "/") || text_starts(part, "\\") || (part.size > 1 && part.at[1] == ':'))
        path->count = 0;
    if (part.size && source_path_name(buffer_text(path)).size)
        put_number(path, text_find(buffer_text(path), "\\") ? '\\' : '/', 1);
    put_text(path, part);
}

uint32_t dwarf_file_number(struct dwarf_reader *reader, uint64_t index)
{
    struct unit_file *file = index < reader->files.count ? &reader->files.items[index] : NULL;
    if (!file || !file->name.size)
        return NONE;
    if (file->number != NONE)
        return file->number;
    reader->scratch.count = 0;
    append_path(&reader->scratch, reader->compilation_folder);
    if (file->folder && file->folder < reader->folders.count)
        append_path(&reader->scratch, reader->folders.items[file->folder]);
    append_path(&reader->scratch, file->name);
    struct text path = buffer_text(&reader->scratch);
    if (decoder_spend(&reader->decoder, path.size) && dwarf_decode(reader, &path))
        file->number = names_add(&reader->model->files, path);
    decoder_note(&reader->decoder, file->number != NONE);
    return file->number;
}

/* Up to DWARF 4. Both lists count from 1. */
static bool read_plain_tables(struct dwarf_reader *reader, struct cursor *in)
{
    struct unit_file file = {.name = text_of(""), .number = NONE};
    struct text folder = text_of("");
    bool succeeded = true;
    do
        succeeded = succeeded && ARRAY_PUSH(reader->folders, folder);
    while ((folder = take_string(in)).size);
    succeeded = succeeded && ARRAY_PUSH(reader->files, file);
    while (succeeded && (file.name = take_string(in)).size) {
        file.folder = take_uleb(in);
        take_uleb(in); /* the time */
        take_uleb(in); /* the size */
        succeeded = ARRAY_PUSH(reader->files, file);
    }
    return succeeded;
}

/* DWARF 5: a list of columns, each with its form, and then the rows. */
static bool read_described_table(struct dwarf_reader *reader, const struct dwarf_unit_header *unit,
                                 bool is_folders, struct cursor *in)
{
    uint8_t column_count = take8(in);
    struct cursor first_column = *in;
    for (unsigned i = 0; i < 2U * column_count; i++)
        take_uleb(in);
    bool succeeded = true;
    for (uint64_t count = take_uleb(in); count && succeeded && !in->is_short; count--) {
        struct unit_file file = {.name = text_of(""), .number = NONE};
        struct cursor columns = first_column;
        size_t size_before = in->size;
        for (unsigned i = 0; i < column_count; i++) {
            struct attribute_value value;
            uint64_t content = take_uleb(&columns);
            if (!take_value(unit, in, (uint32_t)take_uleb(&columns), &value))
                skip(in, UINT64_MAX);
            else if (content == LNCT_PATH)
                file.name = value_string(&reader->decoder, &value);
            else if (content == LNCT_DIRECTORY_INDEX)
                file.folder = value_number(&value);
        }
        if (in->size == size_before)
            skip(in, UINT64_MAX); /* rows of no size would never end */
        succeeded =
            decoder_spend(&reader->decoder, column_count) &&
            (is_folders ? ARRAY_PUSH(reader->folders, file.name) : ARRAY_PUSH(reader->files, file));
    }
    return succeeded;
}

/* Leaves `in` at the first opcode. */
static bool read_header(struct dwarf_reader *reader, uint8_t offset_size, struct cursor *in,
                        struct line_header *header)
{
    struct dwarf_unit_header unit = *reader->unit;
    unit.offset_size = offset_size;
    uint16_t version = take16(in);
    if (version >= 5)
        skip(in, 2); /* the sizes of an address and of a segment */
    struct cursor fields = take_bytes(in, take(in, offset_size));
    header->instruction_size = take8(&fields);
    if (version >= 4)
        skip(&fields, 1); /* the most operations in an instruction */
    skip(&fields, 1);     /* whether rows are statements */
    header->line_base = (int8_t)take8(&fields);
    header->line_range = take8(&fields);
    header->opcode_base = take8(&fields);
    header->operand_counts = take_bytes(&fields, header->opcode_base - UINT64_C(1));
    if (version < 2 || version > 5 || !header->line_range)
        return false;
    decoder_note(&reader->decoder, version < 5
                                       ? read_plain_tables(reader, &fields)
                                       : read_described_table(reader, &unit, true, &fields) &&
                                             read_described_table(reader, &unit, false, &fields));
    return !fields.is_short;
}

/* The registers of the standard's state machine, and what we need beside them. */
struct line_state {
    uint64_t address, line, file_index;
    uint32_t file;          /* in the model, for file_index; NONE until it has been looked up */
    bool has_rows, is_live; /* the sequence in hand */
    uint64_t start;
};

static const struct line_state NEW_SEQUENCE = {.line = 1, .file_index = 1, .file = NONE};

/* Line 0 ends the lines. */
static inline void add_row(struct dwarf_reader *reader, struct line_state *state, uint64_t line)
{
    struct model *model = reader->model;
    uint64_t rva = state->address - model->layout.base;
    if (!state->has_rows) {
        state->has_rows = true;
        state->is_live = is_live_code(&model->layout, state->start = state->address);
    }
    if (state->is_live && state->file == NONE)
        state->file = dwarf_file_number(reader, state->file_index);
    if (state->file == NONE || rva >= UINT32_MAX)
        reader->dropped.lines += line != 0;
    else
        decoder_note(&reader->decoder,
                     line_table_add(&model->lines,
                                    (struct line){(uint32_t)rva, (uint32_t)line, state->file}));
}

static void run_extended(struct dwarf_reader *reader, struct line_state *state,
                         struct cursor operands)
{
    struct model *model = reader->model;
    uint8_t opcode = take8(&operands);
    if (opcode == LNE_SET_ADDRESS)
        state->address = take(&operands, MIN(operands.size, 8));
    if (opcode != LNE_END_SEQUENCE)
        return;
    add_row(reader, state, 0);
    /* Assembler code, and Free Pascal's nested classes, have lines but no entries. */
    if (state->is_live && state->address > state->start)
        decoder_note(&reader->decoder,
                     model_add_range(model, reader->unit_number, state->start - model->layout.base,
                                     state->address - state->start));
    *state = NEW_SEQUENCE;
}

static void run_standard(struct dwarf_reader *reader, const struct line_header *header,
                         uint8_t opcode, struct line_state *state, struct cursor *in)
{
    switch (opcode) {
    case LNS_EXTENDED:
        run_extended(reader, state, take_bytes(in, take_uleb(in)));
        break;
    case LNS_COPY:
        add_row(reader, state, state->line);
        break;
    case LNS_ADVANCE_PC:
        state->address += take_uleb(in) * header->instruction_size;
        break;
    case LNS_ADVANCE_LINE:
        state->line += (uint64_t)take_sleb(in);
        break;
    case LNS_SET_FILE:
        state->file_index = take_uleb(in);
        state->file = NONE;
        break;
    case LNS_CONST_ADD_PC:
        state->address +=
            (255U - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case LNS_FIXED_ADVANCE_PC:
        state->address += take16(in);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts.at[opcode - 1]; i++)
            take_uleb(in);
    }
}

static void run_program(struct dwarf_reader *reader, const struct line_header *header,
                        struct cursor *in)
{
    struct line_state state = NEW_SEQUENCE;
    while (in->size && !reader->decoder.has_failed) {
        uint8_t opcode = take8(in);
        if (opcode < header->opcode_base) {
            run_standard(reader, header, opcode, &state, in);
            continue;
        }
        uint8_t special = (uint8_t)(opcode - header->opcode_base);
        state.address += (unsigned)(special / header->line_range * header->instruction_size);
        state.line += (uint64_t)(header->line_base + special % header->line_range);
        add_row(reader, &state, state.line);
    }
}

void dwarf_read_lines(struct dwarf_reader *reader, const struct dwarf_entry *root)
{
    enum { LONGEST_LENGTH = 12, COST_OF_A_BYTE = 16 };
    struct dwarf_decoder *decoder = &reader->decoder;
    reader->folders.count = reader->files.count = 0;
    reader->compilation_folder = value_string(decoder, value_of(root, SLOT_COMP_DIR));
    if (!entry_has(root, SLOT_STMT_LIST) || !decoder->file->sections[DEBUG_LINE].content.size)
        return;
    uint8_t offset_size;
    uint64_t offset = value_number(value_of(root, SLOT_STMT_LIST));
    struct cursor in = decoder_bytes(decoder, DEBUG_LINE, offset, LONGEST_LENGTH);
    uint64_t length = take_initial_length(&in, &offset_size);
    in = decoder_bytes(decoder, DEBUG_LINE, offset + (offset_size == 8 ? LONGEST_LENGTH : 4),
                       length);
    struct line_header header;
    bool is_sound = in.size == length && decoder_spend(decoder, COST_OF_A_BYTE * length) &&
                    read_header(reader, offset_size, &in, &header);
    if (is_sound)
        run_program(reader, &header, &in);
    if (!is_sound || in.is_short)
        decoder_damaged(decoder, DEBUG_LINE, offset,
                        "a line program is cut short, or has an unknown form");
}

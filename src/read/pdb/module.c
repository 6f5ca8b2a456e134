/* One module: its procedures and their lines. */
#include "base/path.h"
#include "read/pdb/reader.h"

/* Adds the module as a unit, with its ranges. */
static bool add_unit(struct pdb_reader *reader, uint32_t index)
{
    struct text name = reader->modules.items[index].name;
    if (!reader->source->is_own)
        name = unit_name_of_file(name);
    uint32_t unit =
        decode_pdb_name(reader, &name)
            ? model_add_unit(reader->model, name.size ? name : text_of("unnamed"), LANGUAGE_PASCAL)
            : NONE;
    for (uint32_t i = ARRAY_FIND(reader->contributions, index);
         i != NONE && reader->contributions.items[i].module == index; i--)
        if (unit == NONE ||
            !model_add_range(reader->model, unit, reader->contributions.items[i].rva,
                             reader->contributions.items[i].size))
            return false;
    return unit != NONE;
}

static bool add_procedure(struct pdb_reader *reader, uint16_t kind, struct cursor in)
{
    uint32_t size, rva;
    skip(&in, 12); /* the offsets of its parent, its end and the next procedure */
    if (kind == S_THUNK32) {
        rva = take_rva(reader->model, &in);
        size = take16(&in);
    } else {
        size = take32(&in);
        skip(&in, 12); /* where its prologue ends and its epilogue starts, and its type */
        rva = take_rva(reader->model, &in);
    }
    skip(&in, 1); /* flags */
    struct text name = take_string(&in);
    return !rva || !name.size ||
           (decode_pdb_name(reader, &name) && model_add_routine(reader->model, rva, size, name));
}

static bool read_procedures(struct pdb_reader *reader, struct cursor in)
{
    uint16_t kind;
    skip(&in, MIN(in.size, 4)); /* the signature */
    while (in.size && !in.is_short) {
        struct cursor fields = take_record(&in, &kind);
        reader->has_inlined_calls |= kind == S_INLINESITE;
        if ((is_procedure(kind) || kind == S_THUNK32) && !add_procedure(reader, kind, fields))
            return false;
    }
    return !in.is_short || msf_damaged(&reader->msf, "symbols of a module");
}

/* A block names its file by an offset among the checksums, which holds an offset among the
 * names. */
uint32_t pdb_file_of(struct pdb_reader *reader, struct cursor checksums, uint32_t entry)
{
    enum { STRINGS_AT = 12, LONGEST_PATH = 32 << 10 };
    skip(&checksums, entry);
    struct cursor in =
        cursor_at(cursor_of(&reader->names), STRINGS_AT + (uint64_t)take32(&checksums));
    in.size = MIN(in.size, (size_t)LONGEST_PATH);
    struct text path = take_string(&in);
    if (checksums.is_short || in.is_short) {
        msf_damaged(&reader->msf, "source file names");
        return NONE;
    }
    return decode_pdb_name(reader, &path) ? names_add(&reader->model->files, path) : NONE;
}

static bool read_line_blocks(struct pdb_reader *reader, struct cursor in, struct cursor checksums,
                             uint32_t *last_entry, uint32_t *file)
{
    struct model *model = reader->model;
    uint32_t start = take_rva(model, &in);
    skip(&in, 2); /* flags */
    uint32_t size = take32(&in);
    while (in.size && start) {
        uint32_t entry = take32(&in), count = take32(&in);
        struct cursor block = take_bytes(&in, take32(&in) - UINT64_C(12)),
                      rows = take_bytes(&block, 8 * (uint64_t)count);
        if (rows.is_short)
            return msf_damaged(&reader->msf, "line numbers");
        if (entry != *last_entry || *file == NONE)
            *file = pdb_file_of(reader, checksums, *last_entry = entry);
        if (*file == NONE || !ARRAY_RESERVE(model->lines, count + 1))
            return false;
        while (rows.size) {
            uint32_t offset = take32(&rows), number = take32(&rows) & LINE_NUMBER_MASK;
            number = number == LINE_HIDDEN || number == LINE_ALWAYS_STEP ? 0 : number;
            if (offset < size &&
                !line_table_add(&model->lines, (struct line){start + offset, number, *file}))
                return false;
        }
        if (!in.size && !line_table_add(&model->lines, (struct line){start + size, 0, *file}))
            return false;
    }
    return true;
}

struct cursor pdb_subsection(struct cursor all, uint32_t wanted)
{
    for (uint32_t kind; all.size;) {
        struct cursor content = take_subsection(&all, &kind);
        if (kind == wanted)
            return content;
    }
    return cursor_over(NULL, 0);
}

static bool read_lines(struct pdb_reader *reader, struct cursor all)
{
    struct cursor checksums = pdb_subsection(all, SUBSECTION_CHECKSUMS);
    uint32_t kind, last_entry = 0, file = NONE;
    while (all.size) {
        struct cursor content = take_subsection(&all, &kind);
        if (kind == SUBSECTION_LINES &&
            !read_line_blocks(reader, content, checksums, &last_entry, &file))
            return false;
    }
    return !all.is_short || msf_damaged(&reader->msf, "line numbers");
}

bool pdb_read_module(struct pdb_reader *reader, uint32_t index)
{
    const struct module *module = &reader->modules.items[index];
    if (!add_unit(reader, index) || !msf_load(&reader->msf, module->stream, &reader->stream))
        return false;
    struct cursor in = cursor_of(&reader->stream), symbols = take_bytes(&in, module->symbols_size);
    skip(&in, module->old_lines_size);
    struct cursor subsections = take_bytes(&in, module->lines_size);
    size_t first_routine = reader->model->routines.count, first_line = reader->model->lines.count;
    reader->has_inlined_calls = false;
    return read_procedures(reader, symbols) && read_lines(reader, subsections) &&
           (!reader->has_inlined_calls ||
            pdb_read_inline_sites(reader, symbols, subsections, first_routine, first_line));
}

/* A unit's line program. */
#include "base/path.h"
#include "read/dwarf/reader.h"

struct unit_files {
    Dwarf_Line_Context table;
    struct text folder; /* where the unit was compiled */
    Dwarf_Signed first, count;
    uint32_t *numbers; /* in the model; NONE until a row needs it */
    struct buffer path;
};

static void append_path(struct buffer *path, struct text part)
{
    if (text_starts(part, "/") || text_starts(part, "\\") || (part.size > 1 && part.at[1] == ':'))
        path->count = 0;
    if (part.size && source_path_name(buffer_text(path)).size)
        put(path, text_find(buffer_text(path), "\\") ? '\\' : '/', 1);
    put_text(path, part);
}

/* dwarf_srcfiles would do this, but the dated libdwarf does it in static buffers. */
static bool join_path(struct session *session, struct unit_files *files, Dwarf_Signed number)
{
    const char *name, *folder;
    Dwarf_Unsigned folder_number, time, size;
    Dwarf_Form_Data16 *md5;
    if (!found(session, dwarf_srclines_files_data_b(files->table, number, &name, &folder_number,
                                                    &time, &size, &md5, &session->error)))
        return false;
    files->path.count = 0;
    append_path(&files->path, files->folder);
    if (folder_number &&
        found(session, dwarf_srclines_include_dir_data(files->table, (Dwarf_Signed)folder_number,
                                                       &folder, &session->error)))
        append_path(&files->path, text_of(folder));
    append_path(&files->path, text_of(name ? name : ""));
    return !files->path.has_failed;
}

static uint32_t file_of(struct dwarf_reader *reader, struct unit_files *files,
                        Dwarf_Unsigned number)
{
    Dwarf_Unsigned index = number - (Dwarf_Unsigned)files->first;
    if (index >= (Dwarf_Unsigned)files->count)
        return NONE;
    if (files->numbers[index] == NONE) {
        bool is_joined = join_path(&reader->session, files, (Dwarf_Signed)number);
        struct text path = buffer_text(&files->path);
        files->numbers[index] = is_joined && dwarf_decode(reader, &path)
                                    ? names_add(&reader->model->files, path)
                                    : NONE;
        reader->session.has_failed |= files->numbers[index] == NONE;
    }
    return files->numbers[index];
}

/* libdwarf can report the start of an epilogue as the end of a sequence too. */
static bool ends_sequence(struct session *session, Dwarf_Line row)
{
    Dwarf_Bool is_end = false, ends_prologue, starts_epilogue = false;
    Dwarf_Unsigned instruction_set, discriminator;
    if (found(session, dwarf_lineendsequence(row, &is_end, &session->error)) && is_end &&
        LIBDWARF_IS_DATED)
        found(session, dwarf_prologue_end_etc(row, &ends_prologue, &starts_epilogue,
                                              &instruction_set, &discriminator, &session->error));
    return is_end && !starts_epilogue;
}

static void add_rows(struct dwarf_reader *reader, Dwarf_Line *rows, Dwarf_Signed count,
                     struct unit_files *files)
{
    struct session *session = &reader->session;
    struct model *model = reader->model;
    Dwarf_Addr start = 0, address;
    Dwarf_Unsigned number, file_number;
    bool is_end = true, is_live = false;
    session->has_failed |= !ARRAY_RESERVE(model->lines, (size_t)count);
    for (Dwarf_Signed i = 0;
         i < count && found(session, dwarf_lineaddr(rows[i], &address, &session->error)); i++) {
        if (is_end)
            is_live = is_live_code(model, start = address);
        is_end = ends_sequence(session, rows[i]);
        if (!found(session, dwarf_lineno(rows[i], &number, &session->error)) ||
            !found(session, dwarf_line_srcfileno(rows[i], &file_number, &session->error)))
            return;
        uint32_t file = is_live && address - model->layout.base < UINT32_MAX
                            ? file_of(reader, files, file_number)
                            : NONE;
        if (file == NONE) {
            reader->dropped += !is_end;
            continue;
        }
        model->lines.items[model->lines.count++] = (struct line){
            (uint32_t)(address - model->layout.base), is_end ? 0 : (uint32_t)number, file};
        /* Assembler code, and Free Pascal's nested classes, have lines but no entries. */
        session->has_failed |=
            is_end && address > start &&
            !model_add_range(model, reader->unit, start - model->layout.base, address - start);
    }
}

void dwarf_read_lines(struct dwarf_reader *reader, Dwarf_Die unit)
{
    struct session *session = &reader->session;
    struct unit_files files = {.folder = string_of(session, unit, DW_AT_comp_dir)};
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line *rows;
    Dwarf_Signed count, end;
    if (!found(session,
               dwarf_srclines_b(unit, &version, &table_count, &files.table, &session->error)))
        return;
    if (found(session, dwarf_srclines_files_indexes(files.table, &files.first, &files.count, &end,
                                                    &session->error)) &&
        found(session,
              dwarf_srclines_from_linecontext(files.table, &rows, &count, &session->error))) {
        files.numbers = array_new((size_t)files.count, sizeof *files.numbers);
        session->has_failed |= !files.numbers;
        if (files.numbers) {
            memset(files.numbers, 0xFF, (size_t)files.count * sizeof *files.numbers);
            add_rows(reader, rows, count, &files);
        }
    }
    dwarf_srclines_dealloc_b(files.table);
    free(files.numbers);
    buffer_close(&files.path);
}

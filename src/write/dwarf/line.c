/* .debug_line: a program for each unit, even an empty one, for addr2line ignores a unit with none.
 * Routines that touch share a sequence, and one with no lines ends it, so that it is lent none. */
#include "base/path.h"
#include "formats/dwarf.h"
#include "write/dwarf/dwarf.h"
#include "write/file_table.h"

/* One special opcode covers a step of -3 to 4 lines and up to 29 bytes. */
enum {
    LINE_BASE = -3,
    LINE_RANGE = 8,
    OPCODE_BASE = 13,
    MAX_STEP = (256 - OPCODE_BASE) / LINE_RANGE - 1
};
enum { CONST_ADD_STEP = (255 - OPCODE_BASE) / LINE_RANGE };

/* Bounds on the bytes of one row, and of what starts and ends a sequence. */
enum { MAX_ROW_BYTES = 20, MAX_SEQUENCE_BYTES = 32 };

struct machine {
    const struct model *model;
    struct file_table *files;
    struct line now;
    uint32_t end; /* of the open sequence's last routine, or 0 */
};

static void put_header(const struct model *model, const struct file_table *files,
                       struct buffer *out)
{
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    put_number(out, DWARF_VERSION, 2);
    size_t length = begin_length(out, 4);
    put_number(out, 1, 1);    /* the smallest instruction */
    put_number(out, true, 1); /* each row is a statement */
    put_number(out, (uint8_t)LINE_BASE, 1);
    put_number(out, LINE_RANGE, 1);
    put_number(out, OPCODE_BASE, 1);
    put_bytes(out, operand_counts, sizeof operand_counts);
    put_number(out, 0, 1); /* no directories: paths stay as the source gave them */
    FOR_EACH (const uint32_t, file, *files) {
        put_string(out, model->files.items[*file]);
        put_zeros(out, 3); /* directory, time and size */
    }
    put_number(out, 0, 1);
    end_length(out, length, 4);
}

static uint8_t *set_file(uint8_t *at, const struct machine *machine, uint32_t file)
{
    *at++ = LNS_SET_FILE;
    return store_uleb(at, file_table_use(machine->files, file) + 1);
}

/* Wine takes a leading 0 byte for the end of the program, so the file comes before the address. */
static uint8_t *start_sequence(uint8_t *at, struct machine *machine, const struct line *first)
{
    size_t width = address_size(&machine->model->layout);
    at = set_file(at, machine, first->file);
    *at++ = LNS_EXTENDED;
    *at++ = (uint8_t)(1 + width);
    *at++ = LNE_SET_ADDRESS;
    machine->now = (struct line){first->rva, 1, first->file};
    return store(at, machine->model->layout.base + first->rva, width);
}

static uint8_t *end_sequence(uint8_t *at, struct machine *machine)
{
    if (!machine->end)
        return at;
    *at++ = LNS_ADVANCE_PC;
    at = store_uleb(at, machine->end - machine->now.rva);
    *at++ = LNS_EXTENDED;
    *at++ = 1;
    *at++ = LNE_END_SEQUENCE;
    machine->end = 0;
    return at;
}

static inline uint8_t *store_row(uint8_t *at, const struct machine *machine, struct line from,
                                 struct line to)
{
    uint32_t step = to.rva - from.rva;
    int64_t rise = (int64_t)to.number - from.number;
    if (to.file != from.file)
        at = set_file(at, machine, to.file);
    if (rise < LINE_BASE || rise >= LINE_BASE + LINE_RANGE) {
        *at++ = LNS_ADVANCE_LINE;
        at = store_sleb(at, rise);
        rise = 0;
    }
    if (step > CONST_ADD_STEP + MAX_STEP) {
        *at++ = LNS_ADVANCE_PC;
        at = store_uleb(at, step);
        step = 0;
    }
    /* Long steps come at random, so this is written without a branch to mispredict. */
    uint32_t is_long = step > MAX_STEP;
    *at = LNS_CONST_ADD_PC;
    at += is_long;
    step -= is_long * CONST_ADD_STEP;
    *at++ = (uint8_t)(OPCODE_BASE + (rise - LINE_BASE) + (int64_t)LINE_RANGE * step);
    return at;
}

static void put_routine(struct machine *machine, const struct routine *routine, struct buffer *out)
{
    struct lines lines = lines_of(machine->model, routine);
    uint8_t *at =
        lines.count ? buffer_room(out, lines.count * MAX_ROW_BYTES + MAX_SEQUENCE_BYTES) : NULL;
    if (!at)
        return;
    struct line now = line_in(lines, 0);
    if (machine->end != now.rva)
        at = start_sequence(end_sequence(at, machine), machine, &now);
    now = machine->now;
    for (size_t i = 0; i < lines.count; i++) {
        struct line line = line_in(lines, i);
        at = store_row(at, machine, now, line);
        now = line;
    }
    machine->now = now;
    machine->end = routine_end(routine);
    buffer_advance(out, at);
}

/* The header lists the files, which are known only after the rows. So those go through `rows`. */
static void put_program(const struct model *model, const struct range *range,
                        struct file_table *files, struct buffer *rows, struct buffer *out)
{
    struct machine machine = {.model = model, .files = files};
    rows->count = 0;
    file_table_clear(files);
    FOR_EACH (const struct routine, routine, routines_of(model, range)) {
        put_routine(&machine, routine, rows);
        if (routine->scope)
            file_table_add_calls(files, model, routine);
    }
    uint8_t *at = buffer_room(rows, MAX_SEQUENCE_BYTES);
    if (at)
        buffer_advance(rows, end_sequence(at, &machine));
    size_t length = begin_length(out, 4);
    put_header(model, files, out);
    put_text(out, buffer_text(rows));
    end_length(out, length, 4);
}

static uint32_t main_file(const struct model *model, const struct range *range,
                          const struct file_table *files)
{
    FOR_EACH (const uint32_t, file, *files)
        if (text_equal_nocase(unit_name_of_file(model->files.items[*file]),
                              model->units.items[range->unit].name))
            return *file;
    return NONE;
}

void dwarf_write_lines(void *context, struct buffer *out)
{
    struct dwarf *dwarf = context;
    uint64_t start = dwarf_begin_section(dwarf, ".debug_line", out);
    struct buffer rows = {0};
    FOR_EACH (struct dwarf_unit, unit, dwarf->units) {
        if (out->has_failed)
            break;
        unit->line_offset = (uint32_t)(buffer_position(out) - start);
        put_program(dwarf->model, unit->range, &dwarf->files, &rows, out);
        unit->file = main_file(dwarf->model, unit->range, &dwarf->files);
        buffer_drain(out);
    }
    out->has_failed |= !buffer_close(&rows);
}

/* The stream of frame data. Each record names a program, in postfix, that gives the caller's
 * registers. Microsoft's dbghelp needs the records of a routine to nest: each runs to its end. */
#include "write/pdb/streams.h"

static const char *const REGISTERS[] = {"$eax", "$ecx", "$edx", "$ebx",
                                        "$esp", "$ebp", "$esi", "$edi"};

/* $T0 is the address of the return address. Programs cannot compare, and dbghelp refuses `%`. So a
 * flag's low byte is what rounding down with `@` takes off, and rounding that up gives 0 or 1. */
static void put_program(const struct layout *layout, struct frame_rule rule, struct buffer *out)
{
    const struct kept_registers *kept = kept_registers(layout);
    const char *flag = REGISTERS[rule.flag_register];
    int64_t offset = (int64_t)rule.offset - 4;
    put_printf(out, "$T0 %s %" PRId64 " %c ", REGISTERS[rule.base_register],
               offset < 0 ? -offset : offset, offset < 0 ? '-' : '+');
    if (rule.flagged_bytes)
        put_printf(out, "%s %s 256 @ - 255 + 256 / %u * + ", flag, flag, rule.flagged_bytes);
    if (rule.return_shift)
        put_printf(out, "= $eip $T0 %" PRId32 " - ^ = $esp $T0 4 + = ", rule.return_shift);
    else
        put_printf(out, "= $eip $T0 ^ = $esp $T0 4 + = ");
    for (size_t i = 0; i < kept->count; i++)
        if (rule.saved[i])
            put_printf(out, "%s $T0 %" PRId32 " - ^ = ", REGISTERS[kept->items[i]],
                       rule.saved[i] - 4);
    put_number(out, 0, 1);
}

/* The sizes of locals, parameters, prologue and saved registers stay 0: no program reads them. */
static void put_frame_record(uint32_t start, uint32_t end, uint32_t program, uint32_t flags,
                             struct buffer *out)
{
    const uint32_t record[FRAME_RECORD_SIZE / 4] = {start, end - start, [5] = program, [7] = flags};
    put_bytes(out, record, sizeof record);
    buffer_drain(out);
}

bool pdb_write_frames(struct pdb *pdb, struct msf_writer *writer)
{
    const struct frames *frames = &pdb->model->frames;
    struct buffer *out = &writer->buffer;
    uint32_t *programs = array_new(frames->rules.count, sizeof *programs);
    if (!programs)
        return false;
    for (uint32_t i = 0; i < frames->rules.count; i++) {
        programs[i] = (uint32_t)pdb->strings.count;
        put_program(&pdb->model->layout, frame_rule_numbered(frames, i), &pdb->strings);
    }
    uint32_t covered = 0;
    for (const struct frame_row *row = frames->items; row && row < frames->items + frames->count;
         row++) {
        const struct frame_row *end = stretch_end(row);
        /* At the very start of a function dbghelp takes the return address from the top of the
         * stack. */
        bool starts_earlier =
            row->rva > covered && frame_rule_numbered(frames, row->rule).offset != 4;
        put_frame_record(row->rva - starts_earlier, end->rva, programs[row->rule],
                         IS_FUNCTION_START, out);
        while (++row < end)
            put_frame_record(row->rva, end->rva, programs[row->rule], 0, out);
        covered = end->rva;
    }
    free(programs);
    msf_end_stream(writer, STREAM_FRAMES);
    return !pdb->strings.has_failed;
}

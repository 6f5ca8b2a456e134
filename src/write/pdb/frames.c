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
}

/* `programs` has each rule's place among the strings, or 0 until it is first used. */
static uint32_t program_of(struct pdb *pdb, uint32_t *programs, uint32_t rule)
{
    if (!programs[rule]) {
        programs[rule] = (uint32_t)pdb->strings.count;
        put_program(&pdb->model->layout, frame_rule_numbered(&pdb->model->frames, rule),
                    &pdb->strings);
    }
    return programs[rule];
}

bool pdb_write_frames(struct pdb *pdb, struct msf_writer *writer)
{
    const struct frames *frames = &pdb->model->frames;
    struct buffer *out = &writer->buffer;
    uint32_t *programs = array_zeroed(frames->rules.count, sizeof *programs), covered = 0;
    if (!programs)
        return false;
    FOR_EACH (const struct frame_block, block, *frames) {
        FOR_EACH (const struct stretch, stretch, block->stretches) {
            struct frame_rows rows = rows_of(block, stretch);
            uint32_t at = stretch->start;
            /* At the very start of a function dbghelp takes the return address from the top of the
             * stack. */
            bool starts_earlier =
                at > covered && frame_rule_numbered(frames, rows.items->rule).offset != 4;
            put_frame_record(at - starts_earlier, stretch->end,
                             program_of(pdb, programs, rows.items->rule), IS_FUNCTION_START, out);
            for (size_t i = 1; i < rows.count; i++) {
                at += rows.items[i - 1].size;
                if (rows.items[i].rule != rows.items[i - 1].rule)
                    put_frame_record(at, stretch->end,
                                     program_of(pdb, programs, rows.items[i].rule), 0, out);
            }
            covered = stretch->end;
            buffer_drain(out);
        }
    }
    free(programs);
    msf_end_stream(writer, STREAM_FRAMES);
    return !pdb->strings.has_failed;
}

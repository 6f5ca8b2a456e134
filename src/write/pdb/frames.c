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

/* Gives a program to each rule that the block uses, and returns the number of its records. */
static uint64_t plan_block(struct pdb *pdb, const struct frame_block *block)
{
    uint64_t count = 0;
    uint32_t *programs = pdb->programs, last_rule = NONE;
    FOR_EACH (const struct frame_row, row, block->rows) {
        count += row->rule != last_rule;
        last_rule = row->rule;
        if (programs[last_rule])
            continue;
        programs[last_rule] = (uint32_t)pdb->strings.count;
        put_program(&pdb->model->layout, frame_rule_numbered(&pdb->model->frames, last_rule),
                    &pdb->strings);
    }
    /* A stretch has a first record even if its rule is that of the row before. */
    FOR_EACH (const struct stretch, stretch, block->stretches) {
        const struct frame_row *first = &block->rows.items[stretch->first_row];
        count += stretch->first_row && first[-1].rule == first->rule;
    }
    return count;
}

bool pdb_plan_frames(struct pdb *pdb)
{
    enum { PART_SIZE = 4 << 20 };
    const struct frames *frames = &pdb->model->frames;
    uint64_t place = pdb->end, part_end = 0;
    if (!(pdb->programs = array_zeroed(frames->rules.count, sizeof *pdb->programs)))
        return false;
    for (size_t i = 0; i < frames->count; i++) {
        if (place >= part_end) {
            if (!ARRAY_PUSH(pdb->frames_parts, (struct pdb_frames_part){i, place}))
                return false;
            part_end = place + PART_SIZE;
        }
        place += FRAME_RECORD_SIZE * plan_block(pdb, &frames->items[i]);
    }
    pdb->msf.streams[STREAM_FRAMES] = (struct msf_extent){pdb->end, place - pdb->end};
    pdb->end = align_up(place, pdb->msf.block_size);
    return !pdb->strings.has_failed;
}

/* The sizes of locals, parameters, prologue and saved registers stay 0: no program reads them. */
static inline void store_record(uint8_t *at, uint32_t start, uint32_t end, uint32_t program,
                                uint32_t flags)
{
    store(at, (uint64_t)(end - start) << 32 | start, 8);
    store(at + 8, 0, 8);
    store(at + 16, (uint64_t)program << 32, 8);
    store(at + 24, (uint64_t)flags << 32, 8);
}

/* The stretch before this one has `covered` the code up to there. */
static void put_stretch(const struct pdb *pdb, const struct stretch *stretch,
                        struct frame_rows rows, uint32_t covered, struct buffer *out)
{
    uint8_t *at = buffer_room(out, rows.count * FRAME_RECORD_SIZE);
    if (!at)
        return;
    const uint32_t *programs = pdb->programs;
    uint32_t start = stretch->start, end = stretch->end;
    /* At the very start of a function dbghelp takes the return address from the top of the
     * stack. */
    bool starts_earlier = (start > covered) &
                          (frame_rule_numbered(&pdb->model->frames, rows.items->rule).offset != 4);
    store_record(at, start - starts_earlier, end, programs[rows.items->rule], IS_FUNCTION_START);
    at += FRAME_RECORD_SIZE;
    for (const struct frame_row *row = rows.items + 1; row < rows.items + rows.count; row++) {
        start += row[-1].size;
        store_record(at, start, end, programs[row->rule], 0);
        at += row->rule != row[-1].rule ? FRAME_RECORD_SIZE : 0;
    }
    buffer_advance(out, at);
    buffer_drain(out);
}

bool pdb_write_frames(struct pdb *pdb, size_t part, m2d_report *report)
{
    const struct frames *frames = &pdb->model->frames;
    const struct pdb_frames_part *own = &pdb->frames_parts.items[part];
    bool is_last = part + 1 == pdb->frames_parts.count;
    const struct frame_block *block = frames->items + own->first_block,
                             *end = frames->items + (is_last ? frames->count : own[1].first_block);
    uint32_t covered = part ? block[-1].stretches.items[block[-1].stretches.count - 1].end : 0;
    struct msf_writer writer;
    struct buffer *out = msf_open(&writer, &pdb->msf, own->place, report);
    for (; block < end; block++) {
        FOR_EACH (const struct stretch, stretch, block->stretches) {
            put_stretch(pdb, stretch, rows_of(block, stretch), covered, out);
            covered = stretch->end;
        }
    }
    if (is_last)
        put_padding(out, pdb->msf.block_size);
    return buffer_close(out);
}

#include "code/gaps.h"

#include "base/simd.h"
#include "code/prologues.h"

uint32_t skip_padding(struct examiner *examiner, uint32_t rva)
{
    while (painting_is_blank(&examiner->painting, rva)) {
        const uint8_t *bytes = bytes_at(&examiner->walk, rva);
        bool is_filler =
            !*bytes || *bytes == OPCODE_BREAKPOINT ||
            (*bytes == OPCODE_RETURN && bytes[1] == OPCODE_RETURN && bytes[-1] == OPCODE_RETURN);
        struct instruction instruction = {.length = 1, .action = ACTION_PADDING};
        if (!is_filler)
            instruction = instruction_at(&examiner->walk, rva);
        if (!is_padding(instruction))
            break;
        rva += instruction.length;
    }
    return rva;
}

static bool may_start_code(struct examiner *examiner, uint32_t rva)
{
    const uint8_t *bytes = bytes_at(&examiner->walk, rva);
    return sets_up_ebp(cursor_over(bytes, EBP_PROLOGUE_SIZE)) || adjusts_self(bytes) ||
           (bytes[-1] == OPCODE_RETURN && skip_padding(examiner, rva) % 4 == 0);
}

/* A bit for each of the next bytes at which the above can be true. Half of a Delphi program's code
 * section is type information, so this is worth doing many bytes at a time. */
static unsigned possible_starts(const char *at)
{
    enum { ADD_BYTE = 0x83, ADD_WORD = 0x81, ADD_TO_EAX = 0x05 };
    return (simd_match(at, OPCODE_PUSH_EBP) &
            (simd_match(at + 2, '\xEC') | simd_match(at + 2, '\xE5'))) |
           simd_match(at, (char)ADD_BYTE) | simd_match(at, (char)ADD_WORD) |
           (simd_match(at, ADD_TO_EAX) & simd_match(at + 4, '\xFF')) |
           simd_match(at - 1, (char)OPCODE_RETURN);
}

uint32_t skip_data(struct examiner *examiner, uint32_t rva)
{
    /* The limit moves on in steps, so that many short skips in one large gap stay cheap. */
    enum { STEP = 1024 };
    for (uint32_t at = rva + 1, limit;; at = limit) {
        limit = painting_next(&examiner->painting, at,
                              MIN(examiner->painting.end - at, (uint32_t)STEP) + at, true);
        if (at >= limit)
            return at;
        for (; at < limit; at += SIMD_WIDTH) {
            for (unsigned starts = possible_starts((const char *)bytes_at(&examiner->walk, at));
                 starts; starts &= starts - 1) {
                uint32_t start = at + (uint32_t)__builtin_ctz(starts);
                if (start < limit && may_start_code(examiner, start))
                    return start;
            }
        }
    }
}

/* Padding within a procedure does not part its frames. Nor does a jump that follows a jump, which
 * Free Pascal leaves behind. */
static uint32_t skip_dead_code(struct examiner *examiner, uint32_t rva)
{
    struct instruction first = instruction_at(&examiner->walk, rva);
    return skip_padding(examiner, rva + (first.action == ACTION_JUMP ? first.length : 0));
}

/* C++ reaches its `catch` and clean-up blocks through tables, with the routine's frame pointer. So
 * a gap between two parts that have one such rule has that rule too, unless it holds an
 * epilogue. */
static bool holds_epilogue(const struct examiner *examiner, uint32_t start, uint32_t end)
{
    enum { OPCODE_POP_EBP = 0x5D, OPCODE_LEAVE = 0xC9 };
    for (const uint8_t *bytes = bytes_at(&examiner->walk, start); start < end; start++, bytes++)
        if ((*bytes == OPCODE_POP_EBP || *bytes == OPCODE_LEAVE) && (bytes[1] | 1) == OPCODE_RETURN)
            return true;
    return false;
}

/* How far the last rule of a row reaches into the gap after it. `next` is NULL for the piece's
 * last. */
static uint32_t end_of_rule(struct examiner *examiner, const struct run_row *row,
                            const struct run_row *next)
{
    if (next && !painting_is_entry(&examiner->painting, next->start)) {
        const struct run *runs = examiner->painting.runs.items;
        uint32_t after = skip_dead_code(examiner, row->end), paint = runs[row->end_run - 1].kind;
        if (after == next->start ||
            (after < next->start && runs[next->first_run].kind == paint &&
             paint_is_from_ebp(paint) && !holds_epilogue(examiner, after, next->start)))
            return next->start;
    }
    /* Where a routine ends in a call, dbghelp alters a return address that has no frame. */
    return row->end + (*(bytes_at(&examiner->walk, row->end) - CALL_SIZE) == OPCODE_CALL &&
                       skip_padding(examiner, row->end) > row->end);
}

bool add_painted_frames(struct examiner *examiner, struct frame_block *frames)
{
    const struct painting *painting = &examiner->painting;
    bool is_first = true;
    FOR_EACH (const struct run_row, row, painting->runs.rows) {
        const struct run *run = &painting->runs.items[row->first_run],
                         *last = &painting->runs.items[row->end_run - 1];
        if (!paint_is_rule(run->kind))
            continue;
        const struct run_row *next = row + 1 < row_limit ? row + 1 : NULL;
        uint32_t end =
            next && next->start == row->end ? row->end : end_of_rule(examiner, row, next);
        if (!frame_block_extend(frames, row->start, end, row->end_run - row->first_run,
                                is_first || painting_is_entry(painting, row->start)))
            return false;
        struct frame_row *out = frames->rows.items + frames->rows.count;
        for (; run < last; run++)
            out = put_frame_rows(out, run[1].start - run->start, paint_rule_number(run->kind));
        frames->rows.count =
            (size_t)(put_frame_rows(out, end - run->start, paint_rule_number(run->kind)) -
                     frames->rows.items);
        is_first = false;
    }
    return true;
}

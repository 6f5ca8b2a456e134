#include "model/frames.h"

#include "base/report.h"
#include "model/scopes.h"

const struct kept_registers *kept_registers(const struct layout *layout)
{
    static const struct kept_registers of_x86 = {4, {X86_EBX, X86_EBP, X86_ESI, X86_EDI}};
    static const struct kept_registers of_x64 = {
        8, {X64_RBX, X64_RBP, X64_RSI, X64_RDI, X64_R12, X64_R12 + 1, X64_R12 + 2, X64_R12 + 3}};
    return layout->is64 ? &of_x64 : &of_x86;
}

uint32_t frames_add_rule(struct frames *frames, const struct frame_rule *rule)
{
    uint32_t number = names_add(&frames->rules, (struct text){(const char *)rule, sizeof *rule});
    if (number < MAX_FRAME_RULES)
        return number;
    mishaps()->is_out_of_memory = true;
    return NONE;
}

bool frame_block_append(struct frame_block *block, const struct frame_block *other, size_t first,
                        size_t end)
{
    if (first == end)
        return true;
    const struct stretch *stretches = other->stretches.items;
    struct frame_rows last = rows_of(other, &stretches[end - 1]),
                      rows = rows_of(other, &stretches[first]);
    rows.count = (size_t)(last.items + last.count - rows.items);
    uint32_t shift = (uint32_t)block->rows.count - stretches[first].first_row;
    if (!ARRAY_RESERVE(block->stretches, end - first) || !ARRAY_APPEND(block->rows, rows))
        return false;
    for (size_t i = first; i < end; i++)
        block->stretches.items[block->stretches.count++] =
            (struct stretch){stretches[i].start, stretches[i].end, stretches[i].first_row + shift};
    return true;
}

void frame_block_free(struct frame_block *block)
{
    free(block->stretches.items);
    free(block->rows.items);
    *block = (struct frame_block){0};
}

bool frames_add(struct frames *frames, uint32_t start, uint32_t end, uint32_t rule,
                bool starts_stretch)
{
    if (rule == NONE || (!frames->count && !ARRAY_PUSH(*frames, (struct frame_block){0})) ||
        !frame_block_extend(frames->items, start, end, 1, starts_stretch))
        return false;
    struct frame_row *rows = frames->items->rows.items;
    frames->items->rows.count =
        (size_t)(put_frame_rows(rows + frames->items->rows.count, end - start, rule) - rows);
    return true;
}

bool frames_list(const struct frames *frames, struct ruled_spans *spans)
{
    FOR_EACH (const struct frame_block, block, *frames) {
        FOR_EACH (const struct stretch, stretch, block->stretches) {
            uint32_t at = stretch->start;
            FOR_EACH (const struct frame_row, row, rows_of(block, stretch)) {
                bool goes_on = at > stretch->start && row[-1].rule == row->rule;
                if (!goes_on && !ARRAY_PUSH(*spans, (struct ruled_span){at, at, row->rule}))
                    return false;
                spans->items[spans->count - 1].end = at += row->size;
            }
        }
    }
    return true;
}

void frames_free(struct frames *frames)
{
    FOR_EACH (struct frame_block, block, *frames)
        frame_block_free(block);
    free(frames->items);
    names_free(&frames->rules);
    *frames = (struct frames){0};
}

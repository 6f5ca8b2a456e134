#include "model/frames.h"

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
    return names_add(&frames->rules, (struct text){(const char *)rule, sizeof *rule});
}

bool frames_add(struct frames *frames, uint32_t start, uint32_t end, uint32_t rule,
                bool starts_stretch)
{
    if (rule == NONE || !ARRAY_RESERVE(*frames, 2))
        return false;
    bool goes_on =
        !starts_stretch && frames->count && frames->items[frames->count - 1].rva == start;
    frames->count -= goes_on;
    if (!goes_on || frames->items[frames->count - 1].rule != rule)
        frames->items[frames->count++] = (struct frame_row){start, rule};
    frames->items[frames->count++] = (struct frame_row){end, NONE};
    return true;
}

void frames_free(struct frames *frames)
{
    free(frames->items);
    names_free(&frames->rules);
    *frames = (struct frames){0};
}

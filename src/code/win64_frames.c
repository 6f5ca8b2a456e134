#include "code/win64_frames.h"

#include "code/code.h"

enum { WORD = 8, MAX_CHAIN = 8, MAX_PUSHES = 16, UNWIND_RSP = 4 };

static const struct frame_rule ON_ENTRY = {.offset = WORD, .base_register = X64_RSP};

struct framing {
    struct code code;
    struct frames *frames;
    uint32_t reached; /* the end of the rows so far */
    bool starts_stretch;

    /* What the prologue's steps so far have done. */
    struct frame_rule rule;
    int64_t height;
    size_t push_count;
    uint8_t pushed[MAX_PUSHES];
};

static uint8_t dwarf_number(uint8_t processor_number)
{
    static const uint8_t numbers[] = {0, 2, 1, X64_RBX, X64_RSP, X64_RBP, X64_RSI, X64_RDI};
    return processor_number < COUNT_OF(numbers) ? numbers[processor_number] : processor_number;
}

static void set_saved(const struct framing *framing, struct frame_rule *rule, uint8_t number,
                      int64_t height)
{
    const struct kept_registers *kept = kept_registers(&framing->code.image->layout);
    for (size_t i = 0; i < kept->count; i++)
        if (kept->items[i] == dwarf_number(number))
            rule->saved[i] = (int32_t)MAX(height, 0); /* one in the caller's frame is left out */
}

static bool add_up_to(struct framing *framing, uint32_t end, const struct frame_rule *rule)
{
    if (end <= framing->reached)
        return true;
    bool succeeded = frames_add(framing->frames, framing->reached, end,
                                frames_add_rule(framing->frames, rule), framing->starts_stretch);
    framing->reached = end;
    framing->starts_stretch = false;
    return succeeded;
}

static void apply_step(struct framing *framing, const struct prologue_step *step)
{
    struct frame_rule *rule = &framing->rule;
    framing->height += step->kind == STEP_PUSH       ? WORD
                       : step->kind == STEP_ALLOCATE ? step->amount
                                                     : 0;
    if (step->kind == STEP_PUSH && framing->push_count < MAX_PUSHES)
        framing->pushed[framing->push_count++] = step->register_number;
    if (step->kind == STEP_PUSH || step->kind == STEP_SAVE)
        set_saved(framing, rule, step->register_number, framing->height - step->amount);
    if (step->kind == STEP_SET_FRAME_REGISTER)
        rule->base_register = dwarf_number(step->register_number);
    if (step->kind == STEP_SET_FRAME_REGISTER || rule->base_register == X64_RSP)
        rule->offset =
            (int32_t)(framing->height - (step->kind == STEP_SET_FRAME_REGISTER ? step->amount : 0));
}

/* Applies the prologues that this one goes on from. False if one is not understood. */
static bool apply_earlier(struct framing *framing, const struct prologue *prologue, int depth)
{
    struct prologue earlier;
    if (!prologue->is_chained)
        return true;
    if (depth == MAX_CHAIN ||
        !win64_read_prologue(framing->code.image, prologue->earlier.unwind_info, &earlier) ||
        !apply_earlier(framing, &earlier, depth + 1))
        return false;
    FOR_EACH (const struct prologue_step, step, earlier)
        apply_step(framing, step);
    return true;
}

/* Windows fixes an epilogue's form: it frees the frame, pops what was pushed, and leaves. */
static bool is_epilogue_at(const struct framing *framing, struct cursor code, uint32_t offset)
{
    enum { REX_B = 0x41, REX_W = 0x48, POP = 0x58, RET = 0xC3, JMP = 0xE9 };
    struct cursor in = cursor_at(code, offset);
    for (size_t i = framing->push_count; i--;)
        if ((framing->pushed[i] >= 8 && take8(&in) != REX_B) ||
            take8(&in) != POP + framing->pushed[i] % 8)
            return false;
    uint8_t last = take8(&in);
    if (last != RET && last != JMP && (last != REX_W || take8(&in) != UINT8_MAX))
        return false;
    if (framing->height == WORD * (1 + (int64_t)framing->push_count))
        return framing->push_count;
    /* add rsp, n or lea rsp, [...] comes before, in one of these sizes. */
    static const uint8_t sizes[] = {4, 5, 7, 8};
    for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] <= offset; i++) {
        const uint8_t *start = code.at + offset - sizes[i];
        bool is_add = (start[1] | 2) == 0x83 && start[2] == 0xC4,
             is_lea = start[1] == 0x8D && (start[2] >> 3 & 7) == UNWIND_RSP;
        if ((start[0] | 1) == (REX_W | 1) && (is_add || is_lea))
            return true;
    }
    return false;
}

/* `start` is that of its first pop. */
static bool add_epilogue(struct framing *framing, uint32_t start)
{
    struct frame_rule rule = ON_ENTRY;
    for (size_t i = 0; i < framing->push_count; i++)
        set_saved(framing, &rule, framing->pushed[i], rule.offset += WORD);
    if (!add_up_to(framing, start, &framing->rule))
        return false;
    for (size_t i = framing->push_count; i--; rule.offset -= WORD) {
        if (!add_up_to(framing, framing->reached + 1 + (framing->pushed[i] >= 8), &rule))
            return false;
        set_saved(framing, &rule, framing->pushed[i], 0);
    }
    return add_up_to(framing, framing->reached + 1, &rule);
}

static bool add_function(struct framing *framing, const struct runtime_function *function)
{
    struct prologue prologue;
    struct cursor code = code_at(&framing->code, function->start, function->end - function->start);
    uint32_t end = function->start + (uint32_t)code.size;
    framing->rule = ON_ENTRY;
    framing->height = WORD;
    framing->push_count = 0;
    if (function->start < framing->reached || function->end < function->start ||
        !win64_read_prologue(framing->code.image, function->unwind_info, &prologue) ||
        !apply_earlier(framing, &prologue, 0))
        return true;
    framing->reached = function->start;
    framing->starts_stretch = true;
    FOR_EACH (const struct prologue_step, step, prologue) {
        if (!add_up_to(framing, MIN(function->start + step->end, end), &framing->rule))
            return false;
        apply_step(framing, step);
    }
    for (uint32_t at = framing->reached; at < end; at++)
        if (at >= framing->reached && is_epilogue_at(framing, code, at - function->start) &&
            !add_epilogue(framing, at))
            return false;
    return add_up_to(framing, end, &framing->rule);
}

/* For the routines that start before `limit`, where the next unwind data does. */
static bool add_leaves(struct framing *framing, const struct model *model, size_t *next,
                       uint32_t limit)
{
    for (; *next < model->routines.count && model->routines.items[*next].start < limit; ++*next) {
        const struct routine *routine = &model->routines.items[*next];
        if (routine->start < framing->reached ||
            win64_function_at(&framing->code.functions, routine->start))
            continue;
        framing->reached = routine->start;
        framing->starts_stretch = true;
        if (!add_up_to(framing, MIN(routine_end(routine), limit), &ON_ENTRY))
            return false;
    }
    return true;
}

bool win64_make_frames(const struct pe_image *image, const struct model *model,
                       struct frames *frames, m2d_report *report)
{
    struct framing framing = {.code.image = image, .frames = frames};
    size_t next = 0;
    bool succeeded = code_find_functions(&framing.code, report) && code_load(&framing.code, report);
    FOR_EACH (const struct runtime_function, function, framing.code.functions)
        succeeded = succeeded && add_leaves(&framing, model, &next, function->start) &&
                    add_function(&framing, function);
    succeeded = succeeded &&
                (!framing.code.functions.count || add_leaves(&framing, model, &next, UINT32_MAX));
    code_free(&framing.code);
    return succeeded;
}

#include "code/win64_unwind.h"

#include "base/cursor.h"

enum {
    UWOP_PUSH_NONVOL,
    UWOP_ALLOC_LARGE,
    UWOP_ALLOC_SMALL,
    UWOP_SET_FPREG,
    UWOP_SAVE_NONVOL,
    UWOP_SAVE_NONVOL_FAR,
    UWOP_EPILOG,
    UWOP_SAVE_XMM128 = 8,
    UWOP_SAVE_XMM128_FAR,
};

bool win64_load_functions(const struct pe_image *image, struct runtime_functions *functions,
                          m2d_report *report)
{
    struct pe_directory directory = image->directories[DIRECTORY_EXCEPTIONS];
    struct view table = pe_view_at(image, directory.rva);
    size_t count = image->layout.machine == MACHINE_X64
                       ? (size_t)MIN(table.size, directory.size) / sizeof *functions->items
                       : 0;
    *functions = (struct runtime_functions){
        (void *)view_load(&table, 0, count * sizeof *functions->items, report), count, count};
    return functions->items && ARRAY_SORT(*functions);
}

/* `frame` is the header's byte with the frame register and its offset. */
static bool take_step(struct cursor *codes, uint8_t frame, struct prologue_step *step)
{
    uint8_t end = take8(codes), code = take8(codes), operand = code >> 4;
    *step = (struct prologue_step){STEP_OTHER, end, operand, 0};
    switch (code & 0xF) {
    case UWOP_PUSH_NONVOL:
        step->kind = STEP_PUSH;
        return true;
    case UWOP_ALLOC_LARGE:
    case UWOP_ALLOC_SMALL:
        step->kind = STEP_ALLOCATE;
        step->amount = (code & 0xF) == UWOP_ALLOC_SMALL ? 8U * operand + 8
                       : operand                        ? take32(codes)
                                                        : 8U * take16(codes);
        return true;
    case UWOP_SET_FPREG:
        *step =
            (struct prologue_step){STEP_SET_FRAME_REGISTER, end, frame & 0xF, 16U * (frame >> 4)};
        return true;
    case UWOP_SAVE_NONVOL:
    case UWOP_SAVE_NONVOL_FAR:
        step->kind = STEP_SAVE;
        step->amount = (code & 0xF) == UWOP_SAVE_NONVOL ? 8U * take16(codes) : take32(codes);
        return true;
    case UWOP_SAVE_XMM128:
    case UWOP_SAVE_XMM128_FAR:
        skip(codes, (code & 0xF) == UWOP_SAVE_XMM128 ? 2 : 4); /* the offset */
        return true;
    default:
        return (code & 0xF) == UWOP_EPILOG;
    }
}

bool win64_read_prologue(const struct pe_image *image, uint32_t unwind_info,
                         struct prologue *prologue)
{
    enum { HEADER_SIZE = 4, CODE_COUNT_AT = 2, FRAME_AT = 3, IS_CHAINED = 0x20 };
    uint8_t bytes[HEADER_SIZE + 2 * (UINT8_MAX + 1) + sizeof prologue->earlier];
    struct view info = pe_view_at(image, unwind_info);
    struct cursor in = cursor_over(bytes, (size_t)MIN(info.size, sizeof bytes));
    if (in.size < HEADER_SIZE || !view_peek(&info, 0, bytes, in.size))
        return false;
    skip(&in, HEADER_SIZE);
    struct cursor codes = take_bytes(&in, 2U * bytes[CODE_COUNT_AT]);
    prologue->is_chained = bytes[0] & IS_CHAINED;
    if (prologue->is_chained) {
        skip(&in, bytes[CODE_COUNT_AT] % 2 * 2); /* padding */
        prologue->earlier.start = take32(&in);
        prologue->earlier.end = take32(&in);
        prologue->earlier.unwind_info = take32(&in);
    }
    /* The codes list the last step first. */
    struct prologue_step *end = prologue->items + COUNT_OF(prologue->items), *first = end;
    while (codes.size)
        if (!take_step(&codes, bytes[FRAME_AT], --first))
            return false;
    prologue->count = (size_t)(end - first);
    memmove(prologue->items, first, prologue->count * sizeof *first);
    return !codes.is_short && !in.is_short;
}

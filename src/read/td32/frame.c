/* TD32 gives a variable's offset in its routine's frame, but not where the frame is. That comes
 * from the image. Where the image does not show it for certain, the variable gets no place. */
#include "read/td32/td32.h"

/* push ebp; mov ebp, esp, in both of its encodings. Without it, Delphi's offsets count from ESP,
 * which moves with each push. */
static bool sets_ebp(struct cursor code)
{
    return text_starts(cursor_text(code), "\x55\x8B\xEC") ||
           text_starts(cursor_text(code), "\x55\x89\xE5");
}

static bool find_unwind_info(const struct pe_image *image, uint32_t start, uint32_t *rva)
{
    uint8_t entry[12];
    struct pe_directory directory = image->directories[DIRECTORY_EXCEPTIONS];
    struct view table = pe_view_at(image, directory.rva);
    for (uint64_t low = 0, high = directory.size / sizeof entry; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (!view_peek(&table, middle * sizeof entry, entry, sizeof entry))
            return false;
        *rva = load32(entry + 8);
        if (load32(entry) == start)
            return true;
        if (load32(entry) < start)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* Delphi's Win64 offsets count as if the routine had pushed only RBP: those of parameters from 16
 * below their first home, and those of locals from the 16-byte boundary under the saved registers.
 */
static void read_unwind_info(const struct pe_image *image, uint32_t start, struct frame *frame)
{
    enum {
        PUSH,
        ALLOCATE_LARGE,
        ALLOCATE_SMALL,
        SET_FRAME_REGISTER,
        UNWIND_RBP = 5,
        IS_CHAINED = 0x20,
        HEADER_SIZE = 4
    };
    uint8_t bytes[HEADER_SIZE + 2 * UINT8_MAX];
    uint32_t rva;
    struct view info =
        find_unwind_info(image, start, &rva) ? pe_view_at(image, rva) : (struct view){0};
    if (!view_peek(&info, 0, bytes, HEADER_SIZE) ||
        !view_peek(&info, 0, bytes, HEADER_SIZE + 2U * bytes[2]) || bytes[0] & IS_CHAINED ||
        (bytes[3] && bytes[3] != UNWIND_RBP))
        return;
    uint64_t allocated = 0, pushed = 0;
    for (struct cursor codes = cursor_over(bytes + HEADER_SIZE, 2U * bytes[2]); codes.size;) {
        unsigned code = take16(&codes), operation = code >> 8 & 0xF, operand = code >> 12;
        if (operation == PUSH)
            pushed += 8;
        else if (operation == ALLOCATE_SMALL)
            allocated += 8 * operand + 8;
        else if (operation == ALLOCATE_LARGE)
            allocated += operand ? take32(&codes) : 8U * take16(&codes);
        else if (operation != SET_FRAME_REGISTER)
            return;
    }
    frame->is_known = allocated < INT32_MAX / 2;
    frame->holder = bytes[3] ? X64_RBP : X64_RSP;
    frame->parameter_base = (int32_t)(allocated + pushed) - 8;
    frame->local_base = (int32_t)(allocated & ~UINT64_C(15));
}

struct frame td32_frame(const struct td32 *td32, uint32_t start, uint32_t size)
{
    const struct layout *layout = &td32->model->layout;
    const struct section *section = section_at(layout, start);
    const uint8_t *bytes = section ? td32->code[section - layout->items] : NULL;
    struct cursor code = cursor_over(bytes, bytes ? MIN(section->size, section->raw_size) : 0);
    code = cursor_slice(code, bytes ? start - section->rva : 0, size);
    return (struct frame){.code = code,
                          .is_known = !layout->is64 && sets_ebp(code),
                          .holder = layout->is64 ? X64_RBP : X86_EBP};
}

void td32_find_frame(const struct td32 *td32, uint32_t start, struct frame *frame)
{
    if (td32->model->layout.machine == MACHINE_X64 && td32->source->image && !td32->is_cxx)
        read_unwind_info(td32->source->image, start, frame);
}

uint32_t frame_store_end(const struct frame *frame, uint8_t holder, int32_t offset)
{
    enum { PROLOGUE_SIZE = 96, STORE_BYTE = 0x88, NEAR_EBP = 0x45, FAR_EBP = 0x85 };
    bool is_near = offset >= INT8_MIN && offset <= INT8_MAX;
    uint8_t wanted[5] = {(uint8_t)((is_near ? NEAR_EBP : FAR_EBP) | holder << 3)};
    size_t size = (size_t)(store(wanted + 1, (uint32_t)offset, is_near ? 1 : 4) - wanted);
    for (size_t at = 0; at + 1 + size <= MIN(frame->code.size, (size_t)PROLOGUE_SIZE); at++)
        if ((frame->code.at[at] & ~1) == STORE_BYTE &&
            memcmp(frame->code.at + at + 1, wanted, size) == 0)
            return (uint32_t)(at + 1 + size);
    return 0;
}

bool frame_looks_like_routine(const struct frame *frame)
{
    /* ret; ret n; jmp short; jmp; call of what does not return; jmp through the import table */
    static const uint8_t endings[][2] = {{0xC3, 1}, {0xC2, 3}, {0xEB, 2},
                                         {0xE9, 5}, {0xE8, 5}, {0xFF, 6}};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (frame->code.size >= endings[i][1] &&
            frame->code.at[frame->code.size - endings[i][1]] == endings[i][0])
            return true;
    return sets_ebp(frame->code);
}

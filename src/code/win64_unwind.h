/* Win64's unwind data: the table in .pdata, and the prologues that it describes. */
#ifndef CODE_WIN64_UNWIND_H
#define CODE_WIN64_UNWIND_H

#include "pe/image.h"

struct runtime_function {
    uint32_t start, end, unwind_info;
};

struct runtime_functions {
    struct runtime_function *items; /* sorted. Release them with free */
    size_t count, capacity;
};

/* An image with no such table gives an empty one. */
bool win64_load_functions(const struct pe_image *image, struct runtime_functions *functions,
                          m2d_report *report);

/* NULL if none holds the address. */
static inline const struct runtime_function *
win64_function_at(const struct runtime_functions *functions, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(*functions, rva);
    return index != NONE && rva < functions->items[index].end ? &functions->items[index] : NULL;
}

/* One step of a prologue. Registers have the processor's numbers, not DWARF's. */
struct prologue_step {
    enum { STEP_PUSH, STEP_ALLOCATE, STEP_SET_FRAME_REGISTER, STEP_SAVE, STEP_OTHER } kind;
    uint8_t end; /* the offset of the instruction after it */
    uint8_t register_number;
    /* The bytes allocated, or the offset from RSP of the frame register or the save. */
    uint32_t amount;
};

struct prologue {
    bool is_chained; /* it goes on from the prologue of another piece of code, which is `earlier` */
    struct runtime_function earlier;
    size_t count;
    struct prologue_step items[UINT8_MAX]; /* in the order in which they run */
};

/* False if the data is not there, or is not understood. */
bool win64_read_prologue(const struct pe_image *image, uint32_t unwind_info,
                         struct prologue *prologue);

#endif

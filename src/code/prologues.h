/* What the first and last bytes of a routine show, with no decoding. */
#ifndef CODE_PROLOGUES_H
#define CODE_PROLOGUES_H

#include "code/code.h"

enum {
    EBP_PROLOGUE_SIZE = 3,
    OPCODE_PUSH_EBP = 0x55,
    OPCODE_RETURN = 0xC3,
    OPCODE_BREAKPOINT = 0xCC,
    OPCODE_CALL = 0xE8,
    CALL_SIZE = 5
};

/* Whether Win32 code starts with push ebp; mov ebp, esp. */
static inline bool sets_up_ebp(struct cursor routine)
{
    /* The mov has two encodings. */
    return text_starts(cursor_text(routine), "\x55\x8B\xEC") ||
           text_starts(cursor_text(routine), "\x55\x89\xE5");
}

/* Whether code starts as the thunk of an interface's method does: by moving Self, in EAX or on the
 * stack, back from the interface to its object. Eight bytes must be there. */
static inline bool adjusts_self(const uint8_t *bytes)
{
    uint32_t first = load32(bytes);
    return first == 0x04244483 || first == 0x04244481 || /* add [esp+4], n */
           (first & 0x80FFFF) == 0x80C083 ||             /* add eax, -n */
           (*bytes == 0x05 && load32(bytes + 1) >> 16 == UINT16_MAX);
}

/* The offset just after the prologue's store of a register at EBP+offset, or 0. */
uint32_t prologue_store_end(struct cursor routine, unsigned register_number, int32_t offset);

/* A constructor is told in DL whether it is the outermost one. If so it sets up a `try` of 16
 * bytes, with `test dl, dl; jz over; add esp, -16; call ClassCreate`. */
#define CONSTRUCTOR_TEST "\x84\xD2"
#define CONSTRUCTOR_BRANCH "\x74\x08\x83\xC4\xF0\xE8"

static inline bool is_constructor(struct cursor prologue)
{
    return text_find(cursor_text(prologue), CONSTRUCTOR_TEST CONSTRUCTOR_BRANCH);
}

/* Whether the bytes begin or end as a routine does. */
bool looks_like_routine(struct cursor routine);

#endif

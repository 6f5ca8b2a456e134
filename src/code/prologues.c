#include "code/prologues.h"

uint32_t prologue_store_end(struct cursor routine, unsigned register_number, int32_t offset)
{
    /* The opcode of a store of a byte, which is one less than that of a wider one. Then the ModRM
     * byte, for EBP with an offset of one byte or of four. */
    enum { PROLOGUE_SIZE = 96, STORE_BYTE = 0x88, NEAR_EBP = 0x45, FAR_EBP = 0x85 };
    bool is_near = offset >= INT8_MIN && offset <= INT8_MAX;
    uint8_t operands[5] = {(uint8_t)((is_near ? NEAR_EBP : FAR_EBP) | register_number << 3)};
    size_t size = (size_t)(store(operands + 1, (uint32_t)offset, is_near ? 1 : 4) - operands);
    for (size_t at = 0; at + 1 + size <= MIN(routine.size, (size_t)PROLOGUE_SIZE); at++)
        if ((routine.at[at] & ~1) == STORE_BYTE && memcmp(routine.at + at + 1, operands, size) == 0)
            return (uint32_t)(at + 1 + size);
    return 0;
}

bool looks_like_routine(struct cursor routine)
{
    static const struct {
        uint8_t opcode, size;
    } endings[] = {
        {0xC3, 1}, /* ret */
        {0xC2, 3}, /* ret n */
        {0xEB, 2}, /* jmp short */
        {0xE9, 5}, /* jmp */
        {0xE8, 5}, /* a call of what does not return */
        {0xFF, 6}, /* jmp through the import table */
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (routine.size >= endings[i].size &&
            routine.at[routine.size - endings[i].size] == endings[i].opcode)
            return true;
    return sets_up_ebp(routine);
}

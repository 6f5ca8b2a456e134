#include "code/knowledge.h"

struct outcome outcome_of_call(const struct knowledge *known, uint32_t rva)
{
    enum { MAX_JUMPS_IN_A_ROW = 8 };
    for (int jumps = 0;
         !is_first_round(known) && lies_in_code(known, rva) && jumps < MAX_JUMPS_IN_A_ROW;
         jumps++) {
        const struct piece *piece = piece_at(known, rva);
        if (piece->start == rva && piece->pops != NO_PLAIN_POPS)
            return (struct outcome){ENDING_RETURNS, piece->pops};
        uint32_t chunk = ARRAY_FIND(known->chunks, rva);
        if (chunk == NONE)
            break;
        struct procedures procedures = known->chunks.items[chunk].procedures;
        uint32_t index = ARRAY_FIND(procedures, rva);
        if (index == NONE || procedures.items[index].start != rva)
            break;
        if (procedures.items[index].ending != ENDING_JUMPS)
            return (struct outcome){procedures.items[index].ending, procedures.items[index].detail};
        rva = procedures.items[index].detail;
    }
    return (struct outcome){ENDING_UNWALKED, 0};
}

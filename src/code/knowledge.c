#include "code/knowledge.h"

const struct procedure *final_callee(const struct knowledge *known, uint32_t rva)
{
    enum { MAX_JUMPS_IN_A_ROW = 8 };
    for (int jumps = 0; !is_first_round(known) && jumps < MAX_JUMPS_IN_A_ROW; jumps++) {
        uint32_t chunk = ARRAY_FIND(known->chunks, rva);
        struct procedures procedures =
            chunk == NONE ? (struct procedures){0} : known->chunks.items[chunk].procedures;
        uint32_t index = ARRAY_FIND(procedures, rva);
        const struct procedure *callee = index == NONE ? NULL : &procedures.items[index];
        if (!callee || callee->start != rva)
            return NULL;
        if (callee->ending != ENDING_JUMPS)
            return callee;
        rva = callee->detail;
    }
    return NULL;
}

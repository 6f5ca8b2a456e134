/* What the walks through one routine may know of all the others. It is constant during a round of
 * the survey, so that no result depends on the order in which threads work. */
#ifndef CODE_KNOWLEDGE_H
#define CODE_KNOWLEDGE_H

#include "base/number_map.h"
#include "pe/image.h"

enum ending {
    ENDING_UNKNOWN,
    ENDING_RETURNS, /* and pops `detail` bytes */
    ENDING_NEVER,
    ENDING_JUMPS,      /* to the procedure at `detail` */
    ENDING_JUMPS_SLOT, /* through the pointer at `detail`, as an import's thunk does */
};

/* Code that is entered by a call. It need not be a routine that the source lists. */
struct procedure {
    uint32_t start, end; /* the end of the last instruction that it reaches */
    uint32_t detail;
    uint8_t ending;
    bool is_listed;
    bool is_called;     /* only set for one that is not listed */
    bool is_closed;     /* its states agree on all paths */
    bool is_convincing; /* its code shows that it is no data that happens to decode */
    bool is_apart;      /* it starts after the code of all those before it */
    bool overruns;      /* it runs into the next listed routine as no true routine would */
};

struct knowledge {
    const struct pe_image *image;
    uint8_t *starts;    /* a bit for each RVA from `low` on: a procedure starts there */
    uint32_t low, high; /* the bounds of all code */
    ARRAY(struct procedure) procedures; /* sorted. None in the first round */
    /* Both are by the RVA of a slot: what its import is known to pop, and what most calls push. */
    struct number_map import_pops, usual_pops;
};

static inline bool lies_in_code(const struct knowledge *known, uint32_t rva)
{
    return rva - known->low < known->high - known->low;
}

static inline bool is_known_start(const struct knowledge *known, uint32_t rva)
{
    uint32_t bit = rva - known->low;
    return lies_in_code(known, rva) && known->starts[bit / 8] >> bit % 8 & 1;
}

static inline bool is_first_round(const struct knowledge *known)
{
    return !known->procedures.count;
}

/* The procedure that ends a call of this address, behind any that only jump on. NULL if it has not
 * been walked. */
const struct procedure *final_callee(const struct knowledge *known, uint32_t rva);

#endif

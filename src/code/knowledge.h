/* What the walks through one routine may know of all the others. It is constant during a round of
 * the survey, so that no result depends on the order in which threads work. */
#ifndef CODE_KNOWLEDGE_H
#define CODE_KNOWLEDGE_H

#include "base/number_map.h"
#include "pe/image.h"

enum { LONGEST_THUNK = 32 };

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
    bool is_listed : 1;
    bool is_called : 1; /* only set for one that is not listed */
    bool is_closed : 1; /* its states agree on all paths */
    bool is_apart : 1;  /* it starts after the code of all those before it */
    bool is_convincing; /* its code shows that it is no data that happens to decode */
    bool overruns;      /* it runs into the next listed routine as no true routine would */
};

/* Whether it is short and ends in a jump, as a thunk is. */
static inline bool only_jumps_on(const struct procedure *procedure)
{
    return (procedure->ending == ENDING_JUMPS || procedure->ending == ENDING_JUMPS_SLOT) &&
           procedure->end - procedure->start <= LONGEST_THUNK;
}

struct procedures {
    struct procedure *items; /* sorted */
    size_t count, capacity;
};

/* Those of one chunk of the code. */
struct known_chunk {
    uint32_t start;
    struct procedures procedures;
};

struct knowledge {
    const struct pe_image *image;
    uint8_t *starts;    /* a bit for each RVA from `low` on: a procedure starts there */
    uint32_t low, high; /* the bounds of all code */
    unsigned round;     /* from 1 */
    ARRAY(struct known_chunk) chunks; /* with no procedures in the first round */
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

static inline void note_start(struct knowledge *known, uint32_t rva)
{
    known->starts[(rva - known->low) / 8] |= (uint8_t)(1U << (rva - known->low) % 8);
}

static inline bool is_first_round(const struct knowledge *known)
{
    return known->round == 1;
}

/* The procedure that ends a call of this address, behind any that only jump on. NULL if it has not
 * been walked. */
const struct procedure *final_callee(const struct knowledge *known, uint32_t rva);

#endif

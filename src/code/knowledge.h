/* What the walks through one routine may know of all the others. It is constant during a round of
 * the survey, so that no result depends on the order in which threads work. */
#ifndef CODE_KNOWLEDGE_H
#define CODE_KNOWLEDGE_H

#include <stdatomic.h>

#include "base/number_map.h"
#include "pe/image.h"

enum { LONGEST_THUNK = 32 };

enum ending {
    ENDING_UNKNOWN,
    ENDING_RETURNS, /* and pops `detail` bytes */
    ENDING_NEVER,
    ENDING_JUMPS,      /* to the procedure at `detail` */
    ENDING_JUMPS_SLOT, /* through the pointer at `detail`, as an import's thunk does */
    ENDING_UNWALKED,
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

/* The code from one listed routine up to the next. It ends where the next piece starts. */
struct piece {
    uint32_t start;
    bool is_code : 1;            /* otherwise it stands for the gap after a section */
    bool is_listed : 1;          /* a listed routine starts at its start */
    bool has_unlisted_start : 1; /* a call has led to some place in it */
    /* The bytes that the listed routine pops, if it plainly returns. It is then not among its
     * chunk's procedures. */
    uint8_t pops;

    /* During a round, only its own chunk's thread looks at these. */
    uint8_t found_pops;
    bool is_settled; /* another round would find nothing new */
};

enum { BUCKET_SIZE = 256, NO_PLAIN_POPS = UINT8_MAX };

struct knowledge {
    const struct pe_image *image;
    ARRAY(struct piece) pieces; /* the last is no code, and only ends the one before it */
    /* For each BUCKET_SIZE bytes from `low` on, the piece that the first lies in. */
    uint32_t *buckets;
    /* A bit for each four bytes from `low` on: a listed routine starts there, and is no thunk of an
     * import whose pops are unknown. It is the one thing that changes during a round: a bit that is
     * still missing only costs time. */
    atomic_uchar *plain_starts;
    struct number_map unlisted_starts; /* as keys */
    uint32_t low, high;                /* the bounds of all code */
    unsigned round;                    /* from 1 */
    ARRAY(struct known_chunk) chunks;  /* with no procedures in the first round */
    /* Both are by the RVA of a slot: what its import is known to pop, and what most calls push. */
    struct number_map import_pops, usual_pops;
};

static inline bool lies_in_code(const struct knowledge *known, uint32_t rva)
{
    return rva - known->low < known->high - known->low;
}

/* For an address that lies in the code. */
static inline struct piece *piece_at(const struct knowledge *known, uint32_t rva)
{
    struct piece *piece = &known->pieces.items[known->buckets[(rva - known->low) / BUCKET_SIZE]];
    while (piece[1].start <= rva)
        piece++;
    return piece;
}

static inline bool is_start_in(const struct knowledge *known, const struct piece *piece,
                               uint32_t rva)
{
    return (piece->is_listed && rva == piece->start) ||
           (piece->has_unlisted_start && number_map_find(&known->unlisted_starts, rva) != NONE);
}

static inline bool is_known_start(const struct knowledge *known, uint32_t rva)
{
    return lies_in_code(known, rva) && is_start_in(known, piece_at(known, rva), rva);
}

/* A thunk has six bytes, and is padded to eight or, at a round address, to sixteen. */
static inline bool may_be_thunk(const struct piece *piece)
{
    uint32_t size = piece[1].start - piece->start;
    return (size == 6) | (size == 8) | ((size == 16) & (piece->start % 16 == 0));
}

/* For any address. It is written to compile without a branch. */
static inline bool is_plain_start(const struct knowledge *known, uint32_t rva)
{
    uint32_t offset = MIN(rva - known->low, known->high - known->low);
    return atomic_load_explicit(&known->plain_starts[offset / 32], memory_order_relaxed) >>
               offset / 4 % 8 &
           (offset % 4 == 0);
}

static inline bool is_first_round(const struct knowledge *known)
{
    return known->round == 1;
}

struct outcome {
    enum ending ending;
    uint32_t detail;
};

/* How a call of this address ends, behind any procedures that only jump on. */
struct outcome outcome_of_call(const struct knowledge *known, uint32_t rva);

/* NONE if that is not known. It may be IMPORT_NEVER_RETURNS. */
static inline uint32_t pops_of_outcome(const struct knowledge *known, struct outcome outcome)
{
    return outcome.ending == ENDING_JUMPS_SLOT
               ? number_map_find(&known->import_pops, outcome.detail)
           : outcome.ending == ENDING_RETURNS ? outcome.detail
                                              : NONE;
}

#endif

/* Examines the code between one listed routine and the next: walks each procedure in it, and looks
 * for more in what is left over. */
#ifndef CODE_PIECE_H
#define CODE_PIECE_H

#include "code/walk.h"

struct piece {
    uint32_t start, end;
    uint32_t first_row, row_count; /* these four index the findings of its chunk */
    uint32_t first_procedure, procedure_count;
    bool is_listed, ends_at_listed; /* a listed routine starts at its start, and at its end */
    bool is_settled;                /* another round would find nothing new */
};

/* Ways into pieces that other code has shown. Both are sorted. */
struct entrances {
    struct callees callees;
    ARRAY(struct arrival) departures;
};

/* What examining adds to. A piece that is examined again adds its rows and procedures anew. */
struct findings {
    struct frames frames;
    ARRAY(struct procedure) procedures;
    struct entrances entrances; /* in any order here */
};

/* One thread's tools. */
struct examiner {
    struct walk walk;
    ARRAY(uint32_t) paint; /* for each byte of the piece: its rule, and how it was reached */
};

/* `bytes` are the piece's. Running out of memory is only noted as a mishap. */
void examine_piece(struct examiner *examiner, struct piece *piece, const uint8_t *bytes,
                   const struct entrances *entrances, struct findings *findings);

enum first_look { LOOKS_UNCLEAR, LOOKS_LIKE_CODE, LOOKS_LIKE_DATA };

/* Walks only the listed routine, and keeps nothing. */
enum first_look look_at_piece(struct examiner *examiner, const struct piece *piece,
                              const uint8_t *bytes);

#endif

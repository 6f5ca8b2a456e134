/* Examines the code between one listed routine and the next: walks each procedure in it, and looks
 * for more in what is left over. */
#ifndef CODE_PIECE_H
#define CODE_PIECE_H

#include "code/palette.h"
#include "code/walk.h"

/* Ways into pieces that other code has shown. */
struct entrances {
    struct callees callees;
    ARRAY(struct arrival) departures;
};

/* What examining adds to. */
struct findings {
    struct frame_block frames;
    struct procedures procedures;
    struct entrances entrances; /* in any order */
    struct assumptions assumptions;
};

/* One thread's tools. */
struct examiner {
    struct walk walk;
    struct painting painting;
    struct shared_rules *rules;
    bool wants_frames;
    size_t next_callee,
        next_departure; /* none before these lies in a piece that is still to come */
};

/* `bytes` are the piece's, and `entrances` are sorted. False when memory runs out. */
bool examine_piece(struct examiner *examiner, struct piece *piece, const uint8_t *bytes,
                   const struct entrances *entrances, struct findings *findings);

enum first_look { LOOKS_UNCLEAR, LOOKS_LIKE_CODE, LOOKS_LIKE_DATA };

/* Walks only the listed routine, and keeps nothing. */
enum first_look look_at_piece(struct examiner *examiner, const struct piece *piece,
                              const uint8_t *bytes);

#endif

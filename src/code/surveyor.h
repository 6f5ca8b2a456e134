/* What the parts of a survey share. */
#ifndef CODE_SURVEYOR_H
#define CODE_SURVEYOR_H

#include <stdatomic.h>

#include "code/piece.h"
#include "code/survey.h"

/* Pieces in a row, which are read together. It is the unit of work, whatever the thread count. */
struct chunk {
    struct {
        struct piece *items;
        size_t count;
    } pieces;
    struct frame_block frames;
    /* Those of this round, if it had work. The others see them in the next. */
    struct procedures procedures;
    struct entrances entrances;     /* that this round has found in it */
    struct assumptions assumptions; /* of the first round */
    bool has_work, was_examined;
};

struct worker {
    struct examiner examiner;
    ARRAY(uint8_t) bytes;
    struct findings findings; /* of the chunk in hand */
};

struct surveyor {
    struct knowledge known;
    struct shared_rules rules;
    struct entrances entrances;
    struct number_map departures_seen;
    ARRAY(struct chunk) chunks;
    ARRAY(struct worker) workers;
    atomic_size_t next_chunk;
};

/* chunks.c */

/* Sets the pieces, the chunks, and what is known before the first round. */
bool cut_into_chunks(struct surveyor *surveyor, const struct model *model);

/* Examines the pieces of the chunk that are not settled. */
bool examine_chunk(struct surveyor *surveyor, struct worker *worker, size_t index,
                   m2d_report *report);

/* usual_pops.c: sets the knowledge's usual_pops from what the workers have noted. */
bool gather_usual_pops(struct surveyor *surveyor);

#endif

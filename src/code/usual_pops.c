/* What most calls of each import seem to pop. */
#include "code/surveyor.h"

struct noted_pops {
    uint32_t callee, pops, count;
};

struct notes {
    struct noted_pops *items;
    size_t count, capacity;
};

/* In order of address, in which their callees are found much faster. */
static bool list_notes(const struct surveyor *surveyor, struct notes *notes)
{
    FOR_EACH (const struct worker, worker, surveyor->workers) {
        const struct number_map *noted = &worker->examiner.walk.usual_pops;
        for (size_t i = 0; i < noted->slot_count; i++) {
            struct number_slot each = noted->slots[i];
            if (each.number != NONE &&
                !is_plain_start(&surveyor->known, (uint32_t)(each.key >> 32)) &&
                !ARRAY_PUSH(*notes, (struct noted_pops){(uint32_t)(each.key >> 32),
                                                        (uint32_t)each.key, each.number}))
                return false;
        }
    }
    return ARRAY_SORT(*notes);
}

/* Calls of an import's thunks and of its slot all tell what it pops. Adds them up by slot. */
static bool count_pops(const struct surveyor *surveyor, struct number_map *counts)
{
    struct notes notes = {0};
    bool succeeded = list_notes(surveyor, &notes);
    FOR_EACH (const struct noted_pops, note, notes) {
        struct outcome thunk = outcome_of_call(&surveyor->known, note->callee);
        if (!succeeded || (thunk.ending != ENDING_UNWALKED && thunk.ending != ENDING_JUMPS_SLOT))
            continue;
        uint32_t *count = number_map_at(
            counts, (uint64_t)(thunk.ending == ENDING_JUMPS_SLOT ? thunk.detail : note->callee)
                            << 32 |
                        note->pops);
        if ((succeeded = count))
            *count = (*count == NONE ? 0 : *count) + note->count;
    }
    free(notes.items);
    return succeeded;
}

/* The most frequent amount wins, and of two as frequent the smaller. */
bool gather_usual_pops(struct surveyor *surveyor)
{
    struct number_map counts = {0}, *usual = &surveyor->known.usual_pops;
    number_map_clear(usual);
    bool succeeded = count_pops(surveyor, &counts);
    for (size_t i = 0; succeeded && i < counts.slot_count; i++) {
        struct number_slot each = counts.slots[i];
        uint32_t *best = each.number == NONE ? NULL : number_map_at(usual, each.key >> 32);
        succeeded = best || each.number == NONE;
        uint32_t pops = (uint32_t)each.key;
        uint32_t best_count =
            best && *best != NONE ? number_map_find(&counts, each.key - pops + *best) : 0;
        if (best && (each.number > best_count || (each.number == best_count && pops < *best)))
            *best = pops;
    }
    free(counts.slots);
    return succeeded;
}

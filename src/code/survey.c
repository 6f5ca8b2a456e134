#include "code/survey.h"

#include "base/heap.h"
#include "base/parallel.h"
#include "code/imports.h"
#include "code/surveyor.h"

/* Unsettled pieces get this many rounds, and pieces with new entrances the larger number. */
enum { ROUNDS_TO_SETTLE = 4, MOST_ROUNDS = 12 };

/* The calls are noted in the first round. By the end of the next, all that they lead to has been
 * walked. */
enum { ROUNDS_TO_FIND_THUNKS = 2 };

/* So many leave megabytes of freed memory behind. */
enum { MANY_CHUNKS = 32 };

static bool prepare(struct surveyor *surveyor, const struct model *model, bool wants_frames,
                    unsigned threads)
{
    struct knowledge *known = &surveyor->known;
    bool is64 = known->image->layout.is64;
    if (!cut_into_chunks(surveyor, model) ||
        (!is64 && !find_import_pops(known->image, &known->import_pops)))
        return false;
    for (size_t i = 0; i < MIN(threads, surveyor->chunks.count); i++) {
        struct worker worker = {.examiner = {.walk = {.known = known, .decoder.is64 = is64},
                                             .rules = &surveyor->rules,
                                             .wants_frames = wants_frames && !is64}};
        if (!ARRAY_PUSH(surveyor->workers, worker) ||
            !instruction_decoder_start(&surveyor->workers.items[i].examiner.walk.decoder) ||
            !states_start(&surveyor->workers.items[i].examiner.walk.states))
            return false;
    }
    return true;
}

/* A worker is copied to its thread's stack, so that no two share a line of the cache. */
static bool work(void *context, size_t index, m2d_report *report)
{
    struct surveyor *surveyor = context;
    struct worker worker = surveyor->workers.items[index];
    bool succeeded = true;
    for (size_t next; succeeded && (next = surveyor->next_chunk++) < surveyor->chunks.count;)
        succeeded = !surveyor->chunks.items[next].has_work ||
                    examine_chunk(surveyor, &worker, next, report);
    surveyor->workers.items[index] = worker;
    return succeeded;
}

static void unsettle(struct surveyor *surveyor, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(surveyor->known.chunks, rva);
    struct chunk *chunk = index == NONE ? NULL : &surveyor->chunks.items[index];
    if (chunk && (index = ARRAY_FIND(chunk->pieces, rva)) != NONE &&
        rva < chunk->pieces.items[index + 1].start) {
        chunk->pieces.items[index].is_settled = false;
        chunk->has_work = true;
    }
}

static bool add_callee(struct surveyor *surveyor, struct callee callee)
{
    if (!lies_in_code(&surveyor->known, callee.rva) || is_known_start(&surveyor->known, callee.rva))
        return true;
    uint32_t *noted = number_map_at(&surveyor->known.unlisted_starts, callee.rva);
    if (!noted)
        return false;
    *noted = 0;
    piece_at(&surveyor->known, callee.rva)->has_unlisted_start = true;
    unsettle(surveyor, callee.rva);
    return ARRAY_PUSH(surveyor->entrances.callees, callee);
}

static bool add_departure(struct surveyor *surveyor, const struct arrival *departure)
{
    const struct stack_state *state = &departure->state;
    uint32_t form = (uint32_t)(state->is_framed ? -state->frame : state->height);
    uint32_t *seen =
        number_map_at(&surveyor->departures_seen, (uint64_t)form << 32 | departure->rva);
    if (!seen || *seen != NONE)
        return seen;
    *seen = 0;
    unsettle(surveyor, departure->rva);
    return ARRAY_PUSH(surveyor->entrances.departures, *departure);
}

/* Sets *has_news if a procedure now ends in another way, which a caller's next walk would
 * notice. */
static void publish_procedures(struct procedures *known, struct chunk *chunk, bool *has_news)
{
    struct procedures *found = &chunk->procedures;
    FOR_EACH (struct piece, piece, chunk->pieces) {
        *has_news |= piece->pops != piece->found_pops;
        piece->pops = piece->found_pops;
    }
    *has_news |= known->count != found->count;
    for (size_t i = 0; !*has_news && i < known->count; i++)
        *has_news = known->items[i].start != found->items[i].start ||
                    known->items[i].ending != found->items[i].ending ||
                    known->items[i].detail != found->items[i].detail;
    free(known->items);
    *known = *found;
    *found = (struct procedures){0};
}

static bool gather_entrances(struct surveyor *surveyor, struct entrances *found)
{
    FOR_EACH (const struct callee, callee, found->callees)
        if (!add_callee(surveyor, *callee))
            return false;
    FOR_EACH (const struct arrival, departure, found->departures)
        if (!add_departure(surveyor, departure))
            return false;
    found->callees.count = found->departures.count = 0;
    return true;
}

static bool check_assumptions(void *context, size_t index, m2d_report *report)
{
    (void)report;
    const struct surveyor *surveyor = context;
    const struct knowledge *known = &surveyor->known;
    struct chunk *chunk = &surveyor->chunks.items[index];
    FOR_EACH (const struct assumption, each, chunk->assumptions) {
        if (pops_of_outcome(known, outcome_of_call(known, each->callee)) != each->pops) {
            piece_at(known, each->call)->is_settled = false;
            chunk->has_work = true;
        }
    }
    free(chunk->assumptions.items);
    chunk->assumptions = (struct assumptions){0};
    return true;
}

/* Makes what a round has found the knowledge of the next. Sets whether there is to be one. */
static bool end_round(struct surveyor *surveyor, bool *has_work)
{
    bool has_news = false;
    for (size_t i = 0; i < surveyor->chunks.count; i++)
        if (surveyor->chunks.items[i].was_examined)
            publish_procedures(&surveyor->known.chunks.items[i].procedures,
                               &surveyor->chunks.items[i], &has_news);
    bool settles_all = !has_news || surveyor->known.round >= ROUNDS_TO_SETTLE;
    FOR_EACH (struct chunk, chunk, surveyor->chunks) {
        for (size_t i = 0; settles_all && chunk->has_work && i < chunk->pieces.count; i++)
            chunk->pieces.items[i].is_settled = true;
        chunk->has_work &= !settles_all;
        chunk->was_examined = false;
    }
    FOR_EACH (struct chunk, chunk, surveyor->chunks)
        if (!gather_entrances(surveyor, &chunk->entrances))
            return false;
    bool has_assumptions = is_first_round(&surveyor->known);
    surveyor->known.round++;
    if (has_assumptions && !parallel_run(surveyor->chunks.count, (unsigned)surveyor->workers.count,
                                         check_assumptions, surveyor, NULL))
        return false;
    *has_work = false;
    FOR_EACH (const struct chunk, chunk, surveyor->chunks)
        *has_work |= chunk->has_work;
    return !*has_work ||
           (ARRAY_SORT(surveyor->entrances.callees) && ARRAY_SORT(surveyor->entrances.departures) &&
            (surveyor->known.round > ROUNDS_TO_FIND_THUNKS + 1 || gather_usual_pops(surveyor)));
}

static bool gather_results(struct surveyor *surveyor, struct survey *survey)
{
    FOR_EACH (const struct known_chunk, chunk, surveyor->known.chunks)
        FOR_EACH (const struct procedure, procedure, chunk->procedures)
            if ((!procedure->is_listed || only_jumps_on(procedure)) &&
                !ARRAY_PUSH(survey->procedures, *procedure))
                return false;
    FOR_EACH (struct chunk, chunk, surveyor->chunks) {
        if (!chunk->frames.stretches.count)
            continue;
        if (!ARRAY_PUSH(survey->frames, chunk->frames))
            return false;
        chunk->frames = (struct frame_block){0};
    }
    return true;
}

static void free_entrances(struct entrances *entrances)
{
    free(entrances->callees.items);
    free(entrances->departures.items);
}

static void free_workers(struct surveyor *surveyor)
{
    FOR_EACH (struct worker, worker, surveyor->workers) {
        walk_free(&worker->examiner.walk);
        painting_free(&worker->examiner.painting);
        free(worker->bytes.items);
        frame_block_free(&worker->findings.frames);
        free(worker->findings.procedures.items);
        free(worker->findings.assumptions.items);
        free_entrances(&worker->findings.entrances);
    }
    free(surveyor->workers.items);
}

static void free_surveyor(struct surveyor *surveyor)
{
    FOR_EACH (struct chunk, chunk, surveyor->chunks) {
        frame_block_free(&chunk->frames);
        free(chunk->procedures.items);
        free(chunk->assumptions.items);
        free_entrances(&chunk->entrances);
    }
    FOR_EACH (struct known_chunk, chunk, surveyor->known.chunks)
        free(chunk->procedures.items);
    free(surveyor->known.chunks.items);
    free(surveyor->known.buckets);
    free(surveyor->known.plain_starts);
    free(surveyor->known.unlisted_starts.slots);
    free(surveyor->known.import_pops.slots);
    free(surveyor->known.usual_pops.slots);
    free_entrances(&surveyor->entrances);
    free(surveyor->departures_seen.slots);
    free(surveyor->chunks.items);
    free(surveyor->known.pieces.items);
    pthread_mutex_destroy(&surveyor->rules.lock);
}

bool survey_code(struct survey *survey, const struct pe_image *image, const struct model *model,
                 bool wants_frames, unsigned threads, m2d_report *report)
{
    *survey = (struct survey){0};
    if (image->layout.machine != MACHINE_X86 && image->layout.machine != MACHINE_X64)
        return true;
    struct surveyor surveyor = {.known = {.image = image, .round = 1},
                                .rules = {PTHREAD_MUTEX_INITIALIZER, &survey->frames}};
    bool has_work = true, succeeded = prepare(&surveyor, model, wants_frames, threads) &&
                                      add_callee(&surveyor, (struct callee){image->entry, false});
    while (succeeded && has_work && surveyor.known.round <= MOST_ROUNDS) {
        surveyor.next_chunk = 0;
        succeeded = parallel_run(surveyor.workers.count, threads, work, &surveyor, report) &&
                    end_round(&surveyor, &has_work);
    }
    free_workers(&surveyor);
    succeeded = succeeded && gather_results(&surveyor, survey);
    free_surveyor(&surveyor);
    if (surveyor.chunks.count >= MANY_CHUNKS)
        heap_release();
    return succeeded;
}

void survey_free(struct survey *survey)
{
    free(survey->procedures.items);
    frames_free(&survey->frames);
    *survey = (struct survey){0};
}

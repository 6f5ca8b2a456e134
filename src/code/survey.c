#include "code/survey.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "code/imports.h"
#include "code/piece.h"

/* A piece's tables take eight times its size. No routine comes near the largest. */
enum { CHUNK_SIZE = 256 << 10, LARGEST_PIECE = 4 << 20 };
/* Unsettled pieces get this many rounds, and pieces with new entrances the larger number. */
enum { ROUNDS_TO_SETTLE = 4, MOST_ROUNDS = 12 };

/* Pieces in a row, which are read together. It is the unit of work, whatever the thread count. */
struct chunk {
    struct {
        struct piece *items;
        size_t count;
    } pieces;
    struct findings findings;
    bool has_work, is_noise;
};

struct worker {
    struct examiner examiner;
    ARRAY(uint8_t) bytes;
};

struct surveyor {
    struct knowledge known;
    struct entrances entrances;
    struct number_map departures_seen;
    ARRAY(struct piece) pieces;
    ARRAY(struct chunk) chunks;
    ARRAY(struct worker) workers;
    atomic_size_t next_chunk;
};

static uint32_t held_end(const struct section *section)
{
    return section->rva + MIN(section->size, section->raw_size);
}

static bool add_pieces(struct surveyor *surveyor, uint32_t start, uint32_t end, bool is_listed,
                       bool ends_at_listed)
{
    for (uint32_t size; start < end; start += size, is_listed = false) {
        size = MIN(end - start, (uint32_t)LARGEST_PIECE);
        if (!ARRAY_PUSH(surveyor->pieces,
                        (struct piece){.start = start,
                                       .end = start + size,
                                       .is_listed = is_listed,
                                       .ends_at_listed = ends_at_listed && start + size == end}))
            return false;
    }
    return true;
}

static void note_start(struct knowledge *known, uint32_t rva)
{
    known->starts[(rva - known->low) / 8] |= (uint8_t)(1U << (rva - known->low) % 8);
}

/* A name that map2dwarf made up is for code with lines, which need not start a routine. */
static bool cut_into_pieces(struct surveyor *surveyor, const struct model *model)
{
    size_t next = 0;
    FOR_EACH (const struct section, section, surveyor->known.image->layout) {
        uint32_t start = section->rva, end = section_is_code(section) ? held_end(section) : start;
        bool is_listed = false;
        for (; next < model->routines.count && model->routines.items[next].start < end; next++) {
            const struct routine *routine = &model->routines.items[next];
            if (routine->start < start || routine->naming == NAMING_MADE_UP)
                continue;
            if (!add_pieces(surveyor, start, routine->start, is_listed, true))
                return false;
            note_start(&surveyor->known, routine->start);
            start = routine->start;
            is_listed = true;
        }
        if (!add_pieces(surveyor, start, end, is_listed, false))
            return false;
    }
    return true;
}

static bool group_into_chunks(struct surveyor *surveyor)
{
    const struct layout *layout = &surveyor->known.image->layout;
    uint32_t limit = 0;
    FOR_EACH (struct piece, piece, surveyor->pieces) {
        if (piece->start >= limit) {
            if (!ARRAY_PUSH(surveyor->chunks,
                            (struct chunk){.pieces.items = piece, .has_work = true}))
                return false;
            uint32_t end = held_end(section_at(layout, piece->start));
            limit = piece->start + MIN(end - piece->start, (uint32_t)CHUNK_SIZE);
        }
        surveyor->chunks.items[surveyor->chunks.count - 1].pieces.count++;
    }
    return true;
}

static bool prepare(struct surveyor *surveyor, const struct model *model, unsigned threads)
{
    struct knowledge *known = &surveyor->known;
    FOR_EACH (const struct section, section, known->image->layout) {
        if (section_is_code(section)) {
            known->low = known->high ? known->low : section->rva;
            known->high = held_end(section);
        }
    }
    known->starts = array_zeroed((known->high - known->low) / 8 + sizeof(uint64_t), 1);
    if (!known->starts || !cut_into_pieces(surveyor, model) || !group_into_chunks(surveyor) ||
        (!known->image->layout.is64 && !find_import_pops(known->image, &known->import_pops)))
        return false;
    for (size_t i = 0; i < MIN(threads, surveyor->chunks.count); i++) {
        struct worker worker = {
            .examiner.walk = {.known = known, .decoder = {.is64 = known->image->layout.is64}}};
        if (!ARRAY_PUSH(surveyor->workers, worker) ||
            !instruction_decoder_start(&surveyor->workers.items[i].examiner.walk.decoder))
            return false;
    }
    return true;
}

/* Packed or encrypted code is not worth walking. Four in five walks through it meet bytes that are
 * no instruction, and none leads to another routine. `bytes` are the chunk's. */
static bool is_noise(struct worker *worker, struct chunk *chunk, const uint8_t *bytes)
{
    enum { LEAST_SAMPLE = 8, SAMPLE = 32 };
    size_t count = MIN(chunk->pieces.count, (size_t)SAMPLE), noisy = 0;
    for (size_t i = 0; i < count; i++) {
        const struct piece *piece = &chunk->pieces.items[i * chunk->pieces.count / count];
        enum first_look look = look_at_piece(&worker->examiner, piece,
                                             bytes + (piece->start - chunk->pieces.items->start));
        if (look == LOOKS_LIKE_CODE)
            return false;
        noisy += look == LOOKS_LIKE_DATA;
    }
    return count >= LEAST_SAMPLE && 2 * noisy >= count;
}

static bool examine_chunk(struct surveyor *surveyor, struct worker *worker, struct chunk *chunk,
                          m2d_report *report)
{
    uint32_t start = chunk->pieces.items->start,
             size = chunk->pieces.items[chunk->pieces.count - 1].end - start;
    struct view code = pe_view_at(surveyor->known.image, start);
    size_t held = (size_t)MIN(code.size, size + DECODER_MARGIN);
    if (!ARRAY_RESERVE(worker->bytes, size + 2 * DECODER_MARGIN))
        return false;
    uint8_t *bytes = worker->bytes.items + DECODER_MARGIN;
    memset(worker->bytes.items, 0, DECODER_MARGIN);
    memset(bytes + held, 0, size + DECODER_MARGIN - held);
    if (!view_read(&code, 0, bytes, held, report))
        return false;
    chunk->is_noise = is_first_round(&surveyor->known) && is_noise(worker, chunk, bytes);
    FOR_EACH (struct piece, piece, chunk->pieces)
        if (!piece->is_settled && !chunk->is_noise && !has_mishap())
            examine_piece(&worker->examiner, piece, bytes + (piece->start - start),
                          &surveyor->entrances, &chunk->findings);
    return !has_mishap();
}

static bool work(void *context, size_t index, m2d_report *report)
{
    struct surveyor *surveyor = context;
    for (size_t next; (next = surveyor->next_chunk++) < surveyor->chunks.count;) {
        struct chunk *chunk = &surveyor->chunks.items[next];
        if (chunk->has_work &&
            !examine_chunk(surveyor, &surveyor->workers.items[index], chunk, report))
            return false;
    }
    return true;
}

static void unsettle(struct surveyor *surveyor, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(surveyor->pieces, rva);
    if (index != NONE)
        surveyor->pieces.items[index].is_settled = false;
}

static bool add_callee(struct surveyor *surveyor, struct callee callee)
{
    if (!lies_in_code(&surveyor->known, callee.rva) || is_known_start(&surveyor->known, callee.rva))
        return true;
    note_start(&surveyor->known, callee.rva);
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

/* Calls of an import's thunks and of its slot all tell what it pops. Adds them up by slot. */
static bool count_pops(const struct surveyor *surveyor, struct number_map *counts)
{
    FOR_EACH (const struct worker, worker, surveyor->workers) {
        const struct number_map *noted = &worker->examiner.walk.usual_pops;
        for (const struct number_slot *each = noted->slots;
             each && each < noted->slots + noted->slot_count; each++) {
            if (each->number == NONE)
                continue;
            const struct procedure *thunk =
                final_callee(&surveyor->known, (uint32_t)(each->key >> 32));
            if (thunk && thunk->ending != ENDING_JUMPS_SLOT)
                continue;
            uint32_t *count = number_map_at(
                counts, thunk ? (uint64_t)thunk->detail << 32 | (uint32_t)each->key : each->key);
            if (!count)
                return false;
            *count = (*count == NONE ? 0 : *count) + each->number;
        }
    }
    return true;
}

/* The most frequent amount wins, and of two as frequent the smaller. */
static bool gather_usual_pops(struct surveyor *surveyor)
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

static bool gather_chunk(struct surveyor *surveyor, struct chunk *chunk)
{
    struct findings *findings = &chunk->findings;
    FOR_EACH (const struct piece, piece, chunk->pieces)
        for (size_t i = 0; i < piece->procedure_count; i++)
            if (!ARRAY_PUSH(surveyor->known.procedures,
                            findings->procedures.items[piece->first_procedure + i]))
                return false;
    FOR_EACH (const struct callee, callee, findings->entrances.callees)
        if (!add_callee(surveyor, *callee))
            return false;
    FOR_EACH (const struct arrival, departure, findings->entrances.departures)
        if (!add_departure(surveyor, departure))
            return false;
    findings->entrances.callees.count = findings->entrances.departures.count = 0;
    return true;
}

/* Makes what a round has found the knowledge of the next. Sets whether there is to be one. */
static bool end_round(struct surveyor *surveyor, unsigned round, bool *has_work)
{
    surveyor->known.procedures.count = 0;
    for (size_t i = 0; round >= ROUNDS_TO_SETTLE && i < surveyor->pieces.count; i++)
        surveyor->pieces.items[i].is_settled = true;
    FOR_EACH (struct chunk, chunk, surveyor->chunks) {
        chunk->pieces.count = chunk->is_noise ? 0 : chunk->pieces.count;
        if (!gather_chunk(surveyor, chunk))
            return false;
    }
    *has_work = false;
    FOR_EACH (struct chunk, chunk, surveyor->chunks) {
        chunk->has_work = false;
        FOR_EACH (const struct piece, piece, chunk->pieces)
            chunk->has_work |= !piece->is_settled;
        *has_work |= chunk->has_work;
    }
    return ARRAY_SORT(surveyor->entrances.callees) && ARRAY_SORT(surveyor->entrances.departures) &&
           gather_usual_pops(surveyor);
}

/* Rules are numbered in order of address, so that the work's order does not show. */
static bool gather_frames(const struct chunk *chunk, struct frames *all)
{
    const struct frames *own = &chunk->findings.frames;
    uint32_t *numbers = array_zeroed(own->rules.count, sizeof *numbers); /* 1 + the new ones */
    bool succeeded = numbers && ARRAY_RESERVE(*all, own->count);
    FOR_EACH (const struct piece, piece, chunk->pieces) {
        for (size_t i = 0; succeeded && i < piece->row_count; i++) {
            struct frame_row row = own->items[piece->first_row + i];
            if (row.rule != NONE && !numbers[row.rule]) {
                numbers[row.rule] = names_add(&all->rules, own->rules.items[row.rule]) + 1;
                succeeded = numbers[row.rule];
            }
            all->items[all->count++] =
                (struct frame_row){row.rva, row.rule == NONE ? NONE : numbers[row.rule] - 1};
        }
    }
    free(numbers);
    return succeeded;
}

static void free_findings(struct findings *findings)
{
    frames_free(&findings->frames);
    free(findings->procedures.items);
    free(findings->entrances.callees.items);
    free(findings->entrances.departures.items);
}

static void free_tools(struct surveyor *surveyor)
{
    FOR_EACH (struct worker, worker, surveyor->workers) {
        walk_free(&worker->examiner.walk);
        free(worker->examiner.paint.items);
        free(worker->bytes.items);
    }
    free(surveyor->workers.items);
    free(surveyor->known.starts);
    free(surveyor->known.import_pops.slots);
    free(surveyor->known.usual_pops.slots);
    free(surveyor->departures_seen.slots);
    free(surveyor->entrances.callees.items);
    free(surveyor->entrances.departures.items);
}

bool survey_code(struct survey *survey, const struct pe_image *image, const struct model *model,
                 unsigned threads, m2d_report *report)
{
    struct surveyor surveyor = {.known.image = image};
    *survey = (struct survey){0};
    if (image->layout.machine != MACHINE_X86 && image->layout.machine != MACHINE_X64)
        return true;
    bool has_work = true, succeeded = prepare(&surveyor, model, threads) &&
                                      add_callee(&surveyor, (struct callee){image->entry, false});
    for (unsigned round = 1; succeeded && has_work && round <= MOST_ROUNDS; round++) {
        surveyor.next_chunk = 0;
        succeeded = parallel_run(surveyor.workers.count, threads, work, &surveyor, report) &&
                    end_round(&surveyor, round, &has_work);
    }
    free_tools(&surveyor);
    FOR_EACH (struct chunk, chunk, surveyor.chunks) {
        succeeded = succeeded && gather_frames(chunk, &survey->frames);
        free_findings(&chunk->findings);
    }
    free(surveyor.chunks.items);
    free(surveyor.pieces.items);
    survey->procedures.items = surveyor.known.procedures.items;
    survey->procedures.count = surveyor.known.procedures.count;
    return succeeded;
}

void survey_free(struct survey *survey)
{
    free(survey->procedures.items);
    frames_free(&survey->frames);
    *survey = (struct survey){0};
}

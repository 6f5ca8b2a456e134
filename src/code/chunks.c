/* Divides the code into pieces and chunks, and examines one chunk. */
#include "base/report.h"
#include "code/surveyor.h"

/* A piece's tables take up to twelve times its size. No routine comes near the largest. */
enum { CHUNK_SIZE = 256 << 10, LARGEST_PIECE = 4 << 20 };

static uint32_t held_end(const struct section *section)
{
    return section->rva + MIN(section->size, section->raw_size);
}

/* The headers lie at RVA 0, so no code can. The walk relies on that, and has 0 for "nowhere". */
static bool holds_code(const struct section *section)
{
    return section_is_code(section) && section->rva && held_end(section) > section->rva;
}

static inline bool add_pieces(struct surveyor *surveyor, uint32_t start, uint32_t end,
                              bool is_listed)
{
    for (; start < end; start += MIN(end - start, (uint32_t)LARGEST_PIECE), is_listed = false) {
        struct chunk *chunk =
            surveyor->chunks.count ? &surveyor->chunks.items[surveyor->chunks.count - 1] : NULL;
        struct piece *piece = &surveyor->known.pieces.items[surveyor->known.pieces.count++];
        // NOLINTBEGIN(*NullDereference): the caller has reserved the pieces
        *piece = (struct piece){.start = start,
                                .is_code = true,
                                .is_listed = is_listed,
                                .pops = NO_PLAIN_POPS,
                                .found_pops = NO_PLAIN_POPS};
        if (chunk && piece[-1].is_code && start - chunk->pieces.items->start < CHUNK_SIZE)
            chunk->pieces.count++;
        else if (!ARRAY_PUSH(surveyor->chunks,
                             (struct chunk){.pieces = {piece, 1}, .has_work = true}) ||
                 !ARRAY_PUSH(surveyor->known.chunks, (struct known_chunk){.start = start}))
            return false;
        // NOLINTEND(*NullDereference)
    }
    return true;
}

/* Each piece is entered at the first bucket that starts in it or after it. The rest follows from
 * those. */
static bool fill_buckets(struct knowledge *known)
{
    size_t count = (known->high - known->low) / BUCKET_SIZE + 2;
    uint32_t *buckets = known->buckets = array_cleared(count, sizeof *buckets);
    if (!buckets)
        return false;
    for (uint32_t i = 0; i < known->pieces.count; i++)
        buckets[(known->pieces.items[i].start - known->low + (size_t)BUCKET_SIZE - 1) /
                BUCKET_SIZE] = i;
    for (size_t i = 1; i < count; i++)
        buckets[i] = MAX(buckets[i], buckets[i - 1]);
    return true;
}

bool cut_into_chunks(struct surveyor *surveyor, const struct model *model)
{
    struct knowledge *known = &surveyor->known;
    FOR_EACH (const struct section, section, known->image->layout) {
        if (holds_code(section)) {
            known->low = known->high ? known->low : section->rva;
            known->high = held_end(section);
        }
    }
    /* Chunks point into the pieces, so those must not move. */
    if (!ARRAY_RESERVE(surveyor->known.pieces, model->routines.count +
                                                   (known->high - known->low) / LARGEST_PIECE +
                                                   (size_t)2 * MAX_SECTIONS))
        return false;
    size_t next = 0;
    FOR_EACH (const struct section, section, known->image->layout) {
        uint32_t start = section->rva, end = held_end(section);
        bool is_listed = false;
        if (!holds_code(section))
            continue;
        for (; next < model->routines.count && model->routines.items[next].start < end; next++) {
            const struct routine *routine = &model->routines.items[next];
            if (routine->start < start || !is_listed_routine(routine))
                continue;
            if (!add_pieces(surveyor, start, routine->start, is_listed))
                return false;
            start = routine->start;
            is_listed = true;
        }
        if (!add_pieces(surveyor, start, end, is_listed))
            return false;
        surveyor->known.pieces.items[surveyor->known.pieces.count++] =
            (struct piece){.start = end, .pops = NO_PLAIN_POPS, .is_settled = true};
    }
    known->plain_starts = array_zeroed((known->high - known->low) / 32 + 1, 1);
    return known->plain_starts && fill_buckets(known);
}

/* Reads the code of the pieces from `first` up to `end`. NULL on failure. */
static const uint8_t *read_code(const struct surveyor *surveyor, struct worker *worker,
                                const struct piece *first, const struct piece *end,
                                m2d_report *report)
{
    const struct section *section = section_at(&surveyor->known.image->layout, first->start);
    size_t lead = MIN(first->start - section->rva, (uint32_t)DECODER_MARGIN),
           size = end->start - first->start;
    struct view code = pe_view_at(surveyor->known.image, first->start - (uint32_t)lead);
    size_t held = (size_t)MIN(code.size, lead + size + DECODER_MARGIN);
    if (!ARRAY_RESERVE(worker->bytes, size + (size_t)2 * DECODER_MARGIN))
        return NULL;
    uint8_t *bytes = worker->bytes.items + DECODER_MARGIN;
    memset(worker->bytes.items, 0, DECODER_MARGIN);
    memset(bytes - lead + held, 0, lead + size + DECODER_MARGIN - held);
    return view_read(&code, 0, bytes - lead, held, report) ? bytes : NULL;
}

/* Packed or encrypted code is not worth walking. Four in five walks through it meet bytes that are
 * no instruction, and none leads to another routine. */
static bool is_noise(const struct surveyor *surveyor, struct worker *worker,
                     const struct chunk *chunk)
{
    enum { LEAST_SAMPLE = 8, SAMPLE = 16, IN_A_ROW = 4 };
    size_t count = MIN(chunk->pieces.count, (size_t)SAMPLE) / IN_A_ROW * IN_A_ROW, noisy = 0;
    for (size_t done = 0; done < count && 2 * noisy < count; done += IN_A_ROW) {
        const struct piece *first = &chunk->pieces.items[done * chunk->pieces.count / count];
        const uint8_t *bytes = read_code(surveyor, worker, first, first + IN_A_ROW, NULL);
        for (const struct piece *piece = first; bytes && piece < first + IN_A_ROW; piece++) {
            enum first_look look =
                look_at_piece(&worker->examiner, piece, bytes + (piece->start - first->start));
            if (look == LOOKS_LIKE_CODE)
                return false;
            noisy += look == LOOKS_LIKE_DATA;
        }
    }
    return count >= LEAST_SAMPLE && 2 * noisy >= count;
}

/* What earlier rounds have found in a chunk, and how far that has been kept or passed over. */
struct earlier {
    struct frame_block frames;
    struct procedures procedures;
    size_t stretch, procedure;
};

/* Moves on to an address. What lies before it is added to the findings, if there are any. */
static bool take_earlier(struct earlier *earlier, uint32_t end, struct findings *findings)
{
    size_t stretch = earlier->stretch, procedure = earlier->procedure;
    while (earlier->stretch < earlier->frames.stretches.count &&
           earlier->frames.stretches.items[earlier->stretch].start < end)
        earlier->stretch++;
    while (earlier->procedure < earlier->procedures.count &&
           earlier->procedures.items[earlier->procedure].start < end)
        earlier->procedure++;
    struct procedures passed = {.count = earlier->procedure - procedure};
    passed.items = passed.count ? earlier->procedures.items + procedure : NULL;
    return !findings ||
           (frame_block_append(&findings->frames, &earlier->frames, stretch, earlier->stretch) &&
            ARRAY_APPEND(findings->procedures, passed));
}

/* The end of the pieces that are worth reading along with one that is not settled. */
static struct piece *end_of_reading(const struct chunk *chunk, struct piece *first)
{
    enum { WIDEST_GAP = 8 << 10 };
    struct piece *end = first + 1, *limit = chunk->pieces.items + chunk->pieces.count;
    for (struct piece *piece = end; piece < limit && piece->start - end->start < WIDEST_GAP;
         piece++)
        end = piece->is_settled ? end : piece + 1;
    return end;
}

/* Each of the chunk's arrays gets just the room that it needs. */
static bool keep_findings(struct chunk *chunk, struct findings *findings)
{
    frame_block_free(&chunk->frames);
    bool succeeded = frame_block_append(&chunk->frames, &findings->frames, 0,
                                        findings->frames.stretches.count) &&
                     ARRAY_APPEND(chunk->procedures, findings->procedures) &&
                     ARRAY_APPEND(chunk->assumptions, findings->assumptions) &&
                     ARRAY_APPEND(chunk->entrances.callees, findings->entrances.callees) &&
                     ARRAY_APPEND(chunk->entrances.departures, findings->entrances.departures);
    findings->frames.stretches.count = findings->frames.rows.count = findings->procedures.count = 0;
    findings->entrances.callees.count = findings->entrances.departures.count = 0;
    findings->assumptions.count = 0;
    chunk->was_examined = true;
    return succeeded;
}

static bool may_be_unknown_import(const struct knowledge *known, const uint8_t *bytes)
{
    enum { OPCODE_JUMP = 0xE9, JUMP_THROUGH_SLOT = 0x25FF };
    return *bytes == OPCODE_JUMP ||
           (load16(bytes) == JUMP_THROUGH_SLOT &&
            number_map_find(&known->import_pops,
                            load32(bytes + 2) - (uint32_t)known->image->layout.base) == NONE);
}

/* For the pieces from `first` up to `end`, whose bytes these are. A byte of the bits may be shared
 * with another chunk. */
static void mark_plain_starts(const struct knowledge *known, const struct piece *first,
                              const struct piece *end, const uint8_t *bytes)
{
    for (const struct piece *piece = first; piece < end; piece++) {
        uint32_t offset = piece->start - known->low;
        if (piece->is_listed && offset % 4 == 0 &&
            !(may_be_thunk(piece) &&
              may_be_unknown_import(known, bytes + (piece->start - first->start))))
            atomic_fetch_or(&known->plain_starts[offset / 32],
                            (unsigned char)(1U << offset / 4 % 8));
    }
}

bool examine_chunk(struct surveyor *surveyor, struct worker *worker, size_t index,
                   m2d_report *report)
{
    struct chunk *chunk = &surveyor->chunks.items[index];
    struct examiner *examiner = &worker->examiner;
    chunk->has_work = false;
    if (is_first_round(&surveyor->known) && is_noise(surveyor, worker, chunk)) {
        chunk->pieces.count = 0;
        return !has_mishap();
    }
    struct earlier earlier = {chunk->frames, surveyor->known.chunks.items[index].procedures, 0, 0};
    bool has_earlier = !is_first_round(&surveyor->known), has_work = false;
    struct piece *read_first = NULL, *read_end = chunk->pieces.items;
    const uint8_t *bytes = NULL;
    examiner->next_callee =
        ARRAY_FIND(surveyor->entrances.callees, chunk->pieces.items->start - 1) + 1;
    examiner->next_departure =
        ARRAY_FIND(surveyor->entrances.departures, chunk->pieces.items->start - 1) + 1;
    FOR_EACH (struct piece, piece, chunk->pieces) {
        if (piece->is_settled)
            continue;
        if (piece >= read_end) {
            read_end = end_of_reading(chunk, read_first = piece);
            bytes = read_code(surveyor, worker, read_first, read_end, report);
            if (bytes && !has_earlier)
                mark_plain_starts(&surveyor->known, read_first, read_end, bytes);
        }
        if (!bytes ||
            (has_earlier && !(take_earlier(&earlier, piece->start, &worker->findings) &&
                              take_earlier(&earlier, piece[1].start, NULL))) ||
            !examine_piece(examiner, piece, bytes + (piece->start - read_first->start),
                           &surveyor->entrances, &worker->findings))
            return false;
        has_work |= !piece->is_settled;
    }
    chunk->has_work = has_work;
    return take_earlier(&earlier, UINT32_MAX, &worker->findings) &&
           keep_findings(chunk, &worker->findings) && !has_mishap();
}

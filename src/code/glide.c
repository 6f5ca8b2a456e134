/* The innermost loop of a walk. Most of a conversion's time is spent here.
 *
 * Which instruction comes next cannot be predicted, and each wrong prediction costs the processor
 * as much as several instructions do here. So the loop hardly branches: it writes each run, call
 * and label in any case, and counts it only if it is one. */
#include "code/moves.h"
#include "code/path.h"
#include "code/prologues.h"

enum { LONGEST_GLIDE = 1024 };

/* A glide stops at each instruction that has a correction. */
static inline uint32_t limit_of_glide(const struct walk *walk, uint32_t rva)
{
    uint32_t limit = rva + MIN(walk->code.end - rva, (uint32_t)LONGEST_GLIDE);
    FOR_EACH (const struct correction, correction, walk->corrections)
        limit = correction->rva >= rva ? MIN(limit, correction->rva) : limit;
    return limit;
}

/* A call needs care if arguments were stored for it, or if it may make a large frame. */
static inline unsigned least_move(const struct walk *walk, const struct path *path)
{
    return (path->has_stored_on_stack | path->may_probe) ? MOVE_CALL_INDIRECT + 1U
                                                         : walk->least_move;
}

static __attribute__((noinline)) struct stride stride_slowly(struct instruction_decoder *decoder,
                                                             const uint8_t *bytes)
{
    const struct instruction *shape = decode_shape(decoder, bytes);
    struct stride stride = decoder->strides[first_index(bytes)];
    return stride.length ? stride : (struct stride){shape->length, (uint8_t)shape->move};
}

/* The first two bytes of the next instruction. They are loaded before the length is known. */
static inline size_t index_after(const uint8_t *bytes, size_t length)
{
    return __builtin_bswap64(load64(bytes + 1)) << (8 * length - 8) % 64 >> 48;
}

/* For a branch or jump that ends at `offset`. False if it needs care: if it leads out of the piece,
 * to what may be a routine's start, or to a mark that has another state. */
static inline bool reach_quickly(struct walk *walk, const struct path *path, size_t offset,
                                 size_t length, unsigned state, const uint32_t *next_call)
{
    int32_t last_word = (int32_t)load32(walk->code.bytes + offset - 4);
    uint32_t target = (uint32_t)offset + (uint32_t)(last_word >> (length == 2 ? 24 : 0));
    if (target - 1 >= walk->plain_targets)
        return false;
    uint32_t mark = walk->marks.items[target], is_new = mark < walk->first_mark;
    if (!is_new & (marked_state(mark) != state))
        return false;
    bool has_called = next_call > walk->calls.items + path->first_call;
    uint32_t last_call = *(has_called ? next_call - 1 : &path->earlier_call);
    walk->marks.items[target] = MAX(mark, is_new * (walk->first_mark + MARK_AWAITED + state));
    walk->last_calls[target * is_new] = last_call;
    walk->labels.items[walk->labels.count] = walk->code.start + target;
    walk->labels.count += is_new;
    return true;
}

bool glide(struct walk *walk, struct path *path)
{
    if (!walk_noting(walk, ARRAY_RESERVE(walk->runs, LONGEST_GLIDE + 1) &&
                               ARRAY_RESERVE(walk->calls, LONGEST_GLIDE + 1) &&
                               ARRAY_RESERVE(walk->labels, LONGEST_GLIDE)))
        return false;
    const struct stride *strides = walk->decoder.strides;
    const uint16_t *sequels = walk->states.sequels;
    const uint8_t *bytes = walk->code.bytes;
    uint32_t *marks = walk->marks.items, *call = &walk->calls.items[walk->calls.count];
    struct run *run = &walk->runs.items[walk->runs.count];
    const uint32_t start = walk->code.start, awaited = walk->first_mark + MARK_AWAITED;
    const size_t least = least_move(walk, path), end = limit_of_glide(walk, path->at) - start;
    size_t offset = path->at - start, index = first_index(bytes + offset), state = path->number;
    bool goes_on = true;
    while (offset < end) {
        size_t length = strides[index].length, move = strides[index].move;
        index = index_after(bytes + offset, length);
        if (__builtin_expect(move < least, 0)) {
            if (move != MOVE_UNDECODED)
                break;
            struct stride stride = stride_slowly(&walk->decoder, bytes + offset);
            length = stride.length;
            index = first_index(bytes + offset + length);
            if ((move = stride.move) < least)
                break;
        }
        uint32_t mark = awaited + (uint32_t)state;
        if (__builtin_expect((marks[offset] ^ mark) - 1 < MARKS_OF_A_TRY - 1, 0))
            break; /* It is of this try, and not a label with this state. */
        size_t sequel = sequels[state * MOVE_COUNT + move];
        if (__builtin_expect(sequel < ENTRY_NUMBER, 0) &&
            (sequel == SEQUEL_NEEDS_CARE ||
             (sequel = states_learn(&walk->states, (unsigned)state, (unsigned)move)) ==
                 SEQUEL_NEEDS_CARE))
            break;
        if (__builtin_expect(move >= MOVE_BRANCH, 0)) {
            if (move == MOVE_RETURN) {
                if (!state_numbered(walk, (unsigned)state)->is_framed)
                    note_return(walk, length > 1 ? load16(bytes + offset + 1) : 0);
            } else if (!reach_quickly(walk, path, offset + length, length, sequel % STATE_LIMIT,
                                      call)) {
                break;
            }
            if (move >= MOVE_JUMP) {
                marks[offset] = mark - MARK_AWAITED;
                offset += length;
                goes_on = false;
                break;
            }
        }
        marks[offset] = mark - MARK_AWAITED;
        *call = start + (uint32_t)offset;
        call += move <= MOVE_CALL_INDIRECT;
        offset += length;
        state = sequel % STATE_LIMIT;
        run->start = start + (uint32_t)offset;
        run->kind = (uint32_t)state;
        run += sequel / BEGINS_RUN;
    }
    walk->budget -= (int64_t)(start + offset - path->at) / 2 + 1;
    walk->runs.count = (size_t)(run - walk->runs.items);
    walk->calls.count = (size_t)(call - walk->calls.items);
    path->at = start + (uint32_t)offset;
    set_state_number(walk, path, (unsigned)state);
    return goes_on;
}

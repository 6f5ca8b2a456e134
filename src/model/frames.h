/* How to find a routine's caller from each address of its code. Zero is "nothing is known". */
#ifndef MODEL_FRAMES_H
#define MODEL_FRAMES_H

#include "base/digest.h"
#include "base/names.h"
#include "model/layout.h"

enum { MAX_SAVED_REGISTERS = 8 };

/* The CFA is the stack pointer as it was before the call, so the return address lies just below it.
 * Nothing in this structure is padded, so that it can be hashed. */
struct frame_rule {
    int32_t offset;       /* the CFA is the base register plus this */
    int32_t return_shift; /* the return address has been moved this much further down */
    uint8_t base_register;
    /* If `flagged_bytes` is not 0, the CFA lies that much higher whenever the low byte of
     * `flag_register` is not 0. Delphi's constructors need this. */
    uint8_t flag_register, flagged_bytes;
    uint8_t lost; /* a bit for each kept register whose value in the caller is gone */
    /* For each kept register: how far below the CFA it is saved, or 0 if it has not been. */
    int32_t saved[MAX_SAVED_REGISTERS];
};

/* A rule holds for so many bytes. For more, there are several rows with one rule. */
struct frame_row {
    uint32_t size : 8, rule : 24;
};

enum { LONGEST_FRAME_ROW = UINT8_MAX, MAX_FRAME_RULES = (1 << 24) - 1 };

/* Code in which each byte has a rule. It is most often a whole routine, and is never empty. */
struct stretch {
    uint32_t start, end;
    uint32_t first_row; /* its rows go on to the next stretch's first */
};

/* Stretches in order of address. Each thread can fill blocks of its own, which are never copied. */
struct frame_block {
    ARRAY(struct stretch) stretches;
    ARRAY(struct frame_row) rows;
};

struct frames {
    struct frame_block *items; /* in order of address, and none is empty */
    size_t count, capacity;
    /* The bytes of each distinct rule. Their order depends on how threads have met, and some are
     * not used, so nothing that is written may show their numbers. */
    struct names rules;
    struct digest origin; /* of all that they were worked out from, but for the image */
};

struct frame_rows {
    const struct frame_row *items;
    size_t count;
};

static inline struct frame_rows rows_of(const struct frame_block *block,
                                        const struct stretch *stretch)
{
    bool is_last = stretch + 1 == block->stretches.items + block->stretches.count;
    return (struct frame_rows){block->rows.items + stretch->first_row,
                               (is_last ? block->rows.count : stretch[1].first_row) -
                                   stretch->first_row};
}

/* The registers that a routine must keep for its caller, by their DWARF numbers. */
struct kept_registers {
    size_t count;
    uint8_t items[MAX_SAVED_REGISTERS];
};

const struct kept_registers *kept_registers(const struct layout *layout);

/* The rule's number. NONE when memory runs out. */
uint32_t frames_add_rule(struct frames *frames, const struct frame_rule *rule);

/* Covers the code from `start` up to `end`, which lie after all so far, and makes room for the rows
 * of that many changes of rule. A stretch goes on where it ended, unless `starts_stretch`. */
static inline bool frame_block_extend(struct frame_block *block, uint32_t start, uint32_t end,
                                      size_t rule_count, bool starts_stretch)
{
    if (!ARRAY_RESERVE(block->rows, (end - start) / LONGEST_FRAME_ROW + rule_count))
        return false;
    bool goes_on = !starts_stretch && block->stretches.count &&
                   block->stretches.items[block->stretches.count - 1].end == start;
    if (!goes_on &&
        !ARRAY_PUSH(block->stretches, (struct stretch){start, end, (uint32_t)block->rows.count}))
        return false;
    block->stretches.items[block->stretches.count - 1].end = end;
    return true;
}

/* For a size above 0. Returns the end of the rows. */
static inline struct frame_row *put_frame_rows(struct frame_row *rows, uint32_t size, uint32_t rule)
{
    for (; size > LONGEST_FRAME_ROW; size -= LONGEST_FRAME_ROW)
        *rows++ = (struct frame_row){LONGEST_FRAME_ROW, rule & MAX_FRAME_RULES};
    *rows++ = (struct frame_row){(uint8_t)size, rule & MAX_FRAME_RULES};
    return rows;
}

/* Appends some stretches of another block. */
bool frame_block_append(struct frame_block *block, const struct frame_block *other, size_t first,
                        size_t end);
void frame_block_free(struct frame_block *block);

/* For frames that have one block: a rule holds from `start` up to `end`. The rule may be NONE after
 * a failure. */
bool frames_add(struct frames *frames, uint32_t start, uint32_t end, uint32_t rule,
                bool starts_stretch);

/* The frames in a form that can be searched by address: sorted, with one item for each change of
 * rule. */
struct ruled_span {
    uint32_t start, end, rule;
};

struct ruled_spans {
    struct ruled_span *items; /* release them with free */
    size_t count, capacity;
};

bool frames_list(const struct frames *frames, struct ruled_spans *spans);

static inline struct frame_rule frame_rule_numbered(const struct frames *frames, uint32_t number)
{
    struct frame_rule rule;
    memcpy(&rule, frames->rules.items[number].at, sizeof rule);
    return rule;
}

void frames_free(struct frames *frames);

#endif

/* How to find a routine's caller from each address of its code. Zero is "nothing is known". */
#ifndef MODEL_FRAMES_H
#define MODEL_FRAMES_H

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

/* A rule holds from here to the next row. NONE ends a stretch: no rule holds after it. */
struct frame_row {
    uint32_t rva, rule;
};

/* The rows are sorted, the last is an end, and no stretch is empty. */
struct frames {
    struct frame_row *items;
    size_t count, capacity;
    struct names rules; /* the bytes of each distinct rule */
};

/* The registers that a routine must keep for its caller, by their DWARF numbers. */
struct kept_registers {
    size_t count;
    uint8_t items[MAX_SAVED_REGISTERS];
};

const struct kept_registers *kept_registers(const struct layout *layout);

/* The rule's number. NONE when memory runs out. */
uint32_t frames_add_rule(struct frames *frames, const struct frame_rule *rule);

/* Says that a rule holds from `start` up to `end`, which lie after all rows so far. A stretch goes
 * on where it ended, unless `starts_stretch`. */
bool frames_add(struct frames *frames, uint32_t start, uint32_t end, uint32_t rule,
                bool starts_stretch);

static inline struct frame_rule frame_rule_numbered(const struct frames *frames, uint32_t number)
{
    struct frame_rule rule;
    memcpy(&rule, frames->rules.items[number].at, sizeof rule);
    return rule;
}

/* The row that ends the stretch which `row` lies in. */
static inline const struct frame_row *stretch_end(const struct frame_row *row)
{
    while (row->rule != NONE)
        row++;
    return row;
}

void frames_free(struct frames *frames);

#endif

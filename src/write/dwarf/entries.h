/* Writes the entries of .debug_info. An entry's shape is its tag and its attributes with their
 * forms. Shapes are numbered as they first occur, and .debug_abbrev lists them afterwards.
 *
 * Strings are inline and high_pc is an address, for Free Pascal's own reader. */
#ifndef WRITE_DWARF_ENTRIES_H
#define WRITE_DWARF_ENTRIES_H

#include "base/buffer.h"
#include "base/names.h"
#include "formats/dwarf.h"

/* A shape's number has one byte of LEB128. The writer's code allows far fewer than that. */
enum { MAX_SHAPES = 0x7F };

/* Each shape as .debug_abbrev has it, without its number and its two closing zeros. */
struct shapes {
    struct names all;
    uint64_t keys[MAX_SHAPES]; /* for each */
    uint32_t last;             /* the one that was used last, which most entries repeat */
};

struct entry {
    struct buffer *out;
    size_t number_at;
    size_t shape_size;
    uint8_t shape[48];
    uint64_t key; /* a hash of the shape, which the compiler can mostly work out beforehand */
};

/* The buffer must not be drained until entry_end. Children, if it has any, end with a zero byte. */
static inline void entry_begin(struct entry *entry, uint8_t tag, bool has_children,
                               struct buffer *out)
{
    entry->out = out;
    entry->number_at = out->count;
    entry->shape[0] = tag;
    entry->shape[1] = has_children;
    entry->shape_size = 2;
    entry->key = 2U * tag + has_children;
    put_number(out, 0, 1);
}

/* The caller then writes the value. */
static inline void entry_attribute(struct entry *entry, uint16_t name, uint8_t form)
{
    uint8_t *end = store_uleb(entry->shape + entry->shape_size, name);
    *end++ = form;
    entry->key = (entry->key * UINT64_C(0x9E3779B97F4A7C15)) ^ ((uint64_t)name << 8 | form);
    entry->shape_size = (size_t)(end - entry->shape);
}

static inline void entry_string(struct entry *entry, uint16_t name, struct text value)
{
    entry_attribute(entry, name, FORM_STRING);
    put_string(entry->out, value);
}

static inline void entry_fixed(struct entry *entry, uint16_t name, uint8_t form, uint64_t value,
                               size_t size)
{
    entry_attribute(entry, name, form);
    uint8_t *at = buffer_room(entry->out, sizeof value);
    if (at) {
        store(at, value, sizeof value);
        entry->out->count += size;
    }
}

static inline void entry_flag(struct entry *entry, uint16_t name)
{
    entry_fixed(entry, name, FORM_FLAG, true, 1);
}

void entry_unsigned(struct entry *entry, uint16_t name, uint64_t value);
void entry_signed(struct entry *entry, uint16_t name, int64_t value);

/* Adds nothing for an empty name. */
void entry_name(struct entry *entry, struct text name);

void entry_end(struct entry *entry, struct shapes *shapes);

void put_abbreviations(const struct shapes *shapes, struct buffer *out);

#endif

/* Lists of address ranges: the code of an entry, and the places of a variable. */
#ifndef READ_DWARF_LISTS_H
#define READ_DWARF_LISTS_H

#include "read/dwarf/entries.h"

struct address_range {
    uint64_t start, end;      /* 0 and UINT64_MAX for "throughout" */
    struct cursor expression; /* in a list of locations */
};

struct address_ranges {
    struct address_range *items;
    size_t count, capacity;
};

/* Both replace the content of `ranges`, and leave out those that are empty. */
void read_code_ranges(struct dwarf_decoder *decoder, const struct dwarf_entry *entry,
                      struct address_ranges *ranges);

/* The value is a single expression, a list, or NULL. */
void read_location_ranges(struct dwarf_decoder *decoder, const struct attribute_value *value,
                          struct address_ranges *ranges);

#endif

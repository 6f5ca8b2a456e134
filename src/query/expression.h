/* Says in plain words what a DWARF location expression means. */
#ifndef QUERY_EXPRESSION_H
#define QUERY_EXPRESSION_H

#include "base/buffer.h"
#include "read/dwarf/session.h"

struct explaining {
    struct session *session;
    Dwarf_Die routine; /* whose frame base it is */
    Dwarf_Addr address;
    uint32_t entry_registers; /* gets a bit for each register whose value on entry is named */
};

/* Appends where the attribute places a variable at the address, or "optimised out". */
void explain_location(struct explaining *explaining, Dwarf_Die entry, Dwarf_Half attribute,
                      struct buffer *out);
/* Appends the value that the attribute computes. False if the entry has no such attribute. */
bool explain_value(struct explaining *explaining, Dwarf_Die entry, Dwarf_Half attribute,
                   struct buffer *out);

void put_register(bool is64, uint64_t number, struct buffer *out);

#endif

/* What Delphi's two manglings share. */
#ifndef DEMANGLE_DELPHI_H
#define DEMANGLE_DELPHI_H

#include "base/buffer.h"

/* Delphi adds the number of a generic's parameters, as in TList__1, and writes a dot as @. */
static inline void put_delphi_identifier(struct text name, struct buffer *out)
{
    if (name.size > 3 && text_starts(text_after(name, name.size - 3), "__") &&
        is_digit(name.at[name.size - 1]))
        name.size -= 3;
    for (size_t i = 0; i < name.size; i++)
        put_number(out, name.at[i] == '@' && i ? '.' : (uint8_t)name.at[i], 1);
}

#endif

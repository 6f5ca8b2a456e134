/* What the first and last bytes of a routine show, with no decoding. */
#ifndef CODE_PROLOGUES_H
#define CODE_PROLOGUES_H

#include "code/code.h"

enum { EBP_PROLOGUE_SIZE = 3 };

/* Whether Win32 code starts with push ebp; mov ebp, esp. */
bool sets_up_ebp(struct cursor routine);

/* The offset just after the prologue's store of a register at EBP+offset, or 0. */
uint32_t prologue_store_end(struct cursor routine, unsigned register_number, int32_t offset);

/* Whether the bytes begin or end as a routine does. */
bool looks_like_routine(struct cursor routine);

#endif

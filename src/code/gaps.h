/* What lies between the code that walks have reached: padding, data, and code that is never run. */
#ifndef CODE_GAPS_H
#define CODE_GAPS_H

#include "code/piece.h"

/* Each returns where that ends, at the latest at the next byte that has been reached. */

/* Padding is made of instructions that do nothing, or of breakpoints, zeros or a row of returns. */
uint32_t skip_padding(struct examiner *examiner, uint32_t rva);

/* Passes at least one byte, to the next place at which code may start: a prologue, or a round
 * address after a return or the padding that follows one. */
uint32_t skip_data(struct examiner *examiner, uint32_t rva);

/* Turns the settled painting into frames, and carries those across gaps that do not part them. */
bool add_painted_frames(struct examiner *examiner, struct frame_block *frames);

#endif

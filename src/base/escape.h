/* Names from the input stay text wherever they are shown. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include "base/buffer.h"

/* Whether a UTF-8 character is a C0 or C1 control, or a mark that reorders or breaks a line. */
bool is_control(struct text character);

/* Writes those, and bytes that are no UTF-8, as \xNN. */
void put_escaped(struct buffer *out, struct text text);

#endif

/* A line of text as a person sees it: in UTF-8, with blanks for no-break spaces, and with no
 * byte-order mark or colour codes. It remembers where each character was, so that the bytes
 * themselves can stay. */
#ifndef SYMBOLIZE_PLAIN_LINE_H
#define SYMBOLIZE_PLAIN_LINE_H

#include "base/buffer.h"

enum text_form { FORM_BYTES, FORM_UTF16_LITTLE, FORM_UTF16_BIG };

static inline size_t unit_size(enum text_form form)
{
    return form == FORM_BYTES ? 1 : 2;
}

/* Zero to start. */
struct plain_line {
    struct text text;
    struct buffer characters; /* unless the line was plain already, and `text` is the line itself */
    ARRAY(uint32_t) ends; /* for each of those, the offset after the character that it came from */
};

/* Takes the line that `bytes` start with, up to a CR, an LF or their end. Sets its size, without
 * that line end. False when memory runs out. */
bool plain_line_read(struct plain_line *line, struct text bytes, enum text_form form, size_t *size);
void plain_line_free(struct plain_line *line);

/* The offset among the bytes that corresponds to the end of a character of the text. */
static inline size_t plain_line_offset(const struct plain_line *line, size_t end)
{
    return line->ends.count ? line->ends.items[end - 1] : end;
}

/* Appends UTF-8 in that form. */
void put_in_form(struct buffer *out, struct text text, enum text_form form);

#endif

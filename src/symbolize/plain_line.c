#include "symbolize/plain_line.h"

#include "base/simd.h"

enum { ESCAPE = 0x1B, NO_BREAK_SPACE = 0xA0, BYTE_ORDER_MARK = 0xFEFF };

static uint32_t unit_at(struct text bytes, size_t at, enum text_form form)
{
    return form == FORM_BYTES          ? (uint8_t)bytes.at[at]
           : form == FORM_UTF16_LITTLE ? load16(bytes.at + at)
                                       : __builtin_bswap16(load16(bytes.at + at));
}

static bool is_line_end(uint32_t unit)
{
    return unit == '\r' || unit == '\n';
}

/* How many bytes come before the first that ends a line, or may start what is not plain. */
static size_t plain_size(struct text bytes)
{
    size_t size = 0;
    for (; size + SIMD_WIDTH <= bytes.size; size += SIMD_WIDTH) {
        const char *at = bytes.at + size;
        unsigned stops = simd_match(at, '\n') | simd_match(at, '\r') | simd_match(at, ESCAPE) |
                         simd_match(at, '\xC2') | simd_match(at, '\xEF');
        if (stops)
            return size + (size_t)__builtin_ctz(stops);
    }
    return size;
}

/* Removes the next character. A byte stands for itself, unless it starts one of the two that
 * count. */
static uint32_t take_character(struct text *rest, enum text_form form)
{
    if (form == FORM_BYTES && text_take(rest, "\xC2\xA0"))
        return ' ';
    if (form == FORM_BYTES && text_take(rest, "\xEF\xBB\xBF"))
        return BYTE_ORDER_MARK;
    uint32_t unit = unit_at(*rest, 0, form);
    *rest = text_after(*rest, unit_size(form));
    return form != FORM_BYTES && unit == NO_BREAK_SPACE ? ' ' : unit;
}

static void put_character(struct buffer *out, uint32_t unit, enum text_form form)
{
    if (form == FORM_BYTES || unit < 0x80) {
        put_number(out, unit, 1);
        return;
    }
    if (unit >= 0x800)
        put_number(out, 0xE0 | unit >> 12, 1);
    put_number(out, (unit >= 0x800 ? 0x80 : 0xC0) | (unit >> 6 & 0x3F), 1);
    put_number(out, 0x80 | (unit & 0x3F), 1);
}

bool plain_line_read(struct plain_line *line, struct text bytes, enum text_form form, size_t *size)
{
    line->characters.count = line->ends.count = 0;
    *size = form == FORM_BYTES ? plain_size(bytes) : 0;
    line->text = (struct text){bytes.at, *size};
    if (form == FORM_BYTES && *size < bytes.size && is_line_end(unit_at(bytes, *size, form)))
        return true;
    struct text rest = bytes;
    /* A colour code is an escape, a bracket, and all up to the next letter. */
    for (bool is_in_code = false;
         rest.size >= unit_size(form) && !is_line_end(unit_at(rest, 0, form));) {
        uint32_t character = take_character(&rest, form);
        if (is_in_code || character == ESCAPE)
            is_in_code = character < '@' || character == '[';
        else if (character != BYTE_ORDER_MARK)
            put_character(&line->characters, character, form);
        while (line->ends.count < line->characters.count)
            if (!ARRAY_PUSH(line->ends, (uint32_t)(bytes.size - rest.size)))
                return false;
    }
    *size = bytes.size - rest.size;
    line->text = buffer_text(&line->characters);
    return !line->characters.has_failed;
}

void plain_line_free(struct plain_line *line)
{
    buffer_close(&line->characters);
    free(line->ends.items);
}

static void put_unit(struct buffer *out, uint32_t unit, enum text_form form)
{
    put_number(out, form == FORM_UTF16_BIG ? __builtin_bswap16((uint16_t)unit) : unit, 2);
}

void put_in_form(struct buffer *out, struct text text, enum text_form form)
{
    enum { FIRST_IN_A_PAIR = 0x10000, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00 };
    if (form == FORM_BYTES) {
        put_text(out, text);
        return;
    }
    for (size_t size; text.size && (size = utf8_size(text)); text = text_after(text, size)) {
        uint32_t point = utf8_value((struct text){text.at, size});
        if (point >= FIRST_IN_A_PAIR)
            put_unit(out, HIGH_SURROGATE + ((point - FIRST_IN_A_PAIR) >> 10), form);
        put_unit(out, point >= FIRST_IN_A_PAIR ? LOW_SURROGATE + (point & 0x3FF) : point, form);
    }
}

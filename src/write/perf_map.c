#include "write/perf_map.h"

enum { START_DIGITS = 16, SIZE_DIGITS = 9, NAME_AT = START_DIGITS + 1 + SIZE_DIGITS + 1 };

static const char DIGITS[] = "0123456789abcdef";

static uint8_t *store_hex(uint8_t *at, uint64_t value, unsigned digits)
{
    while (digits--)
        *at++ = (uint8_t)DIGITS[value >> 4 * digits & 0xF];
    *at++ = ' ';
    return at;
}

void perf_map_write(const struct model *model, struct buffer *out)
{
    FOR_EACH (const struct routine, routine, model->routines) {
        uint8_t *at = buffer_room(out, NAME_AT + routine->name.size + 1);
        if (!at)
            return;
        at = store_hex(store_hex(at, model->layout.base + routine->start, START_DIGITS),
                       routine->size, SIZE_DIGITS);
        /* A line end in a name would start a symbol of its own. */
        for (size_t i = 0; i < routine->name.size; i++)
            *at++ = (uint8_t)routine->name.at[i] < ' ' ? '?' : (uint8_t)routine->name.at[i];
        *at++ = '\n';
        buffer_advance(out, at);
        buffer_drain(out);
    }
}

bool perf_map_is_ours(const struct view *file)
{
    char start[NAME_AT + 1] = "";
    return view_peek(file, 0, start, NAME_AT) && strspn(start, DIGITS) == START_DIGITS &&
           strspn(start + START_DIGITS + 1, DIGITS) == SIZE_DIGITS;
}

#include "base/escape.h"

bool is_control(struct text character)
{
    uint8_t first = (uint8_t)character.at[0], last = (uint8_t)character.at[character.size - 1];
    if (character.size == 1)
        return first < ' ' || first == 0x7F;
    return (first == 0xC2 && last < 0xA0) ||
           (text_starts(character, "\xE2\x80") && last >= 0xA8 && last <= 0xAE) ||
           (text_starts(character, "\xE2\x81") && last >= 0xA6 && last <= 0xA9);
}

static size_t plain_size(struct text text)
{
    size_t size = 0;
    while (size < text.size && text.at[size] >= ' ' && text.at[size] <= '~')
        size++;
    return size;
}

void put_escaped(struct buffer *out, struct text text)
{
    for (size_t size; text.size; text = text_after(text, size)) {
        size = plain_size(text);
        if (size || ((size = utf8_size(text)) && !is_control((struct text){text.at, size}))) {
            put_bytes(out, text.at, size);
        } else {
            put_printf(out, "\\x%02X", (uint8_t)*text.at);
            size = 1;
        }
    }
}

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/bytes.h"
#include "base/simd.h"

struct text text_take_word(struct text *text)
{
    struct text rest = text_skip_blanks(*text), word = {rest.at, 0};
    while (word.size + SIMD_WIDTH <= rest.size &&
           !(simd_match(text_end(word), ' ') | simd_match(text_end(word), '\t')))
        word.size += SIMD_WIDTH;
    while (word.size < rest.size && !is_blank(rest.at[word.size]))
        word.size++;
    *text = text_after(rest, word.size);
    return word;
}

const char *text_search(struct text text, const char *needle, size_t size)
{
    size_t at = 0;
    /* Half of a large map is skipped this way, so test two bytes at sixteen places at once. */
    for (; at + size - 1 + SIMD_WIDTH <= text.size; at += SIMD_WIDTH) {
        unsigned hits = simd_match(text.at + at, needle[0]) &
                        simd_match(text.at + at + size - 1, needle[size - 1]);
        for (; hits; hits &= hits - 1) {
            const char *place = text.at + at + __builtin_ctz(hits);
            if (memcmp(place, needle, size) == 0)
                return place;
        }
    }
    for (; at + size <= text.size; at++)
        if (text.at[at] == needle[0] && memcmp(text.at + at, needle, size) == 0)
            return text.at + at;
    return NULL;
}

int text_compare_nocase(struct text a, struct text b)
{
    for (size_t i = 0; i < a.size && i < b.size; i++) {
        int difference = (uint8_t)lower_case(a.at[i]) - (uint8_t)lower_case(b.at[i]);
        if (difference)
            return difference;
    }
    return (a.size > b.size) - (a.size < b.size);
}

bool text_equal_nocase(struct text a, struct text b)
{
    return a.size == b.size && (text_equal(a, b) || text_compare_nocase(a, b) == 0);
}

static size_t character_size(struct text text, size_t at)
{
    size_t size = utf8_size(text_after(text, at));
    return size ? size : 1;
}

/* `set` is what stands between the brackets. */
static bool is_in_set(char character, struct text set)
{
    bool is_negated = text_take(&set, "!"), is_listed = false;
    for (size_t i = 0; i < set.size; i++) {
        char low = lower_case(set.at[i]), high = low;
        if (i + 2 < set.size && set.at[i + 1] == '-')
            high = lower_case(set.at[i += 2]);
        is_listed |= low <= lower_case(character) && lower_case(character) <= high;
    }
    return is_listed != is_negated;
}

/* Only the last star ever needs to take more, so there is no backtracking to blow up. */
bool text_matches(struct text text, struct text pattern, bool has_sets)
{
    size_t at = 0, next = 0, after_star = 0, star_end = 0;
    while (at < text.size) {
        char wanted = (char)(next < pattern.size ? pattern.at[next] : '\0');
        const char *set_end =
            has_sets && wanted == '[' ? text_find(text_after(pattern, next), "]") : NULL;
        if (wanted == '*') {
            after_star = ++next;
            star_end = at;
        } else if (set_end &&
                   is_in_set(text.at[at], text_between(pattern.at + next + 1, set_end))) {
            at += character_size(text, at);
            next = (size_t)(set_end + 1 - pattern.at);
        } else if (!set_end &&
                   (wanted == '?' || (wanted && lower_case(wanted) == lower_case(text.at[at])))) {
            at += wanted == '?' ? character_size(text, at) : 1;
            next++;
        } else if (after_star) {
            at = star_end += character_size(text, star_end);
            next = after_star;
        } else {
            return false;
        }
    }
    while (next < pattern.size && pattern.at[next] == '*')
        next++;
    return next == pattern.size;
}

size_t utf8_size(struct text text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text.at[0];
    if (lead < 0x80)
        return 1;
    size_t size = lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
    if (!size || size > text.size)
        return 0;
    uint32_t point = lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.at[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | ((uint8_t)text.at[i] & 0x3FU);
    }
    return point >= smallest[size] && point <= 0x10FFFF && point >> 11 != 0xD800 >> 11 ? size : 0;
}

uint32_t utf8_value(struct text character)
{
    uint32_t point =
        (uint8_t)*character.at & (character.size == 1 ? 0x7FU : 0x7FU >> character.size);
    for (size_t i = 1; i < character.size; i++)
        point = point << 6 | ((uint8_t)character.at[i] & 0x3FU);
    return point;
}

bool text_is_ascii(struct text text)
{
    uint64_t faults = 0;
    if (text.size < 8) {
        for (size_t i = 0; i < text.size; i++)
            faults |= (uint8_t)text.at[i] - 1U >= 0x7F;
        return !faults;
    }
    /* Taking 1 from a NUL sets its top bit. The last word may overlap the one before it. */
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = load64(text.at + MIN(at, text.size - 8));
        faults |= word | (word - EACH_BYTE(1));
    }
    return !(faults & EACH_BYTE(0x80));
}

bool text_is_utf8(struct text text)
{
    for (size_t size; text.size; text = text_after(text, size))
        if (!(size = utf8_size(text)))
            return false;
    return true;
}

struct text utf8_cut(struct text text, size_t size)
{
    while (size && (text.at[size] & 0xC0) == 0x80)
        size--;
    return (struct text){text.at, size};
}

char *string_vprintf(const char *pattern, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, pattern, again);
    va_end(again);
    char *string = array_new(size < 0 ? SIZE_MAX : (size_t)size + 1, 1);
    if (string)
        vsnprintf(string, (size_t)size + 1, pattern, arguments);
    return string;
}

char *string_printf(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *string = string_vprintf(pattern, arguments);
    va_end(arguments);
    return string;
}

bool parse_number(struct text word, unsigned radix, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < word.size; i++) {
        char letter = lower_case(word.at[i]);
        unsigned digit = is_digit(letter) ? (unsigned)(letter - '0')
                         : letter >= 'a'  ? (unsigned)(letter - 'a' + 10)
                                          : radix;
        if (digit >= radix || __builtin_mul_overflow(*number, radix, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return word.size;
}

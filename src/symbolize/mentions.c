/* Each form has a hexadecimal number, so those are found first, and the words around them tell the
 * rest. */
#include "base/simd.h"
#include "symbolize/forms.h"

bool take_first_phrase(struct text *text, const char *phrase)
{
    struct text rest = text_skip_blanks(*text), wanted = text_of(phrase);
    if (rest.size < wanted.size || lower_case(*rest.at) != lower_case(*phrase) ||
        !text_equal_nocase((struct text){rest.at, wanted.size}, wanted))
        return false;
    *text = text_skip_blanks(text_after(rest, wanted.size));
    return true;
}

bool take_last_phrase(struct text *text, const char *phrase)
{
    struct text rest = text_trim_end(*text), wanted = text_of(phrase);
    if (rest.size < wanted.size ||
        lower_case(rest.at[rest.size - 1]) != lower_case(phrase[wanted.size - 1]) ||
        !text_equal_nocase(text_after(rest, rest.size - wanted.size), wanted))
        return false;
    *text = text_trim_end((struct text){rest.at, rest.size - wanted.size});
    return true;
}

void keep_name(struct kept_name *kept, struct text name)
{
    kept->size = name.size <= sizeof kept->characters ? name.size : 0;
    memcpy(kept->characters, name.at, kept->size);
}

static bool is_word_character(char c)
{
    return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_';
}

/* The start of the next word that has 0x or eight hexadecimal digits in a row, or else the end. */
static const char *next_word(const char *from, const char *end)
{
    /* The upper halves are of the bytes in hand, and the lower of those before. */
    unsigned digits = 0, zeros = 0;
    for (const char *at = from; at < end; at += SIMD_WIDTH) {
        char tail[SIMD_WIDTH] = {0};
        const char *bytes = end - at >= SIMD_WIDTH ? at : memcpy(tail, at, (size_t)(end - at));
        digits =
            digits >> SIMD_WIDTH | (simd_between(bytes, '0', '9') | simd_between(bytes, 'a', 'f') |
                                    simd_between(bytes, 'A', 'F'))
                                       << SIMD_WIDTH;
        zeros = zeros >> SIMD_WIDTH | simd_match(bytes, '0') << SIMD_WIDTH;
        unsigned eighths = digits & digits << 1;
        eighths &= eighths << 2;
        eighths &= eighths << 4;
        unsigned hits = eighths >> SIMD_WIDTH | (zeros >> (SIMD_WIDTH - 1) &
                                                 (simd_match(bytes, 'x') | simd_match(bytes, 'X')));
        if (!hits)
            continue;
        for (at += __builtin_ctz(hits); at > from && is_word_character(at[-1]);)
            at--;
        return at;
    }
    return end;
}

static bool read_numbers(struct mentions *mentions, struct text line)
{
    enum { FEWEST_BARE_DIGITS = 8, MOST_DIGITS = 16 };
    const char *unread = line.at, *end = text_end(line);
    for (const char *at = line.at; (at = next_word(at, end)) < end;) {
        const char *start = at;
        while (at < end && is_word_character(*at))
            at++;
        struct text digits = text_between(start, at);
        bool has_prefix = text_take(&digits, "0x") || text_take(&digits, "0X");
        struct number number = {0, digits.size, has_prefix, text_between(line.at, start),
                                text_between(at, end)};
        if ((!has_prefix && digits.size < FEWEST_BARE_DIGITS) || digits.size > MOST_DIGITS ||
            !parse_number(digits, 16, &number.value))
            continue;
        size_t count = mentions->count;
        if (!(has_prefix ? read_tool_number : read_pascal_number)(mentions, &number) ||
            (mentions->count == count && !read_event_number(mentions, &number, &unread)))
            return false;
    }
    end_event_line(&mentions->event, text_between(unread, end));
    return true;
}

bool mentions_read(struct mentions *mentions, struct text line)
{
    bool is_perfs;
    mentions->count = 0;
    pool_free(&mentions->names);
    if (!(line = text_trim_end(line)).size)
        return true;
    if (!read_perf_line(mentions, line, &is_perfs) || (!is_perfs && !read_numbers(mentions, line)))
        return false;
    end_tool_line(mentions, line);
    return true;
}

void mentions_free(struct mentions *mentions)
{
    free(mentions->items);
    pool_free(&mentions->names);
}

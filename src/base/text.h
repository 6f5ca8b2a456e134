/* Slices of text. Letter case is ASCII's throughout, so that no result depends on the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(pattern, first) __attribute__((format(gnu_printf, pattern, first)))
#else
#define PRINTF_LIKE(pattern, first) __attribute__((format(printf, pattern, first)))
#endif

struct text {
    const char *at;
    size_t size;
};

/* For "%.*s". Long text is cut, since it only ever goes into a message. */
#define TEXT_ARGS(text) (int)((text).size < 200 ? (text).size : 200), (text).at

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static inline const char *text_end(struct text text)
{
    return text.at + text.size;
}

static inline struct text text_after(struct text text, size_t skipped)
{
    return (struct text){text.at + skipped, text.size - skipped};
}

static inline bool text_has_prefix(struct text text, struct text prefix)
{
    return text.size >= prefix.size &&
           (!prefix.size || memcmp(text.at, prefix.at, prefix.size) == 0);
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.size == b.size && text_has_prefix(a, b);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

static inline bool text_starts(struct text text, const char *prefix)
{
    return text_has_prefix(text, text_of(prefix));
}

static inline bool text_starts_any(struct text text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts(text, prefixes[i]))
            return true;
    return false;
}

static inline bool text_ends(struct text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && text_is(text_after(text, text.size - size), suffix);
}

/* Removes the prefix, if the text has it. */
static inline bool text_take(struct text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    *text = text_after(*text, strlen(prefix));
    return true;
}

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline struct text text_skip_blanks(struct text text)
{
    while (text.size && is_blank(*text.at))
        text = text_after(text, 1);
    return text;
}

static inline struct text text_trim_end(struct text text)
{
    while (text.size && is_blank(text.at[text.size - 1]))
        text.size--;
    return text;
}

static inline struct text text_trim(struct text text)
{
    return text_trim_end(text_skip_blanks(text));
}
/* Removes and returns the next run of characters that are not blank. */
struct text text_take_word(struct text *text);

/* The first or last occurrence, or NULL. */
const char *text_search(struct text text, const char *needle, size_t size);

static inline const char *text_find(struct text text, const char *needle)
{
    return needle[1] || !text.size ? text_search(text, needle, strlen(needle))
                                   : memchr(text.at, *needle, text.size);
}

static inline const char *text_find_last(struct text text, const char *needle)
{
    size_t size = strlen(needle);
    for (size_t end = text.size; end >= size; end--)
        if (text.at[end - size] == needle[0] && memcmp(text.at + end - size, needle, size) == 0)
            return text.at + end - size;
    return NULL;
}

int text_compare_nocase(struct text a, struct text b);
bool text_equal_nocase(struct text a, struct text b);
/* Whether the whole text matches a pattern with * and ?, in any letter case. With `has_sets`,
 * [a-cx] also stands for one of those ASCII characters, and [!a-cx] for any other character. */
bool text_matches(struct text text, struct text pattern, bool has_sets);

/* The size of the UTF-8 character that starts the text, or 0 if none does. */
size_t utf8_size(struct text text);
/* The code point of one whole character. */
uint32_t utf8_value(struct text character);

/* False unless all of the text is digits, in a radix up to 36, and the number fits. */
bool parse_number(struct text word, unsigned radix, uint64_t *number);

/* A NUL does not count as ASCII. */
bool text_is_ascii(struct text text);
bool text_is_utf8(struct text text);
/* The whole characters among the first `size` bytes of a longer text. */
struct text utf8_cut(struct text text, size_t size);

/* A new string from malloc, or NULL. */
char *string_printf(const char *pattern, ...) PRINTF_LIKE(1, 2);
char *string_vprintf(const char *pattern, va_list arguments) PRINTF_LIKE(1, 0);

#endif

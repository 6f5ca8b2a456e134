/* JSON, one value at a time. A value follows a comma unless it is the first of its object or
 * array. */
#include <inttypes.h>

#include "cli/cli.h"

static void put_key(struct buffer *out, const char *key)
{
    if (out->count && !strchr("{[\n", out->items[out->count - 1]))
        put_number(out, ',', 1);
    if (key) {
        put_number(out, '"', 1);
        put_text(out, text_of(key));
        put_text(out, text_of("\":"));
    }
}

/* JSON also ends up on terminals, so it escapes all that they would act on. */
static void put_character(struct buffer *out, struct text character)
{
    uint32_t point = utf8_value(character);
    if (is_control(character)) {
        put_printf(out, "\\u%04" PRIx32, point);
        return;
    }
    if (point == '"' || point == '\\')
        put_number(out, '\\', 1);
    put_text(out, character);
}

void json_text(struct buffer *out, const char *key, struct text value)
{
    put_key(out, key);
    put_number(out, '"', 1);
    for (size_t size; value.size; value = text_after(value, MAX(size, 1))) {
        for (size = 0; size < value.size && value.at[size] > '"' && value.at[size] <= '~' &&
                       value.at[size] != '\\';)
            size++;
        if (size)
            put_bytes(out, value.at, size);
        else
            put_character(out, (size = utf8_size(value)) ? (struct text){value.at, size}
                                                         : text_of("\xEF\xBF\xBD"));
    }
    put_number(out, '"', 1);
}

static void put_word(struct buffer *out, const char *key, const char *word)
{
    put_key(out, key);
    put_text(out, text_of(word));
}

void json_string(struct buffer *out, const char *key, const char *value)
{
    if (value)
        json_text(out, key, text_of(value));
    else
        put_word(out, key, "null");
}

void json_bool(struct buffer *out, const char *key, bool value)
{
    put_word(out, key, value ? "true" : "false");
}

void json_address(struct buffer *out, const char *key, uint64_t value)
{
    put_key(out, key);
    put_printf(out, "\"0x%" PRIx64 "\"", value);
}

void json_counts(struct buffer *out, uint64_t units, uint64_t routines, uint64_t variables,
                 uint64_t lines)
{
    json_number(out, "units", (int64_t)units);
    json_number(out, "routines", (int64_t)routines);
    json_number(out, "variables", (int64_t)variables);
    json_number(out, "lines", (int64_t)lines);
}

void json_number(struct buffer *out, const char *key, int64_t value)
{
    put_key(out, key);
    put_printf(out, "%" PRId64, value);
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    put_key(out, key);
    put_number(out, (uint8_t)bracket, 1);
}

void json_report(struct buffer *out, const m2d_report *report, m2d_level shown)
{
    const m2d_message *message;
    const char *error = NULL;
    json_open(out, "messages", '[');
    for (size_t i = 0; (message = m2d_report_message(report, i)); i++) {
        if (message->level < shown)
            continue;
        if (!error && message->level == M2D_ERROR)
            error = message->cause;
        json_open(out, NULL, '{');
        json_string(out, "level", level_name(message->level));
        json_string(out, "file", message->file);
        json_number(out, "line", (int64_t)message->line);
        json_string(out, "cause", message->cause);
        json_string(out, "remedy", message->remedy);
        put_number(out, '}', 1);
    }
    put_number(out, ']', 1);
    if (error)
        json_string(out, "error", error);
}

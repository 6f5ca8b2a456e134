/* What debuggers and profilers print. */
#include "base/path.h"
#include "symbolize/forms.h"

static bool is_name_character(char c)
{
    return (uint8_t)c > ' ' && !strchr("\"'!@$*:;,<>()[]{}=+/\\|?`", c);
}

/* The characters at the end of the text that can be a file's name. */
static struct text last_name(struct text text)
{
    size_t start = text.size;
    while (start && is_name_character(text.at[start - 1]))
        start--;
    return text_after(text, start);
}

static bool is_hexadecimal(struct text word)
{
    uint64_t number;
    const char *tick = text_find(word, "`"); /* WinDbg parts the halves of a 64-bit number */
    return parse_number(tick ? text_between(word.at, tick) : word, 16, &number);
}

/* The image that VTune has in another column of the row. Empty unless there is just one. */
static struct text image_in_row(struct text row)
{
    struct text image = {0};
    for (const char *dot; (dot = text_find(row, ".")); row = text_between(dot + 1, text_end(row))) {
        const char *end = dot;
        while (end < text_end(row) && is_name_character(*end))
            end++;
        struct text name = last_name(text_between(row.at, end));
        if (has_image_extension(name) && image.size && !text_equal_nocase(name, image))
            return (struct text){0};
        image = has_image_extension(name) ? name : image;
        dot = end - 1;
    }
    return image;
}

/* app+0x1234 and app.exe + 0x1234, and Wine's `in app (+0x1234)`. Not an offset from a symbol, as
 * in ntdll!Start+0x12, nor from a register or a routine, as in [ebp+0x8] and in what we insert. */
static bool read_module_offset(struct mentions *mentions, const struct number *number,
                               struct text before)
{
    bool is_wines = take_last_phrase(&before, "(");
    struct text module = last_name(before), lead = {before.at, before.size - module.size};
    if (!module.size || (lead.size && strchr("!@[<>)$:", lead.at[lead.size - 1])) ||
        text_starts(module, "0x"))
        return true;
    bool is_return = is_wines ? !text_starts(text_skip_blanks(lead), "=>")
                              : mentions->is_in_stack && !text_trim(number->after).size;
    return add_mention(mentions, number,
                       (struct mention){.kind = NUMBER_OFFSET,
                                        .role = is_return ? ROLE_LIKELY_RETURN : ROLE_INSTRUCTION,
                                        .module = module,
                                        .lead = lead.size});
}

bool read_tool_number(struct mentions *mentions, const struct number *number)
{
    enum { WIDEST_ROW = 1024 };
    struct text before = number->before;
    if (take_last_phrase(&before, "+"))
        return read_module_offset(mentions, number, before);
    if (!take_last_phrase(&before, "func@"))
        return true;
    struct text row = text_between(text_end(before) - MIN(before.size, (size_t)WIDEST_ROW),
                                   number->after.at + MIN(number->after.size, (size_t)WIDEST_ROW));
    return add_mention(
        mentions, number,
        (struct mention){.kind = NUMBER_LINKED_ADDRESS, .module = image_in_row(row)});
}

/* A frame ends in module!symbol or module+offset. Only the first kind, or columns of numbers, show
 * that the lines are a stack and no mere list. WinDbg puts its warnings between frames. */
void end_tool_line(struct mentions *mentions, struct text line)
{
    struct text rest = line, first = text_take_word(&rest);
    if (text_is(first, "WARNING:"))
        return;
    size_t start = line.size;
    while (start && !is_blank(line.at[start - 1]))
        start--;
    struct text last = text_after(line, start);
    const char *mark = text_find(last, "!");
    bool has_symbol = mark && mark > last.at && mark + 1 < text_end(last);
    mentions->is_in_stack =
        has_symbol ||
        (text_find(last, "+0x") && (mentions->is_in_stack || (rest.size && is_hexadecimal(first))));
}

/* Removes perf's last column, and returns the file in it. False if the line has no such column. */
static bool take_perf_file(struct text *line, struct text *file)
{
    *file = text_of("");
    if (!text_ends(*line, ")"))
        return text_ends(*line, " [unknown]");
    const char *opening = text_find_last(*line, " (/");
    opening = opening ? opening : text_find_last(*line, " (");
    if (!opening)
        return false;
    *file = text_between(opening + 2, text_end(*line) - 1);
    *line = text_between(line->at, opening);
    return text_starts(*file, "/") || text_starts(*file, "[") || has_image_extension(*file);
}

/* The address follows the event's colon or starts the line, or else precedes the symbol. */
static struct text find_perf_address(struct text line)
{
    const char *colon = text_find_last(line, ": ");
    struct text rest = colon ? text_between(colon + 1, text_end(line)) : line,
                word = text_take_word(&rest);
    bool is_nameless = take_last_phrase(&line, "[unknown]");
    return is_nameless || !is_hexadecimal(word) ? last_name(text_trim_end(line)) : word;
}

/*   app.exe 4711 12.345678: 250000 cpu-clock:u:  401234 [unknown] (/tmp/perf-4711.map)
 * With call chains the first line ends at the colon, and an indented one follows for each frame. */
bool read_perf_line(struct mentions *mentions, struct text line, bool *is_perfs)
{
    struct text rest = line, file, columns = line;
    bool is_in_chain = *line.at == '\t', is_return = is_in_chain && mentions->is_in_call_chain;
    *is_perfs = take_perf_file(&columns, &file);
    mentions->is_in_call_chain = is_in_chain && (*is_perfs || is_return);
    if (!is_in_chain)
        keep_name(&mentions->process,
                  *is_perfs || text_ends(line, ":") ? text_take_word(&rest) : text_of(""));
    if (!*is_perfs)
        return true;
    struct text word = find_perf_address(columns), name = source_path_name(file);
    struct number number = {.before = text_between(line.at, word.size ? word.at : line.at)};
    *is_perfs =
        parse_number(word, 16, &number.value) && (!number.before.size || is_blank(word.at[-1]));
    /* Wine copies most images into memory that has no file. */
    bool is_anonymous = !file.size || text_is(file, "[unknown]") || text_is(file, "//anon") ||
                        text_starts(file, "[anon") ||
                        (text_starts(name, "perf-") && text_ends(name, ".map"));
    if (!*is_perfs || !(is_anonymous || has_image_extension(name)))
        return true;
    number.after = text_between(text_end(word), text_end(line));
    return add_mention(
        mentions, &number,
        (struct mention){.kind = is_in_chain && !is_anonymous ? NUMBER_FILE_OFFSET : NUMBER_ADDRESS,
                         .role = is_return ? ROLE_RETURN : ROLE_INSTRUCTION,
                         .module = is_anonymous ? text_of("") : name,
                         .process = kept_text(&mentions->process)});
}

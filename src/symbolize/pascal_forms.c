/* What Delphi's and Free Pascal's run-time libraries print. */
#include "symbolize/forms.h"

/* Removes a quotation from the start of the text. Mail programs and word processors curl quotes. */
static bool take_quoted(struct text *text, struct text *quoted)
{
    static const struct {
        const char *opening, *closing;
    } quotes[] = {{"'", "'"}, {"\"", "\""}, {"\xE2\x80\x98", "\xE2\x80\x99"}, {"\x91", "\x92"}};
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        const char *closing =
            text_take(text, quotes[i].opening) ? text_find(*text, quotes[i].closing) : NULL;
        if (closing) {
            *quoted = text_between(text->at, closing);
            *text = text_between(closing + strlen(quotes[i].closing), text_end(*text));
            return true;
        }
    }
    return false;
}

/* Access violation at address 00401234 in module 'app.exe' (offset 1234). Delphi translates
 * this. */
static bool is_access_violation(const struct number *number, struct mention *mention,
                                uint64_t *offset)
{
    struct text rest = number->after;
    if (!take_first_phrase(&rest, "in module") && !take_first_phrase(&rest, "in Modul") &&
        !take_first_phrase(&rest, "dans le module"))
        return false;
    *mention = (struct mention){.kind = NUMBER_ADDRESS};
    if (!take_quoted(&rest, &mention->module))
        return false;
    const char *end = take_first_phrase(&rest, "(offset") ? text_find(rest, ")") : NULL;
    if (end && parse_number(text_between(rest.at, end), 16, offset))
        mention->kind = NUMBER_OFFSET;
    return mention->module.size;
}

/* The processor stops at the instruction that fails. Every other error is raised by a call. */
static enum role role_of_error(uint64_t code)
{
    static const uint8_t faults[] = {200, 202, 205, 206, 207, 214, 216, 218};
    return code <= UINT8_MAX && memchr(faults, (int)code, sizeof faults) ? ROLE_INSTRUCTION
                                                                         : ROLE_LIKELY_RETURN;
}

/* `before` is what precedes " at" in one of:
 *   Runtime error 216 at 00401234
 *   An unhandled exception occurred at $00401234:
 *   Exception EAccessViolation in module app.exe at 00001234. */
static bool is_error(struct text before, struct mention *mention)
{
    *mention = (struct mention){.kind = NUMBER_ADDRESS};
    struct text rest = before;
    uint64_t code;
    while (rest.size && is_digit(rest.at[rest.size - 1]))
        rest.size--;
    if (parse_number(text_after(before, rest.size), 10, &code) &&
        take_last_phrase(&rest, "Runtime error")) {
        mention->role = role_of_error(code);
        return true;
    }
    if (take_last_phrase(&before, "exception occurred"))
        return true;
    before = text_after(before, before.size - MIN(before.size, sizeof(struct kept_name)));
    const char *module = text_find_last(before, " in module ");
    if (!module || !text_find(text_between(before.at, module), "xception "))
        return false;
    mention->kind = NUMBER_OFFSET;
    mention->module = text_between(module + strlen(" in module "), text_end(before));
    return true;
}

bool read_pascal_number(struct mentions *mentions, const struct number *number)
{
    struct text before = number->before;
    struct mention mention;
    uint64_t offset = 0;
    if (number->digit_count % 8)
        return true;
    if (is_access_violation(number, &mention, &offset)) {
        if (!add_mention(mentions, number, mention))
            return false;
        if (mention.kind == NUMBER_OFFSET)
            mentions->items[mentions->count - 1].number = offset;
        return true;
    }
    bool has_dollar = take_last_phrase(&before, "$");
    if (has_dollar && !before.size) { /* a frame of a backtrace has a line to itself */
        mention = (struct mention){
            .kind = NUMBER_ADDRESS,
            .role = number->value == mentions->fault.number ? mentions->fault.role : ROLE_RETURN};
        mentions->fault.number = 0;
        return add_mention(mentions, number, mention);
    }
    if (!take_last_phrase(&before, "at") || !is_error(before, &mention))
        return true;
    mentions->fault = (struct mention){.number = number->value, .role = mention.role};
    return add_mention(mentions, number, mention);
}

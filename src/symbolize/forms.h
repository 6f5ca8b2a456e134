/* What the readers of the forms share. Each returns false only when memory runs out. */
#ifndef SYMBOLIZE_FORMS_H
#define SYMBOLIZE_FORMS_H

#include "symbolize/mentions.h"

/* A word of hexadecimal digits, and the rest of its line on either side. */
struct number {
    uint64_t value;
    size_t digit_count;
    bool has_prefix; /* 0x, which is not part of `before` */
    struct text before, after;
};

/* Adds a mention of the number. The caller gives the other fields. */
static inline bool add_mention(struct mentions *mentions, const struct number *number,
                               struct mention mention)
{
    mention.end = (size_t)(number->after.at - number->before.at);
    mention.number = number->value;
    return ARRAY_PUSH(*mentions, mention);
}

/* These two remove a phrase, in any letter case, with the blanks on both sides of it. */
bool take_first_phrase(struct text *text, const char *phrase);
bool take_last_phrase(struct text *text, const char *phrase);

/* Keeps nothing of a name that is too long for a file's. */
void keep_name(struct kept_name *kept, struct text name);

static inline struct text kept_text(const struct kept_name *kept)
{
    return (struct text){kept->characters, kept->size};
}

/* pascal_forms.c: what Delphi's and Free Pascal's run-time libraries print. */
bool read_pascal_number(struct mentions *mentions, const struct number *number);

/* event_forms.c: the Windows event log. `unread` is the start of what has not been searched for a
 * module. */
bool read_event_number(struct mentions *mentions, const struct number *number, const char **unread);
void end_event_line(struct event *event, struct text unread);

/* tool_forms.c: debuggers and profilers. */
bool read_tool_number(struct mentions *mentions, const struct number *number);
void end_tool_line(struct mentions *mentions, struct text line);

/* Sets whether the line is one of perf script's. */
bool read_perf_line(struct mentions *mentions, struct text line, bool *is_perfs);

#endif

/* The Windows event log and Windows Error Reporting. An event names the faulting module, then its
 * time stamp, and then the offset: on one line or on several, in English, German or French. */
#include "symbolize/forms.h"

/* Each phrase has "odul" after its first part. The longer come first. */
static const char *const MODULE_PHRASES[][2] = {{"faulting m", "odule name"},
                                                {"faulting m", "odule"},
                                                {"Fault M", "odule Name"},
                                                {"fehlerhaften M", "oduls"},
                                                {"Nom du m", "odule défaillant"}};
static const char *const STAMP_PHRASES[] = {"time stamp", "Timestamp", "Zeitstempel", "horodatage"};
static const char *const OFFSET_PHRASES[] = {"Fault offset",      "fault address",
                                             "Exception Offset",  "Fehleroffset",
                                             "Décalage d’erreur", "Décalage d'erreur"};

/* What parts a label from its value, also where the event was exported as a table. */
static bool is_punctuation(char c)
{
    return !c || strchr(":,;\"\t", c);
}

static struct text first_value(struct text text)
{
    while (text.size && (*text.at == ' ' || is_punctuation(*text.at)))
        text = text_after(text, 1);
    size_t size = 0;
    while (size < text.size && (text.at[size] == ':' || !is_punctuation(text.at[size])))
        size++;
    return text_trim((struct text){text.at, size});
}

static void note_module(struct event *event, struct text text)
{
    enum { LINES_OF_AN_EVENT = 8 };
    for (const char *at = text.at; (at = text_find(text_between(at, text_end(text)), "odul"));
         at++) {
        for (size_t i = 0; i < COUNT_OF(MODULE_PHRASES); i++) {
            struct text before = text_between(text.at, at), name = text_between(at, text_end(text));
            if (!take_last_phrase(&before, MODULE_PHRASES[i][0]) ||
                !take_first_phrase(&name, MODULE_PHRASES[i][1]) ||
                take_first_phrase(&name, "path:"))
                continue;
            *event = (struct event){.lines_left = LINES_OF_AN_EVENT};
            keep_name(&event->module, first_value(name));
            break;
        }
    }
}

static bool follows_any(const struct number *number, const char *const *phrases, size_t count)
{
    struct text before = number->before;
    while (before.size &&
           (before.at[before.size - 1] == ' ' || is_punctuation(before.at[before.size - 1])))
        before.size--;
    for (size_t i = 0; i < count; i++)
        if (take_last_phrase(&before, phrases[i]))
            return true;
    return false;
}

bool read_event_number(struct mentions *mentions, const struct number *number, const char **unread)
{
    struct event *event = &mentions->event;
    bool is_stamp = follows_any(number, STAMP_PHRASES, COUNT_OF(STAMP_PHRASES));
    if (!is_stamp && !follows_any(number, OFFSET_PHRASES, COUNT_OF(OFFSET_PHRASES)))
        return true;
    note_module(event, text_between(*unread, text_end(number->before)));
    *unread = number->after.at;
    if (!event->lines_left || !event->module.size)
        return true;
    if (is_stamp) {
        event->timestamp = event->has_timestamp ? event->timestamp : (uint32_t)number->value;
        event->has_timestamp = true;
        return true;
    }
    event->lines_left = 0;
    struct text module = kept_text(&event->module);
    return pool_keep(&mentions->names, &module) &&
           add_mention(mentions, number,
                       (struct mention){.kind = NUMBER_OFFSET,
                                        .module = module,
                                        .has_timestamp = event->has_timestamp,
                                        .timestamp = event->timestamp});
}

void end_event_line(struct event *event, struct text unread)
{
    event->lines_left -= event->lines_left > 0;
    note_module(event, unread);
}

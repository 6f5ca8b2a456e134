/* Text for people. Names from the input stay text. */
#include <inttypes.h>

#include "cli/cli.h"

void emit(struct buffer *out, FILE *stream, enum audience audience)
{
    if (out->has_failed)
        fputs("map2dwarf: error: out of memory\n", stderr);
    else if (out->count)
        write_text(stream, (const char *)out->items, out->count, audience);
    out->count = 0;
}

const char *level_name(m2d_level level)
{
    static const char *const levels[] = {[M2D_DETAIL] = "note",
                                         [M2D_HINT] = "hint",
                                         [M2D_WARNING] = "warning",
                                         [M2D_ERROR] = "error"};
    return levels[level];
}

/* MSBuild, and so the IDE, lists a message only if it starts "FILE(LINE): " or "FILE: ". */
static void put_origin(struct buffer *out, const m2d_message *message)
{
    bool is_for_msbuild = OS_IS_WINDOWS && !is_terminal(stderr);
    if (!is_for_msbuild || !message->file)
        put_printf(out, "map2dwarf: ");
    if (!message->file)
        return;
    put_escaped(out, text_of(message->file));
    if (message->line)
        put_printf(out, is_for_msbuild ? "(%" PRIu64 ")" : ":%" PRIu64, message->line);
    put_printf(out, ": ");
}

static void put_message(struct buffer *out, const m2d_message *message)
{
    put_origin(out, message);
    put_printf(out, "%s: ", level_name(message->level));
    put_escaped(out, text_of(message->cause));
    if (message->remedy) {
        put_printf(out, "\n  ");
        put_escaped(out, text_of(message->remedy));
    }
    put_printf(out, "\n");
}

void print_report(const m2d_report *report, m2d_level shown)
{
    struct buffer out = {0};
    const m2d_message *message;
    for (size_t i = 0; (message = m2d_report_message(report, i)); i++)
        if (message->level >= shown)
            put_message(&out, message);
    if (out.count)
        fflush(stdout);
    emit(&out, stderr, FOR_PEOPLE);
    buffer_close(&out);
}

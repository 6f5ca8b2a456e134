/* The verify command. */
#include "cli/cli.h"

static const char *const STATES[] = {
    [M2D_GOOD] = "ok", [M2D_LACKING] = "note", [M2D_WRONG] = "wrong"};

static const char *const BASES[] = {
    [M2D_CHECKED] = "checked", [M2D_TESTED] = "tested", [M2D_EXPECTED] = "expected"};

static void put_for_people(const m2d_finding *finding, void *out)
{
    put_printf(out, "  %-6s %s: ", STATES[finding->state], finding->subject);
    put_escaped(out, text_of(finding->text));
    if (finding->basis != M2D_CHECKED)
        put_printf(out, " (%s)", BASES[finding->basis]);
    put_printf(out, finding->remedy ? "\n         %s\n" : "\n", finding->remedy);
}

static void put_object(const m2d_finding *finding, void *out)
{
    json_open(out, NULL, '{');
    json_string(out, "subject", finding->subject);
    json_string(out, "state", STATES[finding->state]);
    json_string(out, "basis", BASES[finding->basis]);
    json_string(out, "text", finding->text);
    json_string(out, "remedy", finding->remedy);
    put_number(out, '}', 1);
}

bool show_verdict(const struct arguments *arguments, const char *path, struct buffer *out,
                  m2d_report *report)
{
    if (arguments->wants_json) {
        json_open(out, "findings", '[');
        bool is_good = m2d_verify(path, &arguments->options, put_object, out, report);
        put_number(out, ']', 1);
        json_bool(out, "ok", is_good);
        return is_good;
    }
    put_escaped(out, text_of(path));
    put_printf(out, "\n");
    size_t heading_end = out->count;
    bool is_good = m2d_verify(path, &arguments->options, put_for_people, out, report);
    if (out->count == heading_end || (is_good && arguments->shown > M2D_HINT))
        out->count = 0;
    return is_good;
}

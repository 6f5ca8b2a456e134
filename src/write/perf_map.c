/* The symbol map that perf reads from /tmp/perf-PID.map: "START SIZE NAME" for each routine. */
#include "write/outputs.h"

enum { START_DIGITS = 16, SIZE_DIGITS = 9, NAME_AT = START_DIGITS + 1 + SIZE_DIGITS + 1 };

static const char DIGITS[] = "0123456789abcdef";

static uint8_t *store_hex(uint8_t *at, uint64_t value, unsigned digits)
{
    while (digits--)
        *at++ = (uint8_t)DIGITS[value >> 4 * digits & 0xF];
    *at++ = ' ';
    return at;
}

static void put_routine(const struct routine *routine, uint64_t base, struct buffer *out)
{
    uint8_t *at = buffer_room(out, NAME_AT + routine->name.size + 1);
    if (!at)
        return;
    at = store_hex(store_hex(at, base + routine->start, START_DIGITS), routine->size, SIZE_DIGITS);
    /* A line end in a name would start a symbol of its own. */
    for (size_t i = 0; i < routine->name.size; i++)
        *at++ = (uint8_t)routine->name.at[i] < ' ' ? '?' : (uint8_t)routine->name.at[i];
    *at++ = '\n';
    buffer_advance(out, at);
    buffer_drain(out);
}

static bool write_perf_map(const struct build *build, struct staged *staged, m2d_report *report)
{
    uint64_t base;
    if (!run_time_base(build, &base, staged->path, report))
        return false;
    struct stream stream;
    struct buffer *out = stream_open(&stream, staged, 0, report);
    FOR_EACH (const struct routine, routine, build->model->routines)
        put_routine(routine, base, out);
    return buffer_close(out);
}

/* The format has no comments, so ours are known by the widths of their numbers, and hold no id. */
static bool has_mark(const struct view *file, struct digest *id)
{
    (void)id;
    char start[NAME_AT + 1] = "";
    return view_peek(file, 0, start, NAME_AT) && strspn(start, DIGITS) == START_DIGITS &&
           strspn(start + START_DIGITS + 1, DIGITS) == SIZE_DIGITS;
}

const struct output_kind PERF_MAP_OUTPUT = {
    .option = "perf-map",
    .key = "perf_map",
    .extension = ".perf-map",
    .option_at = offsetof(m2d_options, perf_map),
    .outcome_at = offsetof(m2d_outcome, perf_map),
    .has_mark = has_mark,
    .write = write_perf_map,
};

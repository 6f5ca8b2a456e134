/* The convert and strip commands: a line or a JSON object for each image, progress, and a
 * summary. */
#include <inttypes.h>

#include "cli/cli.h"
#include "write/outputs.h"

enum { BAR_WIDTH = 30 };

struct display {
    const struct arguments *arguments;
    struct buffer out;
    struct buffer skipped; /* a line for each such image, for the summary */
    size_t counts[M2D_FAILED + 1];
    bool is_batch, shows_progress;
    size_t bar_size; /* of the bar that is on the screen */
};

static void put_count(struct buffer *out, uint64_t count, const char *noun)
{
    put_printf(out, "%" PRIu64 " %s%s, ", count, noun, count == 1 ? "" : "s");
}

static const char *status_name(const struct arguments *arguments, m2d_status status)
{
    if (status != M2D_DONE)
        return status == M2D_SKIPPED ? "skipped" : "failed";
    return arguments->command == COMMAND_STRIP ? "restored" : "converted";
}

static void put_line(struct buffer *out, const struct arguments *arguments,
                     const m2d_outcome *outcome)
{
    put_escaped(out, text_of(outcome->output ? outcome->output : outcome->image));
    put_printf(out, ": ");
    if (arguments->command == COMMAND_STRIP) {
        put_printf(out, "original restored, %" PRId64 " bytes removed", -outcome->bytes_added);
    } else {
        put_count(out, outcome->units, "unit");
        put_count(out, outcome->routines, "routine");
        put_count(out, outcome->lines, "line");
        put_printf(out, "%" PRId64 " bytes %s", imaxabs(outcome->bytes_added),
                   outcome->bytes_added < 0 ? "removed" : "added");
        for (size_t i = 0, shown = 0; i < OUTPUT_KIND_COUNT; i++) {
            const char *path = output_path(OUTPUT_KINDS[i], outcome);
            if (path) {
                put_printf(out, shown++ ? ", " : "; wrote ");
                put_escaped(out, text_of(path));
            }
        }
    }
    put_printf(out, arguments->options.dry_run ? " (dry run)\n" : "\n");
}

static void put_object(struct buffer *out, const struct arguments *arguments,
                       const m2d_outcome *outcome)
{
    json_open(out, NULL, '{');
    json_string(out, "image", outcome->image);
    json_string(out, "status", status_name(arguments, outcome->status));
    json_string(out, "source", outcome->source);
    json_string(out, "output", outcome->output);
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        json_string(out, OUTPUT_KINDS[i]->key, output_path(OUTPUT_KINDS[i], outcome));
    json_counts(out, outcome->units, outcome->routines, outcome->variables, outcome->lines);
    json_number(out, "bytes_added", outcome->bytes_added);
    json_report(out, &outcome->report, MIN(arguments->shown, M2D_HINT));
    put_printf(out, "}\n");
}

/* Blanks and a carriage return work on every console; escape sequences do not. */
static void erase_bar(struct display *display)
{
    if (display->bar_size)
        put_printf(&display->out, "\r%*s\r", (int)display->bar_size, "");
    display->bar_size = 0;
    emit(&display->out, stderr, FOR_PEOPLE);
}

static void draw_bar(struct display *display, size_t done, size_t total)
{
    put_printf(&display->out, "[");
    for (size_t i = 0; i < BAR_WIDTH; i++)
        put_number(&display->out, i < done * BAR_WIDTH / total ? '#' : '-', 1);
    put_printf(&display->out, "] %zu/%zu", done, total);
    display->bar_size = display->out.count;
    fflush(stdout);
    emit(&display->out, stderr, FOR_PEOPLE);
}

static void show_outcome(const m2d_outcome *outcome, void *context)
{
    struct display *display = context;
    const struct arguments *arguments = display->arguments;
    display->counts[outcome->status]++;
    erase_bar(display);
    if (outcome->status == M2D_SKIPPED && !arguments->wants_json) {
        put_escaped(&display->skipped, text_of(outcome->image));
        put_printf(&display->skipped, ": skipped, since it %s\n",
                   arguments->command == COMMAND_STRIP ? "was not converted"
                   : outcome->source
                       ? "has only its compiler's own debug data; name it to convert it"
                       : "has no debug source");
    }
    print_report(&outcome->report, arguments->shown);
    if (arguments->wants_json)
        put_object(&display->out, arguments, outcome);
    else if (outcome->status == M2D_DONE && arguments->shown <= M2D_HINT)
        put_line(&display->out, arguments, outcome);
    emit(&display->out, stdout, arguments->wants_json ? FOR_PROGRAMS : FOR_PEOPLE);
    if (display->shows_progress)
        draw_bar(display, outcome->index + 1, outcome->total);
}

static void show_summary(struct display *display)
{
    const struct arguments *arguments = display->arguments;
    erase_bar(display);
    if (!display->is_batch || arguments->shown > M2D_HINT ||
        (arguments->wants_json && !display->shows_progress))
        return;
    emit(&display->skipped, stdout, FOR_PEOPLE);
    for (m2d_status status = M2D_DONE; status <= M2D_FAILED; status++)
        put_printf(&display->out, "%s%zu %s", status ? ", " : "", display->counts[status],
                   status_name(arguments, status));
    put_printf(&display->out, "%s%s\n",
               was_interrupted() ? "; interrupted, and the rest are untouched" : "",
               arguments->options.dry_run ? " (dry run)" : "");
    emit(&display->out, arguments->wants_json ? stderr : stdout, FOR_PEOPLE);
}

static bool should_stop(void *context)
{
    (void)context;
    return was_interrupted();
}

int run_conversion(struct arguments *arguments)
{
    struct display display = {.arguments = arguments, .is_batch = is_batch(arguments)};
    display.shows_progress =
        display.is_batch && arguments->shown <= M2D_HINT && is_terminal(stderr);
    m2d_options options = arguments->options;
    options.on_outcome = show_outcome;
    options.should_stop = should_stop;
    options.context = &display;
    catch_interrupts();
    bool succeeded = (arguments->command == COMMAND_STRIP ? m2d_strip : m2d_convert)(
        arguments->operands, &options);
    show_summary(&display);
    buffer_close(&display.skipped);
    return buffer_close(&display.out) && succeeded ? EXIT_DONE : EXIT_FAILED;
}

/* The convert and strip commands. */
#include <inttypes.h>

#include "cli/cli.h"

static void put_count(struct buffer *out, uint64_t count, const char *noun)
{
    put_printf(out, "%" PRIu64 " %s%s, ", count, noun, count == 1 ? "" : "s");
}

static void put_summary(struct buffer *out, const struct arguments *arguments,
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
        put_printf(out, "%" PRId64 " bytes added", outcome->bytes_added);
    }
    put_printf(out, "\n");
}

static void show_outcome(const m2d_outcome *outcome, void *context)
{
    const struct arguments *arguments = context;
    struct buffer out = {0};
    print_report(&outcome->report, arguments->shown);
    if (outcome->status == M2D_DONE && arguments->shown <= M2D_HINT)
        put_summary(&out, arguments, outcome);
    emit(&out, stdout);
    buffer_close(&out);
}

static bool should_stop(void *context)
{
    (void)context;
    return was_interrupted();
}

int run_conversion(struct arguments *arguments)
{
    m2d_options *options = &arguments->options;
    options->on_outcome = show_outcome;
    options->should_stop = should_stop;
    options->context = arguments;
    catch_interrupts();
    bool succeeded = (arguments->command == COMMAND_STRIP ? m2d_strip : m2d_convert)(
        arguments->operands, options);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}

/* The symbolize command. */
#include "cli/cli.h"

enum { INPUT_SIZE = 64 << 10 };

static void write_out(const char *bytes, size_t size, void *context)
{
    (void)context;
    write_text(stdout, bytes, size, FOR_PROGRAMS);
    fflush(stdout);
}

int run_symbolize(const struct arguments *arguments)
{
    char input[INPUT_SIZE];
    m2d_report report = {0};
    m2d_symbolizer *symbolizer =
        m2d_symbolizer_new(arguments->operands, &arguments->options, write_out, NULL, &report);
    bool succeeded = symbolizer;
    ptrdiff_t size = 1;
    use_binary_streams();
    while (succeeded && size > 0 && !ferror(stdout)) {
        print_report(&report, arguments->shown);
        m2d_report_free(&report);
        size = read_input(input, sizeof input);
        succeeded = m2d_symbolize(symbolizer, input, (size_t)MAX(size, 0), &report);
    }
    print_report(&report, arguments->shown);
    m2d_report_free(&report);
    m2d_symbolizer_free(symbolizer);
    if (size < 0)
        fputs("map2dwarf: error: cannot read standard input\n", stderr);
    return succeeded && size >= 0 ? EXIT_DONE : EXIT_FAILED;
}

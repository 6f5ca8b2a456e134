#include "cli/cli.h"

/* One file that fails stops no other. */
static int show_each(const struct arguments *arguments,
                     bool (*show)(const struct arguments *, const char *, struct buffer *,
                                  m2d_report *))
{
    struct buffer out = {0};
    bool succeeded = true;
    for (size_t i = 0; i < arguments->operands.count; i++) {
        m2d_report report = {0};
        if (arguments->wants_json) {
            json_open(&out, NULL, '{');
            json_string(&out, "file", arguments->operands.items[i]);
        }
        succeeded &= show(arguments, arguments->operands.items[i], &out, &report);
        if (arguments->wants_json) {
            json_report(&out, &report, arguments->shown);
            put_printf(&out, "}\n");
        }
        emit(&out, stdout);
        print_report(&report, arguments->shown);
        m2d_report_free(&report);
    }
    return buffer_close(&out) && succeeded ? EXIT_DONE : EXIT_FAILED;
}

static int run_command(struct arguments *arguments)
{
    if (arguments->wants_help)
        print_help();
    else if (arguments->wants_version)
        puts("map2dwarf " M2D_VERSION);
    else if (arguments->command == COMMAND_LOOKUP)
        return run_lookup(arguments);
    else if (arguments->command == COMMAND_INFO || arguments->command == COMMAND_VERIFY)
        return show_each(arguments, arguments->command == COMMAND_INFO ? show_info : show_verdict);
    else
        return run_conversion(arguments);
    return EXIT_DONE;
}

static int run_words(int count, char **words)
{
    if (count && is_named_map2pdb(words[0]))
        return run_map2pdb(count - 1, words + 1);
    if (count > 1 && strcmp(words[1], "map2pdb") == 0)
        return run_map2pdb(count - 2, words + 2);
    struct arguments arguments;
    int status = parse_arguments(&arguments, count, words) ? run_command(&arguments) : EXIT_USAGE;
    arguments_free(&arguments);
    return status;
}

int run_program(int count, char **words)
{
    int status = run_words(count, words);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fputs("map2dwarf: error: cannot write to standard output\n", stderr);
    return status ? status : EXIT_FAILED;
}

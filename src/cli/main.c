#include "cli/cli.h"

static int run_command(struct arguments *arguments)
{
    if (arguments->wants_help)
        print_help();
    else if (arguments->wants_version)
        puts("map2dwarf " M2D_VERSION);
    else
        return run_conversion(arguments);
    return EXIT_DONE;
}

int run_program(int count, char **words)
{
    struct arguments arguments;
    int status = parse_arguments(&arguments, count, words) ? run_command(&arguments) : EXIT_USAGE;
    arguments_free(&arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fputs("map2dwarf: error: cannot write to standard output\n", stderr);
    return status ? status : EXIT_FAILED;
}

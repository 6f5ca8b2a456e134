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

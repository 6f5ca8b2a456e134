#include "cli/cli.h"
#include "io/folder.h"

typedef bool show_file(const struct arguments *arguments, const char *path, struct buffer *out,
                       m2d_report *report);

struct showing {
    const struct arguments *arguments;
    show_file *show;
    struct buffer out;
    bool has_failed;
};

static void show_one(const char *path, void *context)
{
    struct showing *showing = context;
    const struct arguments *arguments = showing->arguments;
    struct buffer *out = &showing->out;
    m2d_report report = {0};
    if (arguments->wants_json) {
        json_open(out, NULL, '{');
        json_string(out, "file", path);
    }
    showing->has_failed |= !showing->show(arguments, path, out, &report);
    if (arguments->wants_json) {
        json_report(out, &report, arguments->shown);
        put_printf(out, "}\n");
    }
    emit(out, stdout, FOR_PROGRAMS);
    print_report(&report, arguments->shown);
    m2d_report_free(&report);
}

/* One file that fails stops no other. A folder stands for the images below it. */
static int show_each(struct arguments *arguments, show_file *show)
{
    struct showing showing = {.arguments = arguments, .show = show};
    arguments->options.listings = m2d_listings_new();
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *path = arguments->operands.items[i];
        m2d_report report = {0};
        if (!is_folder(path))
            show_one(path, &showing);
        else if (!m2d_list_images(path, show_one, &showing, &report))
            showing.has_failed = true;
        print_report(&report, arguments->shown);
        m2d_report_free(&report);
    }
    m2d_listings_free(arguments->options.listings);
    return buffer_close(&showing.out) && !showing.has_failed ? EXIT_DONE : EXIT_FAILED;
}

static int run_command(struct arguments *arguments)
{
    if (arguments->wants_help)
        print_help(arguments->command);
    else if (arguments->wants_version)
        puts("map2dwarf " M2D_VERSION);
    else if (arguments->command == COMMAND_LOOKUP)
        return run_lookup(arguments);
    else if (arguments->command == COMMAND_SYMBOLIZE)
        return run_symbolize(arguments);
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

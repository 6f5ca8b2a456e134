/* map2pdb's command line, translated into options of the same library. */
#include "base/path.h"
#include "base/report.h"
#include "cli/cli.h"

struct switches {
    const char *source, *image;
    bool binds, pauses, wants_help;
    size_t file_count;
};

static const char HELP[] =
    "Usage: map2pdb [OPTION]... MAP      write a PDB; this is map2dwarf " M2D_VERSION "\n\n"
    "  -pdb[:FILE]      the PDB to write (default: beside the map)\n"
    "  -bind[:FILE]     bind the image to it (default: the image beside the map)\n"
    "  -include:LIST    keep only these units or segments, parted by ;\n"
    "  -exclude:LIST    leave these out\n"
    "  -format:NAME     map or jdbg; the content decides in any case\n"
    "  -blocksize:N     the PDB's block size (default: 4096)\n"
    "  -v, -debug       print what was chosen and dropped\n"
    "  -pause           wait for Enter at the end\n"
    "  -force, -encoding:NAME, -keep-overlay, -drop-signature    as in map2dwarf --help\n";

bool is_named_map2pdb(const char *program)
{
    return text_equal_nocase(name_stem(text_of(path_name(program))), text_of("map2pdb"));
}

/* Whether the word is that switch, in any letter case. Sets the value after a colon, or NULL. */
static bool is_switch(const char *word, const char *name, const char **value)
{
    size_t size = strcspn(word, ":");
    *value = word[size] && word[size + 1] ? word + size + 1 : NULL;
    return text_equal_nocase((struct text){word, size}, text_of(name));
}

static bool apply_valued(struct arguments *arguments, struct switches *switches, const char *word)
{
    m2d_options *options = &arguments->options;
    const char *value;
    uint64_t number = 0;
    if (is_switch(word, "pdb", &value)) {
        options->pdb.path = value;
    } else if (is_switch(word, "bind", &value)) {
        switches->binds = true;
        switches->image = value;
    } else if (is_switch(word, "include", &value)) {
        return !value || append_word(&arguments->include, &options->include, value);
    } else if (is_switch(word, "exclude", &value)) {
        return !value || append_word(&arguments->exclude, &options->exclude, value);
    } else if (is_switch(word, "encoding", &value)) {
        options->encoding = value;
    } else if (is_switch(word, "blocksize", &value)) {
        if (!value || !parse_number(text_of(value), 10, &number) || number > UINT32_MAX)
            return usage_error("-blocksize takes a number, as in -blocksize:4096");
        options->pdb_block_size = (uint32_t)number;
    } else if (is_switch(word, "format", &value)) {
        return (value && (text_equal_nocase(text_of(value), text_of("map")) ||
                          text_equal_nocase(text_of(value), text_of("jdbg")))) ||
               usage_error("-format takes map or jdbg");
    } else if (is_switch(word, "yaml", &value)) {
        return usage_error(
            "there is no -yaml: write the PDB, and run `llvm-pdbutil pdb2yaml --all` on it");
    } else {
        /* map2pdb ignores them, and build scripts may rely on that. */
        m2d_report report = {0};
        NOTE(&report, M2D_WARNING, NULL,
             "the unknown option -%s is ignored\nRun map2pdb -h for the options.", word);
        print_report(&report, M2D_WARNING);
        m2d_report_free(&report);
    }
    return true;
}

static bool apply_switch(struct arguments *arguments, struct switches *switches, const char *word)
{
    bool is_verbose = false;
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {
        {"v", &is_verbose},
        {"verbose", &is_verbose},
        {"debug", &is_verbose},
        {"pause", &switches->pauses},
        {"h", &switches->wants_help},
        {"?", &switches->wants_help},
        {"help", &switches->wants_help},
        {"force", &arguments->options.force},
        {"keep-overlay", &arguments->options.keep_overlay},
        {"drop-signature", &arguments->options.drop_signature},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (text_equal_nocase(text_of(word), text_of(flags[i].name))) {
            *flags[i].flag = true;
            arguments->shown = is_verbose ? M2D_DETAIL : arguments->shown;
            return true;
        }
    }
    return apply_valued(arguments, switches, word);
}

static bool parse_switches(struct arguments *arguments, struct switches *switches, int count,
                           char **words)
{
    bool is_sound = true;
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (*word == '-' || (OS_IS_WINDOWS && *word == '/')) {
            is_sound &= apply_switch(arguments, switches, word + 1 + (word[1] == '-'));
        } else {
            switches->source = word;
            switches->file_count++;
        }
    }
    return is_sound &&
           (switches->file_count <= 1 ||
            usage_error("map2pdb takes one map, and %zu were named", switches->file_count));
}

static int translate(struct arguments *arguments, const struct switches *switches)
{
    m2d_options *options = &arguments->options;
    char *beside_map = path_with_extension(switches->source, ".pdb");
    options->pdb = (m2d_side_file){true, options->pdb.path ? options->pdb.path : beside_map};
    /* map2pdb stores the path as it was given. One that we derived must not name the user. */
    const char *path = options->pdb.path;
    bool names_user =
        path == beside_map && path && without_profile_folder(text_of(path)).at != path;
    options->pdb_path = switches->binds && !names_user ? path : NULL;
    options->no_dwarf = true;
    options->read_only = !switches->binds;
    options->source = switches->image ? switches->source : NULL;
    arguments->operands = (m2d_list){switches->image ? &switches->image : &switches->source, 1};
    int status = !beside_map              ? EXIT_FAILED
                 : check_options(options) ? run_conversion(arguments)
                                          : EXIT_USAGE;
    free(beside_map);
    return status;
}

int run_map2pdb(int count, char **words)
{
    struct arguments arguments = {.shown = M2D_HINT};
    struct switches switches = {0};
    int status = parse_switches(&arguments, &switches, count, words) ? EXIT_DONE : EXIT_USAGE;
    if (!status && (switches.wants_help || !switches.source))
        fputs(HELP, stdout);
    else if (!status)
        status = translate(&arguments, &switches);
    arguments_free(&arguments);
    if (switches.pauses) {
        puts("Press Enter to continue");
        fflush(stdout);
        getchar();
    }
    return status;
}

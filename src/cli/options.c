/* Reads the command line. */
#include <getopt.h>

#include "cli/cli.h"
#include "io/folder.h"
#include "write/outputs.h"

static const char *const COMMANDS[] = {[COMMAND_CONVERT] = "a conversion",
                                       [COMMAND_STRIP] = "strip",
                                       [COMMAND_INFO] = "info",
                                       [COMMAND_LOOKUP] = "lookup",
                                       [COMMAND_VERIFY] = "verify",
                                       [COMMAND_SYMBOLIZE] = "symbolize"};

enum {
    CONVERT = 1 << COMMAND_CONVERT,
    STRIP = 1 << COMMAND_STRIP,
    LOOKUP = 1 << COMMAND_LOOKUP,
    VERIFY = 1 << COMMAND_VERIFY,
    SYMBOLIZE = 1 << COMMAND_SYMBOLIZE,
    ANY = 0xFF
};

/* Options with no short form. */
enum {
    ENCODING = 256,
    KEEP_OVERLAY,
    DROP_SIGNATURE,
    INCLUDE,
    EXCLUDE,
    SOURCE_DIR,
    SHORT_NAMES,
    PDB_PATH,
    NO_DWARF,
    NO_FRAMES,
    PAGE_ALIGN,
    SYMBOL_STORE,
    SYMBOLS_DIR,
    DROP_DEBUG_DATA,
    PATH_MAP,
    FORCE,
    LOAD_ADDRESS,
    READ_ONLY,
    RVA,
    VARIABLES,
    JSON,
    VERSION,
    FIRST_OUTPUT /* one follows for each of OUTPUT_KINDS */
};

struct known_option {
    const char *name;
    int has_value, key;
    unsigned commands;
};

static const struct known_option FIXED_OPTIONS[] = {
    {"from", required_argument, 'f', ANY & ~STRIP},
    {"output", required_argument, 'o', CONVERT | STRIP},
    {"encoding", required_argument, ENCODING, ANY & ~STRIP},
    {"keep-overlay", no_argument, KEEP_OVERLAY, CONVERT},
    {"drop-signature", no_argument, DROP_SIGNATURE, CONVERT | STRIP},
    {"include", required_argument, INCLUDE, CONVERT},
    {"exclude", required_argument, EXCLUDE, CONVERT},
    {"source-dir", required_argument, SOURCE_DIR, CONVERT},
    {"short-names", no_argument, SHORT_NAMES, CONVERT},
    {"pdb-path", required_argument, PDB_PATH, CONVERT},
    {"no-dwarf", no_argument, NO_DWARF, CONVERT},
    {"no-frames", no_argument, NO_FRAMES, CONVERT},
    {"page-align", no_argument, PAGE_ALIGN, CONVERT},
    {"symbol-store", required_argument, SYMBOL_STORE, ANY & ~STRIP},
    {"symbols-dir", required_argument, SYMBOLS_DIR, CONVERT},
    {"drop-debug-data", no_argument, DROP_DEBUG_DATA, CONVERT},
    {"path-map", required_argument, PATH_MAP, CONVERT},
    {"force", no_argument, FORCE, CONVERT | STRIP},
    {"load-address", required_argument, LOAD_ADDRESS, CONVERT | LOOKUP | SYMBOLIZE},
    {"read-only", no_argument, READ_ONLY, CONVERT},
    {"rva", no_argument, RVA, LOOKUP},
    {"variables", no_argument, VARIABLES, LOOKUP},
    {"jobs", required_argument, 'j', ANY},
    {"dry-run", no_argument, 'n', CONVERT | STRIP},
    {"json", no_argument, JSON, ANY & ~SYMBOLIZE},
    {"quiet", no_argument, 'q', ANY},
    {"verbose", no_argument, 'v', ANY},
    {"help", no_argument, 'h', ANY},
    {"version", no_argument, VERSION, ANY},
};
static const char SHORT_OPTIONS[] = ":f:o:j:nqvh";

enum { OPTION_COUNT = COUNT_OF(FIXED_OPTIONS) + OUTPUT_KIND_COUNT };

_Static_assert(OPTION_COUNT <= 64, "the options that were given are the bits of one number");

static struct known_option option_at(size_t index)
{
    if (index < COUNT_OF(FIXED_OPTIONS))
        return FIXED_OPTIONS[index];
    size_t output = index - COUNT_OF(FIXED_OPTIONS);
    return (struct known_option){OUTPUT_KINDS[output]->option, optional_argument,
                                 FIRST_OUTPUT + (int)output, CONVERT};
}

bool option_applies(struct text name, enum command command)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (text_is(name, option_at(i).name))
            return option_at(i).commands >> command & 1;
    return false;
}

bool usage_error(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *cause = string_vprintf(pattern, arguments);
    va_end(arguments);
    m2d_message message = {M2D_ERROR, NULL, 0, cause ? cause : pattern,
                           "Run map2dwarf --help for usage."};
    print_report(&(m2d_report){.items = &message, .count = 1}, M2D_ERROR);
    free(cause);
    return false;
}

bool append_word(struct words *words, m2d_list *list, const char *word)
{
    if (!ARRAY_PUSH(*words, word))
        return usage_error("out of memory");
    *list = (m2d_list){words->items, words->count};
    return true;
}

bool parse_address(struct text word, uint64_t *address)
{
    if (!text_take(&word, "0x") && !text_take(&word, "0X"))
        text_take(&word, "$");
    return parse_number(word, 16, address);
}

static bool parse_jobs(const char *value, unsigned *jobs)
{
    uint64_t count;
    bool is_number = parse_number(text_of(value), 10, &count);
    *jobs = (unsigned)MIN(count, UINT16_MAX);
    return (is_number && count) || usage_error("-j takes a number from 1 up, not \"%s\"", value);
}

static bool *flag_of(struct arguments *arguments, int key)
{
    m2d_options *options = &arguments->options;
    switch (key) {
    case KEEP_OVERLAY:
        return &options->keep_overlay;
    case DROP_SIGNATURE:
        return &options->drop_signature;
    case SHORT_NAMES:
        return &options->short_names;
    case NO_DWARF:
        return &options->no_dwarf;
    case NO_FRAMES:
        return &options->no_frames;
    case PAGE_ALIGN:
        return &options->page_align;
    case DROP_DEBUG_DATA:
        return &options->drop_debug_data;
    case FORCE:
        return &options->force;
    case READ_ONLY:
        return &options->read_only;
    case RVA:
        return &arguments->takes_rvas;
    case VARIABLES:
        return &arguments->wants_variables;
    case 'n':
        return &options->dry_run;
    case JSON:
        return &arguments->wants_json;
    case 'h':
        return &arguments->wants_help;
    default:
        return &arguments->wants_version;
    }
}

static bool apply(struct arguments *arguments, int key, const char *value)
{
    m2d_options *options = &arguments->options;
    if (key >= FIRST_OUTPUT) {
        m2d_side_file wish = {true, value};
        memcpy((char *)options + OUTPUT_KINDS[key - FIRST_OUTPUT]->option_at, &wish, sizeof wish);
        return true;
    }
    switch (key) {
    case 'f':
        return append_word(&arguments->sources, &options->more_sources, value);
    case 'o':
        options->output = value;
        return true;
    case ENCODING:
        options->encoding = value;
        return true;
    case LOAD_ADDRESS:
        return (parse_address(text_of(value), &options->load_address) && options->load_address) ||
               usage_error("--load-address takes an address in hexadecimal, not \"%s\"", value);
    case PDB_PATH:
        options->pdb_path = value;
        return true;
    case SYMBOL_STORE:
        options->symbol_store = value;
        return true;
    case SYMBOLS_DIR:
        options->symbols_dir = value;
        return true;
    case PATH_MAP:
        return append_word(&arguments->path_maps, &options->path_maps, value);
    case INCLUDE:
        return append_word(&arguments->include, &options->include, value);
    case EXCLUDE:
        return append_word(&arguments->exclude, &options->exclude, value);
    case SOURCE_DIR:
        return append_word(&arguments->source_dirs, &options->source_dirs, value);
    case 'j':
        return parse_jobs(value, &options->jobs);
    case 'q':
    case 'v':
        arguments->shown = key == 'q' ? M2D_WARNING : M2D_DETAIL;
        return true;
    default:
        *flag_of(arguments, key) = true;
        return true;
    }
}

/* Sets the bit of each option that was given in `given`. */
static bool parse_options(struct arguments *arguments, int count, char **words, uint64_t *given)
{
    struct option table[OPTION_COUNT + 1] = {{0}};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        table[i] =
            (struct option){option_at(i).name, option_at(i).has_value, NULL, option_at(i).key};
    opterr = 0;
    for (int key; (key = getopt_long(count, words, SHORT_OPTIONS, table, NULL)) != -1;) {
        if (key == ':')
            return usage_error("option %s needs a value", words[optind - 1]);
        if (key == '?' && optopt > 0 && optopt < ENCODING && !strchr(SHORT_OPTIONS, optopt))
            return usage_error("unknown option -%c", optopt);
        if (key == '?')
            return usage_error("unknown option %s", words[optind - 1]);
        for (size_t i = 0; i < OPTION_COUNT; i++)
            *given |= (uint64_t)(option_at(i).key == key) << i;
        if (!apply(arguments, key, optarg))
            return false;
    }
    arguments->operands = (m2d_list){(const char *const *)words + optind, (size_t)(count - optind)};
    return true;
}

static void take_command(struct arguments *arguments)
{
    m2d_list *operands = &arguments->operands;
    for (size_t i = COMMAND_CONVERT + 1; i < COUNT_OF(COMMANDS) && operands->count; i++) {
        if (strcmp(operands->items[0], COMMANDS[i]) == 0) {
            arguments->command = (enum command)i;
            *operands = (m2d_list){operands->items + 1, operands->count - 1};
            return;
        }
    }
}

static bool expand_operands(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->operands.count; i++)
        if (!expand_wildcards(arguments->operands.items[i], &arguments->expanded))
            return usage_error("out of memory");
    arguments->operands =
        (m2d_list){(const char *const *)arguments->expanded.items, arguments->expanded.count};
    return true;
}

bool is_batch(const struct arguments *arguments)
{
    return arguments->operands.count > 1 || is_folder(arguments->operands.items[0]);
}

bool check_options(const m2d_options *options)
{
    m2d_report report = {0};
    bool is_sound = m2d_check_options(options, &report);
    print_report(&report, M2D_WARNING);
    m2d_report_free(&report);
    return is_sound;
}

static bool check_arguments(const struct arguments *arguments, uint64_t given)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if ((given >> i & 1) && !(option_at(i).commands >> arguments->command & 1))
            return usage_error("--%s does not apply to %s", option_at(i).name,
                               COMMANDS[arguments->command]);
    const m2d_options *options = &arguments->options;
    if (arguments->command == COMMAND_SYMBOLIZE)
        return check_options(options);
    if (!arguments->operands.count)
        return usage_error("no file was named");
    bool names_one_file = options->pdb_path;
    for (size_t i = 0; i < options->more_sources.count; i++)
        names_one_file |= !is_folder(options->more_sources.items[i]);
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        names_one_file |= output_wish(OUTPUT_KINDS[i], options).path != NULL;
    if (names_one_file && arguments->command != COMMAND_LOOKUP && is_batch(arguments))
        return usage_error(
            "an option names the file of one image, and several images or a folder were given");
    if (arguments->takes_rvas && options->load_address)
        return usage_error("--rva and --load-address exclude each other");
    return check_options(options);
}

bool parse_arguments(struct arguments *arguments, int count, char **words)
{
    uint64_t given = 0;
    *arguments = (struct arguments){.shown = M2D_HINT};
    if (!parse_options(arguments, count, words, &given))
        return false;
    take_command(arguments);
    if (arguments->wants_help || arguments->wants_version)
        return true;
    static const char *const here[] = {"."};
    if (arguments->command == COMMAND_SYMBOLIZE && !arguments->operands.count &&
        !arguments->sources.count && !arguments->options.symbol_store)
        arguments->operands = (m2d_list){here, 1};
    return (!OS_IS_WINDOWS || expand_operands(arguments)) && check_arguments(arguments, given);
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->sources.items);
    free(arguments->include.items);
    free(arguments->exclude.items);
    free(arguments->source_dirs.items);
    free(arguments->path_maps.items);
    paths_free(&arguments->expanded);
}

/* The help: all of it, or the part that is about one command. */
#include "cli/cli.h"

// clang-format off
static const struct {
    const char *synopsis, *purpose, *details;
} COMMAND_HELP[] = {
    [COMMAND_CONVERT] = {"[OPTION]... PATH...", "add debug information to an image or a folder",
        "`map2dwarf app.exe` finds app.map, and replaces app.exe with an image in which profilers\n"
        "resolve each address to its routine, file and line. `map2dwarf COMMAND --help` has more.\n"},
    [COMMAND_STRIP] = {"strip IMAGE...", "give the original image back, byte for byte",
        "IMAGE may be a folder. An image that was edited after its conversion is refused.\n"},
    [COMMAND_INFO] = {"info FILE...", "say what debug information a file holds",
        "FILE is an image, a map, a PDB, a .debug, a .tds, a .jdbg or a folder of images.\n"},
    [COMMAND_LOOKUP] = {"lookup FILE [ADDRESS]...", "give the routine, file and line of each address",
        "ADDRESS is hexadecimal, as 0x401194, or has a map's form 0001:00000194. With none, each line\n"
        "of standard input is one. An image with no debug information is looked up in its map.\n"},
    [COMMAND_VERIFY] = {"verify IMAGE...", "say whether profilers will resolve it, and if not, why",
        "IMAGE may be a folder. Its DWARF and PDB are read back, and compared with its map.\n"},
    [COMMAND_SYMBOLIZE] = {"symbolize [PATH]...", "name the addresses in a crash report or a profile",
        "Copies standard input, and inserts [Unit.Routine+0x34 Unit.pas:31] after each address that it\n"
        "can name. PATH is an image, a debug source or a folder, and by default the current folder.\n\n"
        "    map2dwarf symbolize --symbol-store store < crash.txt\n"},
};

/* A row with no option is the heading of those that follow. */
static const struct {
    const char *option, *text;
} OPTION_HELP[] = {
    {NULL, "Finding the sources"},
    {"-f, --from PATH", "a debug source, or a folder to search by the image's name; repeatable"},
    {"--encoding NAME", "the code page of the source, such as cp1252 (default: UTF-8)"},
    {NULL, "What is written"},
    {"--pdb[=FILE]", "also a PDB, to which the image is bound"},
    {"--pdb-path TEXT", "the PDB's name to store in the image (default: its bare name)"},
    {"--split[=FILE]", "the DWARF goes to NAME.debug, and the image gets a link to it"},
    {"--no-dwarf", "no DWARF and no COFF symbols"},
    {"--no-frames", "no tables for unwinding the stack"},
    {"--drop-debug-data", "leave out the debug data that the image was linked with; needs -o"},
    {NULL, "Where files go"},
    {"-o, --output PATH", "write here and leave the input alone; a folder, for several"},
    {"--symbols-dir DIR", "side files go below DIR, and not beside the image"},
    {"--symbol-store DIR", "an archive: a conversion files each build in it, and other commands search it"},
    {"--read-only", "write only side files, and leave the image alone"},
    {NULL, "Units, names and source files"},
    {"--include LIST", "keep only these units or segments, such as \"App.*;0002\""},
    {"--exclude LIST", "leave these out"},
    {"--short-names", "drop {Unit} marks, and the units of generic arguments"},
    {"--source-dir DIR", "record the full paths of source files below DIR, or below \"A;B\""},
    {"--path-map OLD=NEW", "rewrite the start of recorded source paths; repeatable"},
    {NULL, "For perf under Wine"},
    {"--elf[=FILE]", "also write an ELF file"},
    {"--perf-map[=FILE]", "also write perf's symbol map"},
    {"--page-align", "lay the image out so that perf can unwind it"},
    {NULL, "Addresses"},
    {"--load-address N", "where the image lies at run time, if not at its base"},
    {"--rva", "lookup's addresses count from the image's base"},
    {"--variables", "lookup also says where each variable is at the address"},
    {NULL, "Consent to what is refused by default"},
    {"--keep-overlay", "move data that follows the image to the end of the result"},
    {"--drop-signature", "remove the signature, which any edit voids"},
    {"--force", "overwrite files that map2dwarf did not write"},
    {NULL, "Running"},
    {"-j, --jobs N", "use N threads (default: all cores)"},
    {"-n, --dry-run", "report the outcomes, and write nothing"},
    {"--json", "print one JSON object a line"},
    {"-q, --quiet", "print only warnings and errors"},
    {"-v, --verbose", "also print what was chosen and dropped"},
    {"-h, --help", "print this help"},
    {"--version", "print the version"},
};
// clang-format on

static void print_options(enum command command)
{
    const char *heading = NULL;
    for (size_t i = 0; i < COUNT_OF(OPTION_HELP); i++) {
        const char *option = OPTION_HELP[i].option,
                   *name = option ? strstr(option, "--") + 2 : NULL;
        if (!option)
            heading = OPTION_HELP[i].text;
        if (!option || (command != COMMAND_CONVERT &&
                        !option_applies((struct text){name, strcspn(name, " [")}, command)))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        int indent = option[1] == '-' ? 4 : 0;
        printf("  %*s%-*s %s\n", indent, "", 23 - indent, option, OPTION_HELP[i].text);
    }
}

void print_help(enum command command)
{
    printf("Usage: map2dwarf %-25s %s\n", COMMAND_HELP[command].synopsis,
           COMMAND_HELP[command].purpose);
    if (command == COMMAND_CONVERT) {
        for (size_t i = COMMAND_CONVERT + 1; i < COUNT_OF(COMMAND_HELP); i++)
            printf("       map2dwarf %-25s %s\n", COMMAND_HELP[i].synopsis,
                   COMMAND_HELP[i].purpose);
        printf("       map2dwarf %-25s %s\n", "map2pdb ARGUMENT...",
               "take map2pdb's own command line");
    }
    printf("\n%s", COMMAND_HELP[command].details);
    print_options(command);
    puts("\nExit status: 0 done, 1 an input failed, 2 wrong usage.");
}

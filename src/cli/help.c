#include "cli/cli.h"

// clang-format off
static const char *const HELP[] = {
    "Usage: map2dwarf [OPTION]... PATH...    add debug information; PATH: image, map or folder",
    "       map2dwarf strip IMAGE...         give the original image back, byte for byte",
    "       map2dwarf info FILE...           what debug information a file holds",
    "       map2dwarf lookup FILE [ADDRESS]...  routine, file and line; standard input if none",
    "       map2dwarf verify IMAGE...        will a profiler resolve this build, and if not, why",
    "       map2dwarf map2pdb ARGUMENT...    map2pdb's own command line",
    "",
    "`map2dwarf app.exe` finds app.map, and replaces app.exe with an image in which profilers",
    "resolve each address to its routine, file and line.",
    "",
    "  -f, --from FILE       the debug source (default: beside or inside the image); repeatable",
    "  -o, --output PATH     write here and leave the input alone; a folder, for several",
    "      --pdb[=FILE]      also write a PDB, and bind the image to it",
    "      --pdb-path TEXT   the PDB's name to store in the image (default: its bare name)",
    "      --no-dwarf        no DWARF and no COFF symbols",
    "      --no-frames       do not work out call frames from the machine code",
    "      --page-align      lay the file out so that perf can unwind it under Wine",
    "      --symbol-store DIR  also file the image and PDB in symbol-server layout",
    "      --split[=FILE]    the DWARF goes to NAME.debug, and the image gets a link to it",
    "      --elf[=FILE]      also write an ELF file, for Linux tools on Wine processes",
    "      --perf-map[=FILE] also write perf's symbol map",
    "      --load-address N  where the image lies at run time, for those two and for lookup",
    "      --read-only       write only side files, and leave the image alone",
    "      --rva             lookup: addresses count from the image's base",
    "      --variables       lookup: also say where each variable is at the address",
    "      --encoding NAME   the code page of the source, such as cp1252 (default: UTF-8)",
    "      --keep-overlay    move data that follows the image to the end of the result",
    "      --drop-signature  remove the signature, which any edit voids",
    "      --force           overwrite files that map2dwarf did not write",
    "      --include LIST    keep only these units or segments, such as \"App.*;0002\"",
    "      --exclude LIST    leave these out",
    "      --source-dir DIR  record the full path of each source file below DIR; repeatable",
    "      --short-names     drop {Unit} marks, and the units of generic arguments",
    "  -j, --jobs N          use N threads (default: all cores)",
    "  -n, --dry-run         report the outcomes, and write nothing",
    "      --json            print one JSON object a line",
    "  -q, --quiet           print only warnings and errors",
    "  -v, --verbose         also print what was chosen and dropped",
    "  -h, --help            print this help",
    "      --version         print the version",
    "",
    "Exit status: 0 done, 1 an input failed, 2 wrong usage.",
};
// clang-format on

void print_help(void)
{
    for (size_t i = 0; i < COUNT_OF(HELP); i++)
        puts(HELP[i]);
}

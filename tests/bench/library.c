/* The benchmark's commands through the library, with no output. Usage: library ACTION PATH [OUT] */
#include <map2dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ignore(const m2d_finding *finding, void *context)
{
    (void)finding;
    (void)context;
}

static bool ask(const char *path, bool looks_up, m2d_report *report)
{
    char row[32];
    m2d_program *program = m2d_open(path, NULL, report);
    uint64_t found = program && !looks_up ? m2d_describe(program).routines : 0;
    while (program && looks_up && fgets(row, sizeof row, stdin))
        found += m2d_lookup(program, strtoull(row, NULL, 16)).routine != NULL;
    m2d_close(program);
    return found;
}

static void discard(const char *bytes, size_t size, void *context)
{
    (void)bytes;
    (void)size;
    (void)context;
}

static bool symbolize(m2d_list paths, m2d_report *report)
{
    static char bytes[64 << 10];
    m2d_symbolizer *symbolizer = m2d_symbolizer_new(paths, NULL, discard, NULL, report);
    bool succeeded = symbolizer;
    for (size_t size = 1; succeeded && size;)
        succeeded =
            m2d_symbolize(symbolizer, bytes, size = fread(bytes, 1, sizeof bytes, stdin), report);
    m2d_symbolizer_free(symbolizer);
    return succeeded;
}

static bool act(const char *action, const char *path, const char *output, m2d_report *report)
{
    m2d_list paths = {&path, 1};
    m2d_options options = {.output = output};
    if (strcmp(action, "strip") == 0)
        return m2d_strip(paths, &options);
    if (strcmp(action, "symbolize") == 0)
        return symbolize(paths, report);
    if (strcmp(action, "verify") == 0)
        return m2d_verify(path, &options, ignore, NULL, report);
    if (strcmp(action, "info") == 0 || strcmp(action, "lookup") == 0)
        return ask(path, *action == 'l', report);
    options.pdb.wanted = strstr(action, "--pdb");
    options.no_dwarf = strstr(action, "--no-dwarf");
    options.split.wanted = strstr(action, "--split");
    options.elf.wanted = strstr(action, "--elf");
    options.perf_map.wanted = strstr(action, "--perf-map");
    options.read_only = strstr(action, "--read-only");
    return m2d_convert(paths, &options);
}

int main(int count, char **words)
{
    m2d_report report = {0};
    bool succeeded = count > 2 && act(words[1], words[2], words[3], &report);
    m2d_report_free(&report);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Checks the options of a call, and prepares what its jobs share. */
#include "convert/job.h"
#include "convert/path_maps.h"
#include "formats/pdb.h"
#include "io/folder.h"
#include "pe/image.h"

static bool check_encoding(const char *encoding, m2d_report *report)
{
    struct os_decoder *decoder = os_decoder_new(encoding);
    os_decoder_free(decoder);
    return decoder ||
           FAIL(
               report, NULL,
               "unknown encoding \"%s\"\nName a code page, such as cp1252, cp1251, cp932 or cp936.",
               encoding);
}

static bool check_paths(const m2d_options *options, m2d_report *report)
{
    enum { OTHERS = 4 };
    const char *paths[OTHERS + OUTPUT_KIND_COUNT] = {options->output, options->pdb_path,
                                                     options->symbol_store, options->symbols_dir};
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        paths[OTHERS + i] = output_wish(OUTPUT_KINDS[i], options).path;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && !*paths[i])
            return FAIL(report, NULL, "an output path is empty\nGive the option a path.");
    return !options->pdb_path || strlen(options->pdb_path) < MAX_PDB_PATH ||
           FAIL(report, NULL, "--pdb-path is longer than the limit of %d bytes\nShorten it.",
                MAX_PDB_PATH - 1);
}

static bool check_options(const m2d_options *options, m2d_report *report)
{
    bool has_side_file = false;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++) {
        bool is_wanted = output_wish(OUTPUT_KINDS[i], options).wanted;
        if (is_wanted && !OUTPUT_KINDS[i]->write)
            return FAIL(report, NULL,
                        "the Windows build has no --%s\nUse the Linux build, where the tools that "
                        "read it run.",
                        OUTPUT_KINDS[i]->option);
        has_side_file |= is_wanted;
    }
    if ((options->no_dwarf || options->read_only) && !has_side_file)
        return FAIL(report, NULL,
                    "with %s there is nothing to write\nAsk for a side file too, such as --pdb.",
                    options->no_dwarf ? "--no-dwarf" : "--read-only");
    if (options->symbols_dir && !has_side_file)
        return FAIL(
            report, NULL,
            "there is no side file to go to --symbols-dir\nAsk for one, such as --pdb or --split.");
    if (options->drop_debug_data && (!options->output || options->read_only))
        return FAIL(report, NULL,
                    "--drop-debug-data cannot be undone by strip, so it needs a copy to work on\n"
                    "Say with -o where the result goes, and leave out --read-only.");
    if (options->page_align && options->read_only)
        return FAIL(
            report, NULL,
            "--page-align edits the image, and --read-only says not to\nLeave one of them out.");
    if (options->no_dwarf && output_wish(&DEBUG_FILE_OUTPUT, options).wanted)
        return FAIL(report, NULL,
                    "--split writes DWARF, and --no-dwarf says not to\nLeave one of them out.");
    uint32_t block = options->pdb_block_size;
    if (block &&
        (!is_power_of_two(block) || block < MSF_SMALLEST_BLOCK || block > MSF_LARGEST_BLOCK))
        return FAIL(report, NULL,
                    "%" PRIu32 " is no block size\nChoose a power of two from %d to %d.", block,
                    MSF_SMALLEST_BLOCK, MSF_LARGEST_BLOCK);
    return check_paths(options, report) && path_maps_check(options->path_maps, report) &&
           (!options->encoding || check_encoding(options->encoding, report));
}

bool m2d_check_options(const m2d_options *options, m2d_report *report)
{
    return report_conclude(report, check_options(options, report));
}

bool settings_prepare(struct settings *settings, const m2d_options *options, m2d_report *report)
{
    *settings = (struct settings){.options = options, .listings = m2d_listings_new()};
    bool succeeded = settings->listings && check_options(options, report) &&
                     named_sources_read(&settings->named, options);
    for (size_t i = 0; i < options->include.count; i++)
        succeeded = succeeded && filter_add(&settings->filter, options->include.items[i], true);
    for (size_t i = 0; i < options->exclude.count; i++)
        succeeded = succeeded && filter_add(&settings->filter, options->exclude.items[i], false);
    for (size_t i = 0; i < options->source_dirs.count; i++)
        succeeded = succeeded &&
                    source_tree_add(&settings->source_tree, options->source_dirs.items[i], report);
    return succeeded;
}

void settings_free(struct settings *settings)
{
    m2d_listings_free(settings->listings);
    named_sources_free(&settings->named);
    free(settings->filter.items);
    source_tree_free(&settings->source_tree);
}

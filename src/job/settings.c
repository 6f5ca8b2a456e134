/* Checks the options of a call, and prepares what its jobs share. */
#include "base/folder.h"
#include "job/job.h"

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

static bool check_folders(m2d_list folders, m2d_report *report)
{
    for (size_t i = 0; i < folders.count; i++)
        if (!is_folder(folders.items[i]))
            return FAIL(report, folders.items[i],
                        "there is no such folder\nGive --source-dir a folder of source files.");
    return true;
}

static bool check_options(const m2d_options *options, m2d_report *report)
{
    if (options->output && !*options->output)
        return FAIL(report, NULL, "the output path is empty\nGive -o a path.");
    return !options->encoding || check_encoding(options->encoding, report);
}

bool m2d_check_options(const m2d_options *options, m2d_report *report)
{
    return report_conclude(report, check_options(options, report));
}

bool settings_prepare(struct settings *settings, const m2d_options *options, m2d_report *report)
{
    *settings = (struct settings){.options = options};
    bool succeeded = check_options(options, report) && check_folders(options->source_dirs, report);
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
    free(settings->filter.items);
    source_tree_free(&settings->source_tree);
}

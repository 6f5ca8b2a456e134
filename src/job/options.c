/* Options that make no sense, whatever the input. */
#include "base/report.h"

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

bool m2d_check_options(const m2d_options *options, m2d_report *report)
{
    if (options->output && !*options->output)
        return report_conclude(report,
                               FAIL(report, NULL, "the output path is empty\nGive -o a path."));
    return report_conclude(report, !options->encoding || check_encoding(options->encoding, report));
}

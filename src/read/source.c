#include "read/source.h"

#include "read/name_decoder.h"

static const struct {
    const char *name;
    enum source_rank rank;
    uint64_t max_gigabytes;
    bool (*read)(const struct source *source, struct model *model, m2d_report *report);
} FORMATS[] = {
    [SOURCE_UNKNOWN] = {"unknown", RANK_MAP, 8, NULL},
    [SOURCE_BORLAND_MAP] = {"Delphi or C++Builder map", RANK_MAP, 8, read_borland_map},
    [SOURCE_FPC_MAP] = {"Free Pascal map", RANK_MAP, 8, read_ld_map},
    [SOURCE_LD_MAP] = {"GNU ld map", RANK_MAP, 8, read_ld_map},
    [SOURCE_LLD_MAP] = {"lld map", RANK_MAP, 8, read_lld_map},
    [SOURCE_JCL] = {"JCL debug data", RANK_DIGEST_OF_MAP, 2, read_jcl},
    [SOURCE_DWARF] = {"DWARF", RANK_FULL, 4, read_dwarf},
    [SOURCE_PDB] = {"PDB", RANK_FULL, 32, read_pdb},
    [SOURCE_TD32] = {"TD32", RANK_FULL, 4, read_td32},
};

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

const char *source_format_name(enum source_format format)
{
    return FORMATS[format].name;
}

enum source_rank source_rank(enum source_format format)
{
    return FORMATS[format].rank;
}

bool source_mismatch(const struct source *source, m2d_report *report, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *difference = string_vprintf(pattern, arguments);
    va_end(arguments);
    if (difference)
        NOTE(report, M2D_ERROR, source->file.path,
             "this does not match %s: %s\n"
             "Build the program again, and convert the files that the one build wrote.",
             source->image ? source->image->file.path : "any image", difference);
    free(difference);
    return false;
}

/* PowerShell and Notepad save text as UTF-16. */
static bool transcode(struct source *source, const char *encoding, struct name_decoder *decoder,
                      m2d_report *report)
{
    uint8_t *bytes = view_load(&source->file, 0, source->file.size, report);
    struct text text = {(char *)bytes, (size_t)source->file.size};
    decoder->encoding = encoding;
    bool is_decoded = bytes && decode_text(decoder, &text);
    free(bytes);
    if (decoder->is_invalid)
        return FAIL(report, source->file.path,
                    "it starts as %s text but is not\nUse the file as the linker wrote it.",
                    encoding);
    source->file = view_of_memory(source->file.path, text.at, text.size);
    return is_decoded;
}

/* A source with no numbers of its own takes those of the sections. */
static bool number_segments(struct model *model)
{
    bool succeeded = true;
    for (uint32_t i = model->segments.count ? NONE : 0; i < model->layout.count && succeeded; i++)
        succeeded = ARRAY_PUSH(model->segments, (struct segment){i + 1, model->layout.items[i].rva,
                                                                 model->layout.items[i].size});
    return succeeded;
}

static bool read_any(const struct source *source, struct model *model, m2d_report *report)
{
    if (source->format == SOURCE_UNKNOWN)
        return FAIL(report, source->file.path,
                    "this is not a map, nor any other debug source that map2dwarf reads%s\n"
                    "Name the .map, .tds or .jdbg of the build.",
                    source->file.size ? "" : ": it is empty");
    if (source->file.size > FORMATS[source->format].max_gigabytes << 30)
        return FAIL(report, source->file.path,
                    "it is larger than the limit of %" PRIu64 " GB for its format\n"
                    "Check that this is the file that the linker wrote.",
                    FORMATS[source->format].max_gigabytes);
    struct source text = *source;
    struct name_decoder decoder = {0};
    const char *utf16 = source_utf16_encoding(&source->file);
    bool succeeded = !utf16 || transcode(&text, utf16, &decoder, report);
    if (succeeded && view_starts(&text.file, UTF8_MARK)) {
        text.file = view_slice(&text.file, strlen(UTF8_MARK), UINT64_MAX);
        text.encoding = NULL;
    }
    if (source->image)
        model->layout = source->image->layout;
    succeeded = succeeded && FORMATS[source->format].read(&text, model, report) &&
                number_segments(model) && model_finish(model);
    name_decoder_free(&decoder);
    if (!succeeded || model->routines.count)
        return succeeded;
    model->is_empty_source = true;
    return FAIL(report, source->file.path,
                "it lists no routine\nBuild the program again with a detailed map, or with debug "
                "information.");
}

bool source_read(const struct source *source, struct model *model, m2d_report *report)
{
    m2d_report own = {0};
    bool succeeded = read_any(source, model, &own);
    if (!succeeded && source_rank(source->format) == RANK_MAP)
        source_explain_spoiling(&source->file, &own);
    report_adopt(report, &own);
    return succeeded;
}

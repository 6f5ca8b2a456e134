#include "read/source.h"

#include "read/line_reader.h"

static const struct {
    const char *name;
    bool (*read)(const struct source *source, struct model *model, m2d_report *report);
} FORMATS[] = {
    [SOURCE_UNKNOWN] = {"unknown file", NULL},
    [SOURCE_BORLAND_MAP] = {"Delphi or C++Builder map", read_borland_map},
};

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

const char *source_format_name(enum source_format format)
{
    return FORMATS[format].name;
}

static const char *utf16_encoding(const struct view *file)
{
    return view_starts(file, "\xFF\xFE")   ? "UTF-16LE"
           : view_starts(file, "\xFE\xFF") ? "UTF-16BE"
                                           : NULL;
}

static enum source_format recognise_text(struct text start)
{
    for (const char *at; (at = text_find(start, "Start"));) {
        start = text_between(at, text_end(start));
        if (is_segment_table_heading(start))
            return SOURCE_BORLAND_MAP;
        start = text_after(start, 1);
    }
    return SOURCE_UNKNOWN;
}

enum source_format source_recognise(const struct view *file)
{
    char start[4096];
    size_t size = (size_t)MIN(file->size, sizeof start), kept = 0;
    if (!view_peek(file, 0, start, size))
        return SOURCE_UNKNOWN;
    /* The headings are ASCII, so without its zeros UTF-16 reads as they do. */
    for (size_t i = 0; i < size; i++)
        if (start[i])
            start[kept++] = start[i];
    return recognise_text((struct text){start, kept});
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

bool source_read(const struct source *source, struct model *model, m2d_report *report)
{
    if (source->format == SOURCE_UNKNOWN)
        return FAIL(report, source->file.path,
                    "this is not a map, nor any other debug source that map2dwarf reads%s\n"
                    "Name the .map that the linker wrote.",
                    source->file.size ? "" : ": it is empty");
    struct source text = *source;
    struct name_decoder decoder = {0};
    const char *utf16 = utf16_encoding(&source->file);
    bool succeeded = !utf16 || transcode(&text, utf16, &decoder, report);
    if (succeeded && view_starts(&text.file, UTF8_MARK)) {
        text.file = view_slice(&text.file, strlen(UTF8_MARK), UINT64_MAX);
        text.encoding = NULL;
    }
    if (source->image)
        model->layout = source->image->layout;
    succeeded =
        succeeded && FORMATS[source->format].read(&text, model, report) && model_finish(model);
    name_decoder_free(&decoder);
    return succeeded;
}

/* What a file is, told from its first bytes. */
#include "read/line_reader.h"
#include "read/pdb/msf.h"
#include "read/source.h"

const char *source_utf16_encoding(const struct view *file)
{
    return view_starts(file, "\xFF\xFE")   ? "UTF-16LE"
           : view_starts(file, "\xFE\xFF") ? "UTF-16BE"
                                           : NULL;
}

static enum source_format recognise_text(struct text start)
{
    static const struct {
        const char *words;
        enum source_format format;
    } signs[] = {
        {LLD_MAP_HEADING, SOURCE_LLD_MAP},
        {FPC_MAP_HEADING, SOURCE_FPC_MAP},
        {"Used linker script", SOURCE_FPC_MAP},
        {"READOBJECT ", SOURCE_FPC_MAP},
        {LD_MAP_HEADING, SOURCE_LD_MAP},
        {"Archive member included", SOURCE_LD_MAP},
        {"Allocating common symbols", SOURCE_LD_MAP},
        {"Discarded input sections", SOURCE_LD_MAP},
        {"Memory Configuration", SOURCE_LD_MAP},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_find(start, signs[i].words))
            return signs[i].format;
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
    if (view_starts(file, JCL_SIGNATURE))
        return SOURCE_JCL;
    if (is_td32(file))
        return SOURCE_TD32;
    if (msf_recognise(file))
        return SOURCE_PDB;
    if (pe_recognise(file))
        return SOURCE_DWARF;
    /* The headings are ASCII, so without its zeros UTF-16 reads as they do. */
    for (size_t i = 0; i < size; i++)
        if (start[i])
            start[kept++] = start[i];
    return recognise_text((struct text){start, kept});
}

void source_explain_spoiling(const struct view *file, m2d_report *report)
{
    char bytes[1024];
    struct text start = {bytes, (size_t)MIN(file->size, sizeof bytes)};
    if (!view_peek(file, 0, bytes, start.size) || memchr(bytes, 0, start.size))
        return;
    const char *fault = text_find(start, "\r") && !text_find(start, "\n")
                            ? "its lines end in CR alone"
                        : text_find(start, "\x1B[0m")  ? "it has a terminal's colour codes"
                        : text_find(start, "\xC2\xA0") ? "it has no-break spaces"
                                                       : NULL;
    if (!fault)
        return;
    m2d_report_free(report);
    NOTE(report, M2D_ERROR, file->path, "%s\nUse the file as the linker wrote it.", fault);
}

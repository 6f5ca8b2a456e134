#include "read/source.h"

#include "pe/debug_link.h"
#include "read/name_decoder.h"

const struct source_kind *const SOURCE_KINDS[] = {&JCL_SOURCE,
                                                  &TD32_SOURCE,
                                                  &PDB_SOURCE,
                                                  &DWARF_SOURCE,
                                                  &STABS_SOURCE,
                                                  &COFF_SOURCE,
                                                  &MICROSOFT_MAP_SOURCE,
                                                  &LLD_MAP_SOURCE,
                                                  &FPC_MAP_SOURCE,
                                                  &GNU_MAP_SOURCE,
                                                  &ILINK_MAP_SOURCE,
                                                  &DELPHI_MAP_SOURCE,
                                                  NULL};

const struct source_kind UNKNOWN_SOURCE = {.name = "unknown", .rank = RANK_MAP};

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

const char *source_extension(size_t index)
{
    for (const struct source_kind *const *kind = SOURCE_KINDS; *kind; kind++) {
        bool is_new = (*kind)->extension;
        for (const struct source_kind *const *earlier = SOURCE_KINDS; is_new && earlier < kind;
             earlier++)
            is_new =
                !(*earlier)->extension || strcmp((*earlier)->extension, (*kind)->extension) != 0;
        if (is_new && !index--)
            return (*kind)->extension;
    }
    return NULL;
}

const struct source_kind *source_recognise(const struct view *file)
{
    char bytes[4096], words[sizeof bytes];
    struct file_head head = {file, {bytes, (size_t)MIN(file->size, sizeof bytes)}, {words, 0}};
    if (!view_peek(file, 0, bytes, head.bytes.size))
        return &UNKNOWN_SOURCE;
    for (size_t i = 0; i < head.bytes.size; i++)
        if (bytes[i])
            words[head.words.size++] = bytes[i];
    for (const struct source_kind *const *kind = SOURCE_KINDS; *kind; kind++)
        if ((*kind)->recognise && (*kind)->recognise(&head))
            return *kind;
    return &UNKNOWN_SOURCE;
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

/* Leaves the source's file as text with no byte-order mark. PowerShell and Notepad save text as
 * UTF-16, which becomes UTF-8 in the decoder's memory. */
static bool remove_byte_order_mark(struct source *source, struct name_decoder *decoder)
{
    decoder->encoding = view_starts(&source->file, "\xFF\xFE")   ? "UTF-16LE"
                        : view_starts(&source->file, "\xFE\xFF") ? "UTF-16BE"
                                                                 : NULL;
    if (decoder->encoding) {
        uint8_t *bytes = view_load(&source->file, 0, source->file.size, &source->fault);
        struct text text = {(char *)bytes, (size_t)source->file.size};
        bool is_decoded = bytes && decode_text(decoder, &text);
        free(bytes);
        if (!is_decoded)
            return FAIL(&source->fault, source->file.path,
                        "it starts as %s text but is not\nUse the file as the linker wrote it.",
                        decoder->encoding);
        source->file = view_of_memory(source->file.path, text.at, text.size);
    }
    if (view_starts(&source->file, UTF8_MARK)) {
        source->file = view_slice(&source->file, strlen(UTF8_MARK), UINT64_MAX);
        source->encoding = NULL;
    }
    return true;
}

bool source_check(struct source *source)
{
    m2d_report *report = &source->fault;
    uint32_t crc = source->crc;
    if (report_error(report))
        return false;
    if (source->kind == &UNKNOWN_SOURCE)
        return FAIL(report, source->file.path,
                    "this is not a map, nor any other debug source that map2dwarf reads%s\n"
                    "Name the .map, .tds or .jdbg of the build.",
                    source->file.size ? "" : ": it is empty");
    if (source->file.size > source->kind->max_gigabytes << 30)
        return FAIL(report, source->file.path,
                    "it is larger than the limit of %" PRIu64 " GB for its format\n"
                    "Check that this is the file that the linker wrote.",
                    source->kind->max_gigabytes);
    if (source->has_crc && !debug_link_crc(&source->file, source->threads, &crc, report))
        return false;
    source->has_crc = false;
    return crc == source->crc || source_mismatch(source, report,
                                                 "its CRC is %08" PRIx32
                                                 ", and the image's debuglink asks for %08" PRIx32,
                                                 crc, source->crc);
}

bool source_read(struct source *source, struct model *model)
{
    struct view as_saved = source->file;
    struct name_decoder decoder = {0};
    if (source->image)
        model->layout = source->image->layout;
    bool succeeded = source_check(source) && remove_byte_order_mark(source, &decoder) &&
                     source->kind->read(source, model, &source->fault);
    source->file = as_saved;
    name_decoder_free(&decoder);
    if (!succeeded)
        return false;
    if (source->kind->naming != NAMING_DECLARED)
        FOR_EACH (struct routine, routine, model->routines)
            routine->naming = (uint8_t)source->kind->naming;
    if (!model_finish(model, &source->dropped))
        return false;
    source->is_empty = !model->routines.count;
    return !source->is_empty ||
           FAIL(&source->fault, source->file.path,
                "it lists no routine\nBuild the program again with a detailed map, or with debug "
                "information.");
}

void source_free(struct source *source)
{
    m2d_report_free(&source->fault);
    free(source->unstated_code.items);
    source->unstated_code = (struct unit_spans){0};
}

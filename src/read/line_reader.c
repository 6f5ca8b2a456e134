#include "read/line_reader.h"

/* Past the window's bytes: a last line end that the file may lack, the sentinel, and room to
 * scan. */
enum { READ_SIZE = 128 << 10, WINDOW_SIZE = MAX_ROW_SIZE + READ_SIZE, WINDOW_MARGIN = 64 };

void line_reader_open(struct line_reader *reader, const struct view *file, const char *encoding,
                      m2d_report *report)
{
    char *window = array_new((size_t)MIN(file->size, (uint64_t)WINDOW_SIZE) + WINDOW_MARGIN, 1);
    *reader = (struct line_reader){.file = file,
                                   .report = report,
                                   .window = window,
                                   .decoder.encoding = encoding,
                                   .has_failed = !window};
}

bool line_reader_close(struct line_reader *reader)
{
    free(reader->window);
    name_decoder_free(&reader->decoder);
    return !reader->has_failed;
}

void line_reader_seek(struct line_reader *reader, uint64_t offset)
{
    reader->window_offset = offset;
    reader->next = reader->end = 0;
}

static bool stop(struct line_reader *reader)
{
    reader->has_failed = true;
    reader->next = reader->end;
    return false;
}

bool line_reader_refill(struct line_reader *reader)
{
    size_t kept = reader->end - reader->next;
    uint64_t from = reader->window_offset + reader->end;
    if (reader->has_failed || from > reader->file->size)
        return false;
    if (kept > MAX_ROW_SIZE) {
        reader->row_offset = line_reader_position(reader);
        return row_check_characters(reader, (struct text){reader->window + reader->next, kept}) &&
               row_fail(reader,
                        "the row is longer than the limit of %d KB\n"
                        "Use the map as the linker wrote it.",
                        MAX_ROW_SIZE >> 10);
    }
    size_t size = (size_t)MIN(reader->file->size - from, (uint64_t)READ_SIZE);
    memmove(reader->window, reader->window + reader->next, kept);
    reader->window_offset += reader->next;
    reader->next = 0;
    reader->end = kept + size;
    if (!view_read(reader->file, from, reader->window + kept, size, reader->report))
        return stop(reader);
    memset(reader->window + reader->end, '\n', WINDOW_MARGIN);
    reader->end += from + size == reader->file->size;
    return true;
}

bool skip_to(struct line_reader *reader, const char *text)
{
    do {
        size_t size = reader->end - reader->next;
        const char *line_end =
            size ? text_find((struct text){reader->window + reader->next, size}, text) : NULL;
        if (line_end) {
            reader->next = (size_t)(line_end - reader->window);
            return true;
        }
        reader->next = reader->end - MIN(size, strlen(text) - 1);
    } while (line_reader_refill(reader));
    reader->next = reader->end;
    return false;
}

/* Lines are counted only for an error, so that reading may skip. */
static uint64_t row_line_number(const struct line_reader *reader)
{
    char block[16 << 10];
    uint64_t number = 1;
    for (uint64_t at = 0; at < reader->row_offset; at += sizeof block) {
        size_t size = (size_t)MIN(reader->row_offset - at, sizeof block);
        if (!view_peek(reader->file, at, block, size))
            return 0;
        for (size_t i = 0; i < size; i++)
            number += block[i] == '\n';
    }
    return number;
}

bool row_fail(struct line_reader *reader, const char *pattern, ...)
{
    if (reader->has_failed)
        return false;
    va_list arguments;
    va_start(arguments, pattern);
    report_add_list(reader->report, M2D_ERROR, reader->file->path, row_line_number(reader), pattern,
                    arguments);
    va_end(arguments);
    return stop(reader);
}

bool row_check_characters(struct line_reader *reader, struct text row)
{
    static const char *const faults[][2] = {
        {"\x1B[0m", "the row has a terminal's colour codes"},
        {"\xC2\xA0", "the row has no-break spaces"},
        {"\r", "the row ends in CR alone"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (text_find(row, faults[i][0]))
            return row_fail(reader, "%s\nUse the file as the linker wrote it.", faults[i][1]);
    return true;
}

bool row_malformed(struct line_reader *reader, struct text row, const char *form)
{
    return row_check_characters(reader, row) &&
           row_fail(reader,
                    "malformed row \"%.*s\": expected one like \"%s\"\n"
                    "The map was edited or damaged: link the program again.",
                    TEXT_ARGS(row), form);
}

bool row_decode(struct line_reader *reader, struct text *name)
{
    if (decode_name(&reader->decoder, name))
        return true;
    name_decoder_fail(&reader->decoder, *name, reader->file->path, row_line_number(reader),
                      reader->report);
    return stop(reader);
}

bool has_words(struct text text, const char *const *words)
{
    enum { LONGEST_HEADING = 160 };
    for (const char *start; (start = text_find(text, words[0])); text = text_after(text, 1)) {
        text = text_between(start, text_end(text));
        struct text rest = {start, MIN(text.size, (size_t)LONGEST_HEADING)};
        const char *const *word = words;
        for (const char *at; *word && (at = text_find(rest, *word)); word++)
            rest = text_between(at + strlen(*word), text_end(rest));
        if (!*word)
            return true;
    }
    return false;
}

bool has_segment_table_heading(struct text text)
{
    return has_words(text, (const char *const[]){"Start", "Length", "Name", "Class", NULL});
}

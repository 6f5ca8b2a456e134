/* Reads a map row by row through one small window, whatever the size of the file. */
#ifndef READ_LINE_READER_H
#define READ_LINE_READER_H

#include "base/simd.h"
#include "io/view.h"
#include "read/name_decoder.h"
#include "read/scan.h"

enum { MAX_ROW_SIZE = 128 << 10 };

struct line_reader {
    const struct view *file;
    m2d_report *report;
    char *window;
    uint64_t window_offset;
    size_t next, end; /* the part of the window that is not yet read */
    uint64_t row_offset;
    struct name_decoder decoder;
    bool has_failed;
};

/* line_reader_close must follow. A failure here shows as the end of the rows. */
void line_reader_open(struct line_reader *reader, const struct view *file, const char *encoding,
                      m2d_report *report);
/* False if anything has failed. */
bool line_reader_close(struct line_reader *reader);

void line_reader_seek(struct line_reader *reader, uint64_t offset);

static inline uint64_t line_reader_position(const struct line_reader *reader)
{
    return reader->window_offset + reader->next;
}

/* Reads on, until the window holds another line end. False at the end of the file. */
bool line_reader_refill(struct line_reader *reader);

/* The next row that is not blank, without the blanks around it, its line end or a Ctrl-Z. It lasts
 * until the next call, and the functions of scan.h may be used on it. */
static inline bool next_row(struct line_reader *reader, struct text *row)
{
    while (reader->next < reader->end || line_reader_refill(reader)) {
        /* The window ends in a line end that is not the file's, so this needs no bound. */
        const char *start = reader->window + reader->next, *end = start;
        unsigned line_ends;
        while (!(line_ends = simd_match(end, '\n')))
            end += SIMD_WIDTH;
        end += __builtin_ctz(line_ends);
        if (end == reader->window + reader->end) {
            if (!line_reader_refill(reader))
                return false;
            continue;
        }
        reader->row_offset = line_reader_position(reader);
        reader->next = (size_t)(end + 1 - reader->window);
        while (end > start && (end[-1] == '\r' || is_blank(end[-1]) || end[-1] == '\x1A'))
            end--;
        if (end > start) {
            scan_blanks(&start);
            *row = text_between(start, end);
            return true;
        }
    }
    return false;
}

/* The number of blanks that the last row started with. */
static inline size_t row_indent(const struct line_reader *reader, struct text row)
{
    return (size_t)(row.at - reader->window) - (size_t)(reader->row_offset - reader->window_offset);
}

/* Skips to the next place where the text occurs. The next row starts there. */
bool skip_to(struct line_reader *reader, const char *text);

/* Adds an error at the line of the last row, and is false. */
bool row_fail(struct line_reader *reader, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* The same for a row that does not have the form shown. */
bool row_malformed(struct line_reader *reader, struct text row, const char *form);
/* decode_name, with an error at the line of the last row. */
bool row_decode(struct line_reader *reader, struct text *name);

/* Fails at the last row if it has a character that comes from pasting a map, or capturing it from a
 * terminal, and that would not show in a quotation. */
bool row_check_characters(struct line_reader *reader, struct text row);

/* Whether the text has these words in this order, with only a few characters between them. The list
 * ends in NULL. */
bool has_words(struct text text, const char *const *words);

/* Whether it has "Start Length Name Class", as Borland's and Microsoft's maps do. */
bool has_segment_table_heading(struct text text);

#endif

/* Copies a text line by line, and inserts a name after each address that has one. */
#include "base/escape.h"
#include "demangle/cxx.h"
#include "symbolize/modules.h"
#include "symbolize/plain_line.h"

/* A line that is longer than a window is read in several. They overlap by twice the margin, so that
 * each address is seen with what stands on either side of it. */
enum { WINDOW_SIZE = 64 << 10, MARGIN = 2 << 10 };

struct m2d_symbolizer {
    struct modules modules;
    struct mentions mentions;
    struct plain_line line;
    enum text_form form;
    bool knows_form;
    struct buffer pending; /* the start of a line */
    size_t copied;         /* how much of that is in the output already */
    struct buffer demangled, name, out;
    void (*write)(const char *bytes, size_t size, void *context);
    void *context;
};

m2d_symbolizer *m2d_symbolizer_new(m2d_list paths, const m2d_options *options,
                                   void (*write)(const char *bytes, size_t size, void *context),
                                   void *context, m2d_report *report)
{
    m2d_symbolizer *symbolizer = array_zeroed(1, sizeof *symbolizer);
    bool is_listed = symbolizer && modules_list(&symbolizer->modules, paths, options, report);
    if (!report_conclude(report, is_listed) || !is_listed) {
        m2d_symbolizer_free(symbolizer);
        return NULL;
    }
    symbolizer->write = write;
    symbolizer->context = context;
    return symbolizer;
}

void m2d_symbolizer_free(m2d_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    modules_free(&symbolizer->modules);
    mentions_free(&symbolizer->mentions);
    plain_line_free(&symbolizer->line);
    buffer_close(&symbolizer->pending);
    buffer_close(&symbolizer->demangled);
    buffer_close(&symbolizer->name);
    buffer_close(&symbolizer->out);
    free(symbolizer);
}

static struct text spell(m2d_symbolizer *symbolizer, m2d_place place)
{
    struct buffer *name = &symbolizer->name, *demangled = &symbolizer->demangled;
    struct text routine = text_of(place.routine);
    name->count = demangled->count = 0;
    put_text(name, text_of(" ["));
    put_escaped(name, cxx_demangle(routine, demangled) ? buffer_text(demangled) : routine);
    put_digits(name, "+0x", place.offset, 16);
    if (place.file) {
        put_number(name, ' ', 1);
        put_escaped(name, source_path_name(text_of(place.file)));
        put_digits(name, ":", place.line, 10);
    }
    put_number(name, ']', 1);
    return buffer_text(name);
}

static void copy_up_to(m2d_symbolizer *symbolizer, size_t end)
{
    put_bytes(&symbolizer->out, symbolizer->pending.items + symbolizer->copied,
              end - symbolizer->copied);
    symbolizer->copied = end;
}

/* For the line that has just been read, from `start` of what is pending. Only addresses that end by
 * `limit` are named. One that has its name already does not get it again. */
static bool name_addresses(m2d_symbolizer *symbolizer, size_t start, size_t limit,
                           m2d_report *report)
{
    if (!mentions_read(&symbolizer->mentions, symbolizer->line.text))
        return false;
    FOR_EACH (const struct mention, mention, symbolizer->mentions) {
        size_t end = start + plain_line_offset(&symbolizer->line, mention->end);
        m2d_place place = end > symbolizer->copied && end <= limit
                              ? modules_place(&symbolizer->modules, mention, report)
                              : (m2d_place){0};
        if (!place.routine)
            continue;
        struct text name = spell(symbolizer, place);
        copy_up_to(symbolizer, end);
        if (!text_has_prefix(text_after(symbolizer->line.text, mention->end), name))
            put_in_form(&symbolizer->out, name, symbolizer->form);
    }
    return true;
}

/* Handles all whole lines, and leaves the rest pending. */
static bool read_pending(m2d_symbolizer *symbolizer, bool is_end, m2d_report *report)
{
    struct buffer *pending = &symbolizer->pending;
    size_t start = 0, unit = unit_size(symbolizer->form), size;
    while (start < pending->count) {
        struct text window = {(const char *)pending->items + start,
                              MIN(pending->count - start, (size_t)WINDOW_SIZE)};
        if (!plain_line_read(&symbolizer->line, window, symbolizer->form, &size))
            return false;
        bool is_whole =
            size + unit <= window.size || (is_end && start + window.size == pending->count);
        if (!is_whole && window.size < WINDOW_SIZE)
            break;
        size_t limit =
            is_whole ? MIN(start + size + unit, pending->count) : start + WINDOW_SIZE - MARGIN;
        if (!name_addresses(symbolizer, start, limit, report))
            return false;
        copy_up_to(symbolizer, MAX(limit, symbolizer->copied));
        start = is_whole ? limit : limit - MARGIN;
    }
    memmove(pending->items, pending->items + start, pending->count - start);
    pending->count -= start;
    symbolizer->copied -= start;
    return true;
}

static bool take_piece(m2d_symbolizer *symbolizer, struct text piece, m2d_report *report)
{
    put_text(&symbolizer->pending, piece);
    struct text pending = buffer_text(&symbolizer->pending);
    if (symbolizer->pending.has_failed)
        return false;
    if (!symbolizer->knows_form && pending.size < 2 && piece.size && (uint8_t)*pending.at >= 0xFE)
        return true;
    if (!symbolizer->knows_form) /* PowerShell and the Event Viewer save UTF-16 */
        symbolizer->form = text_starts(pending, "\xFF\xFE")   ? FORM_UTF16_LITTLE
                           : text_starts(pending, "\xFE\xFF") ? FORM_UTF16_BIG
                                                              : FORM_BYTES;
    symbolizer->knows_form = piece.size;
    if (piece.size && pending.size < WINDOW_SIZE && !text_find(piece, "\n") &&
        !text_find(piece, "\r"))
        return true;
    if (!read_pending(symbolizer, !piece.size, report) || has_mishap())
        return false;
    struct text out = buffer_text(&symbolizer->out);
    symbolizer->out.count = 0;
    if (out.size)
        symbolizer->write(out.at, out.size, symbolizer->context);
    return true;
}

bool m2d_symbolize(m2d_symbolizer *symbolizer, const char *bytes, size_t size, m2d_report *report)
{
    bool succeeded = size || take_piece(symbolizer, text_of(""), report);
    for (size_t at = 0; succeeded && at < size; at += WINDOW_SIZE)
        succeeded = take_piece(
            symbolizer, (struct text){bytes + at, MIN(size - at, (size_t)WINDOW_SIZE)}, report);
    return report_conclude(report, succeeded);
}

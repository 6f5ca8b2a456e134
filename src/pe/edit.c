#include "base/parallel.h"
#include "pe/headers.h"
#include "pe/rules.h"

struct edit {
    const struct pe_original *original;
    const struct pe_image *old;
    const struct pe_additions *additions;
    struct staged *staged;
    struct pe_headers headers;
    uint8_t debug_entries[MAX_DEBUG_ENTRIES][DEBUG_ENTRY_SIZE]; /* the old ones, pointing anew */
    uint8_t *signature;
    uint64_t debug_directory_at, record_at, overlay_at, file_size;
};

static uint64_t overlay_size(const struct edit *edit)
{
    return edit->original->signature_at - edit->original->body_end;
}

static size_t debug_directory_size(const struct edit *edit)
{
    return (size_t)DEBUG_ENTRY_SIZE * edit->old->debug_count;
}

/* Where a byte of the old file lies in the new one. */
static uint64_t moved(const struct edit *edit, uint64_t offset)
{
    if (offset < edit->original->body_end)
        return pe_moved(&edit->headers, offset);
    return edit->overlay_at + (offset - edit->original->body_end);
}

static void move_debug_entries(struct edit *edit)
{
    memcpy(edit->debug_entries, edit->old->debug_entries, sizeof edit->debug_entries);
    for (size_t i = 0; i < edit->old->debug_count; i++) {
        uint8_t *pointer = edit->debug_entries[i] + DEBUG_DATA_AT;
        store(pointer, moved(edit, load32(pointer)), 4);
    }
}

/* The stretch of the old file that a move applies to. */
static struct view moved_stretch(const struct edit *edit, const struct pe_move *move)
{
    bool is_last = move + 1 == edit->headers.moves.items + edit->headers.moves.count;
    return view_slice(&edit->old->file, move->from,
                      (is_last ? edit->original->body_end : move[1].from) - move->from);
}

/* The original, told as stretches of the new file and the few bytes that it no longer has. */
static struct undo_record describe_original(const struct edit *edit)
{
    const struct pe_original *original = edit->original;
    struct view anywhere = view_of_file(NULL, NULL, UINT64_MAX), view = view_empty(&anywhere);
    uint32_t body_at = edit->headers.old_size;
    view_append_memory(&view, edit->headers.old_bytes, body_at);
    FOR_EACH (const struct pe_move, move, edit->headers.moves)
        view_append(&view, &anywhere, (uint64_t)move->from + move->shift,
                    moved_stretch(edit, move).size);
    view_append(&view, &anywhere, edit->overlay_at, overlay_size(edit));
    view_append_memory(&view, edit->signature,
                       (size_t)(edit->old->file.size - original->signature_at));
    if (edit->old->debug_count)
        view = view_patched(&view, edit->old->debug_at, edit->old->debug_entries,
                            debug_directory_size(edit));
    return (struct undo_record){edit->additions->facts, edit->file_size, edit->old->checksum != 0,
                                original->digest, view};
}

static bool copy_body(struct edit *edit, m2d_report *report)
{
    struct stream stream;
    struct buffer *out = stream_open(&stream, edit->staged, edit->headers.size, report);
    bool is_copied = true;
    FOR_EACH (const struct pe_move, move, edit->headers.moves) {
        struct view stretch = moved_stretch(edit, move);
        if (edit->staged->file && is_copied) {
            put_zeros(out, (size_t)((uint64_t)move->from + move->shift - buffer_position(out)));
            is_copied = view_copy(&stretch, out, report);
        }
    }
    return buffer_close(out) && is_copied;
}

/* These two sections say where the overlay lies, which is known only once all are written. So they
 * are written twice, to the same size. */
static void put_own_sections(struct edit *edit, struct buffer *out)
{
    const struct build_id *id = edit->additions->id;
    bool is_count = edit->old->debug_count &&
                    edit->old->directories[DIRECTORY_DEBUG].size != debug_directory_size(edit);
    move_debug_entries(edit);
    edit->debug_directory_at = buffer_position(out);
    if (id || (is_count && !edit->additions->keeps_debug_directory))
        pe_put_debug_directory(&edit->headers, edit->debug_entries[0], id, out);
    struct undo_record record = describe_original(edit);
    edit->record_at = buffer_position(out);
    undo_put_record(out, &record);
    pe_end_section(&edit->headers, UNDO_SECTION, SECTION_READ_ONLY | SECTION_DISCARDABLE,
                   edit->record_at, out);
}

static bool append_sections(struct edit *edit, m2d_report *report)
{
    struct stream stream;
    const struct pe_original *original = edit->original;
    struct buffer *out =
        stream_open(&stream, edit->staged, pe_moved(&edit->headers, original->body_end), report);
    put_padding(out,
                MAX(edit->old->file_align, edit->additions->aligns_to_pages ? PE_PAGE_SIZE : 1U));
    pe_put_parts(&edit->headers, edit->additions, out);
    size_t part_count = edit->headers.added_count;
    put_own_sections(edit, out);
    bool succeeded = pe_put_symbol_table(&edit->headers, &edit->additions->symbols, out, report);
    edit->overlay_at = buffer_position(out);
    edit->file_size = edit->overlay_at + overlay_size(edit);
    struct view overlay = view_slice(&edit->old->file, original->body_end, overlay_size(edit));
    succeeded = succeeded && view_copy(&overlay, out, report);
    if (!buffer_close(out) || !succeeded)
        return false;

    size_t section_count = edit->headers.added_count;
    edit->headers.added_count = part_count;
    out = stream_open(&stream, edit->staged, edit->debug_directory_at, report);
    put_own_sections(edit, out);
    edit->headers.added_count = section_count;
    return buffer_close(out);
}

static bool write_half(void *context, size_t half, m2d_report *report)
{
    return half ? copy_body(context, report) : append_sections(context, report);
}

static bool check_size(const struct edit *edit, uint64_t image_size, uint64_t file_size,
                       m2d_report *report)
{
    return (pe_size_is_loadable(edit->old, image_size) && file_size <= UINT32_MAX) ||
           FAIL(report, edit->old->file.path,
                "with its debug information the image would have %" PRIu64
                " MB or more, past the limit of what Windows loads\n"
                "Pass --split to keep the DWARF in a file of its own.",
                MAX(image_size, file_size) / 1000000);
}

static bool write_headers(struct edit *edit, m2d_report *report)
{
    const struct pe_image *old = edit->old;
    struct pe_headers *headers = &edit->headers;
    if (old->symbols_at && !headers->symbols_at)
        pe_set_field(headers, PE_SYMBOLS_AT, moved(edit, old->symbols_at), 4);
    pe_list_sections(headers);
    return staged_write(edit->staged, moved(edit, old->debug_at), edit->debug_entries,
                        debug_directory_size(edit), report) &&
           staged_write(edit->staged, 0, headers->bytes, headers->size, report);
}

static bool fail_check(const struct edit *edit, const char *fault, m2d_report *report)
{
    return FAIL(report, edit->old->file.path,
                "the result failed its check, so nothing was replaced: %s\n"
                "If no other program was writing to the image, report this as a bug in map2dwarf.",
                fault);
}

/* Reads the new file back as `strip` would, and only then seals it. */
static bool check_and_seal(struct edit *edit, unsigned threads, m2d_report *report)
{
    struct view file = staged_view(edit->staged);
    struct pe_image written;
    struct restored restored = {0};
    struct digest digest;
    bool succeeded =
        pe_open(&written, &file, report) &&
        (pe_is_converted(&written) || fail_check(edit, "it has no undo record", report)) &&
        undo_open(&restored, &written, UNDO_UNCHECKED, threads, report) &&
        digest_view(&restored.record.original, threads, &digest, NULL, report) &&
        (digest_equal(digest, edit->original->digest) ||
         fail_check(edit, "it does not restore to the original", report)) &&
        undo_seal(edit->staged, &written, edit->record_at, &restored.record, threads, report);
    free(restored.memory);
    return succeeded;
}

static bool check_headers(struct edit *edit, struct pe_result *result, m2d_report *report)
{
    struct view headers =
        view_of_memory(edit->staged->path, edit->headers.bytes, edit->headers.size);
    if (!pe_read_headers(&result->image, &headers, report))
        return false;
    const char *rule = pe_broken_rule(&result->image, edit->file_size, RULES_FOR_RESULTS);
    return !rule || fail_check(edit, rule, report);
}

static bool prepare(struct edit *edit, m2d_report *report)
{
    const struct pe_image *old = edit->old;
    const struct pe_additions *additions = edit->additions;
    uint64_t signature_at = edit->original->signature_at;
    uint64_t least = pe_least_size(additions);
    if (!check_size(edit, old->image_size + least, signature_at + least, report) ||
        !pe_headers_grow(&edit->headers, old, additions->part_count + PE_OWN_SECTIONS,
                         additions->aligns_to_pages, report))
        return false;
    for (size_t i = 0; additions->rename && i < old->layout.count; i++) {
        const char *name = additions->rename(old->layout.items[i].name);
        if (name)
            strncpy((char *)edit->headers.bytes + old->table_at + SECTION_HEADER_SIZE * i, name,
                    SECTION_SHORT_NAME_SIZE);
    }
    if (additions->timestamp)
        pe_set_field(&edit->headers, PE_TIMESTAMP, additions->timestamp, 4);
    staged_reserve(edit->staged, signature_at + least);
    edit->signature = view_load(&old->file, signature_at, old->file.size - signature_at, report);
    return edit->signature;
}

bool pe_edit(const struct pe_original *original, const struct pe_additions *additions,
             struct staged *staged, unsigned threads, struct pe_result *result, m2d_report *report)
{
    struct edit edit = {
        .original = original, .old = &original->image, .additions = additions, .staged = staged};
    bool succeeded = prepare(&edit, report) &&
                     parallel_run(2, threads, write_half, &edit, report) &&
                     check_size(&edit, pe_next_rva(&edit.headers), edit.file_size, report) &&
                     write_headers(&edit, report) && check_headers(&edit, result, report) &&
                     (!staged->file || check_and_seal(&edit, threads, report));
    result->bytes = edit.headers.bytes;
    result->file_size = edit.file_size;
    edit.headers.bytes = NULL;
    pe_headers_free(&edit.headers);
    free(edit.signature);
    return succeeded;
}

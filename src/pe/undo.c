#include "pe/undo.h"

#include "base/cursor.h"
#include "pe/rules.h"

static const char MAGIC[12] = "map2dwarf";
enum { VERSION = 1, SEAL_AT = sizeof MAGIC + 4, MAX_PIECES = 16, FLAG_CHECKSUM = 1 };
static const uint64_t IN_RECORD = UINT64_MAX;
static const uint8_t ZEROS[DIGEST_SIZE];

void undo_put_record(struct buffer *out, const struct undo_record *record)
{
    put_bytes(out, MAGIC, sizeof MAGIC);
    put(out, VERSION, 4);
    put_zeros(out, DIGEST_SIZE);
    put_bytes(out, record->original_digest.bytes, DIGEST_SIZE);
    put(out, record->converted_size, 8);
    put(out, record->has_checksum ? FLAG_CHECKSUM : 0, 4);
    put(out, record->original.piece_count, 4);
    for (size_t i = 0; i < record->original.piece_count; i++) {
        const struct view_piece *piece = &record->original.pieces[i];
        put(out, piece->memory ? IN_RECORD : piece->offset, 8);
        put(out, piece->size, 8);
        if (piece->memory)
            put_bytes(out, piece->memory, (size_t)piece->size);
    }
}

/* The seal is the digest of the whole file, with zeros for itself and for CheckSum. */
static bool compute_seal(const struct view *file, const struct pe_image *image, uint64_t record_at,
                         bool has_checksum, unsigned threads, struct digest *seal,
                         uint32_t *checksum, m2d_report *report)
{
    uint32_t word_sum = 0;
    struct view unsummed = view_patched(file, image->pe_at + PE_CHECKSUM, ZEROS, 4);
    struct view blank = view_patched(&unsummed, record_at + SEAL_AT, ZEROS, DIGEST_SIZE);
    if (!digest_view(&blank, threads, seal, has_checksum ? &word_sum : NULL, report))
        return false;
    for (size_t i = 0; i < DIGEST_SIZE; i += 2)
        word_sum += load16(seal->bytes + i);
    *checksum = has_checksum ? pe_checksum(word_sum, file->size) : 0;
    return true;
}

bool undo_seal(struct staged *staged, const struct pe_image *converted, uint64_t record_at,
               const struct undo_record *record, unsigned threads, m2d_report *report)
{
    struct digest seal;
    uint32_t checksum;
    return compute_seal(&converted->file, converted, record_at, record->has_checksum, threads,
                        &seal, &checksum, report) &&
           staged_write(staged, record_at + SEAL_AT, seal.bytes, DIGEST_SIZE, report) &&
           staged_write(staged, converted->pe_at + PE_CHECKSUM, &checksum, 4, report);
}

static bool fail_edited(const struct pe_image *image, m2d_report *report)
{
    bool is_signed = image->directories[DIRECTORY_CERTIFICATE].rva;
    return FAIL(
        report, image->file.path,
        "the image has been %s since map2dwarf converted it, so the original cannot be restored\n"
        "Link the program again. Run tools that edit it before map2dwarf, and sign it last.",
        is_signed ? "signed or edited" : "edited");
}

static bool parse_record(struct cursor *in, const struct view *file, struct undo_record *record)
{
    struct cursor digest = take_bytes(in, DIGEST_SIZE);
    memcpy(record->original_digest.bytes, digest.at, digest.size);
    record->converted_size = take(in, 8);
    record->has_checksum = take32(in) & FLAG_CHECKSUM;
    record->original = view_empty(file);
    uint32_t count = take32(in);
    for (uint32_t i = 0; i < count && count <= MAX_PIECES; i++) {
        uint64_t offset = take(in, 8), size = take(in, 8);
        if (offset == IN_RECORD) {
            struct cursor bytes = take_bytes(in, size);
            view_append_memory(&record->original, bytes.at, bytes.size);
        } else if (fits(offset, size, file->size)) {
            view_append(&record->original, file, offset, size);
        } else {
            return false;
        }
    }
    return !in->is_short && count <= MAX_PIECES &&
           record->original.size <= record->converted_size && record->converted_size <= file->size;
}

static bool check_seal(const struct pe_image *image, const struct restored *restored,
                       uint64_t record_at, enum undo_check check, unsigned threads,
                       m2d_report *report)
{
    const struct undo_record *record = &restored->record;
    struct view file = image->file;
    /* Signing pads the file to 8 bytes, appends, and sets one directory entry and CheckSum. */
    struct pe_directory certificate = image->directories[DIRECTORY_CERTIFICATE];
    bool ignores_signature = check == UNDO_SEALED_OR_SIGNED &&
                             certificate.rva == align_up(record->converted_size, 8) &&
                             (uint64_t)certificate.rva + certificate.size == file.size;
    if (ignores_signature) {
        struct view unsigned_file = view_slice(&image->file, 0, record->converted_size);
        file = view_patched(&unsigned_file,
                            image->directories_at + DIRECTORY_SIZE * DIRECTORY_CERTIFICATE, ZEROS,
                            DIRECTORY_SIZE);
    }
    struct digest seal;
    uint32_t checksum;
    if (!compute_seal(&file, image, record_at, record->has_checksum, threads, &seal, &checksum,
                      report))
        return false;
    return (memcmp(seal.bytes, restored->memory + SEAL_AT, DIGEST_SIZE) == 0 &&
            (ignores_signature || checksum == image->checksum)) ||
           fail_edited(image, report);
}

bool undo_open(struct restored *restored, const struct pe_image *converted, enum undo_check check,
               unsigned threads, m2d_report *report)
{
    const struct section *section = section_named(&converted->layout, UNDO_SECTION);
    struct view stored = pe_section_view(converted, section);
    restored->memory = view_load(&stored, 0, stored.size, report);
    if (!restored->memory)
        return false;
    struct cursor in = cursor_over(restored->memory, (size_t)stored.size);
    struct text magic = cursor_text(take_bytes(&in, sizeof MAGIC));
    uint32_t version = take32(&in);
    skip(&in, DIGEST_SIZE);
    if (!text_equal(magic, (struct text){MAGIC, sizeof MAGIC}) || !version)
        return fail_edited(converted, report);
    if (version > VERSION)
        return FAIL(report, stored.path,
                    "a newer map2dwarf converted this image: its undo record has version %" PRIu32
                    ", and this one reads up to %d\nUpgrade map2dwarf.",
                    version, VERSION);
    if (!parse_record(&in, &converted->file, &restored->record))
        return fail_edited(converted, report);
    return check == UNDO_UNCHECKED ||
           check_seal(converted, restored, section->raw_at, check, threads, report);
}

#include "pe/undo.h"

#include "base/cursor.h"
#include "pe/debug_link.h"
#include "pe/rules.h"

static const char MAGIC[12] = "map2dwarf";
enum { FACTS_AT = 64, FACTS_SIZE = 4 + DIGEST_SIZE };
enum { VERSION = 2, SEAL_AT = sizeof MAGIC + 4, MAX_PIECES = 26, FLAG_CHECKSUM = 1 };
static const uint64_t IN_RECORD = UINT64_MAX;
static const uint8_t ZEROS[DIGEST_SIZE];

void undo_put_record(struct buffer *out, const struct undo_record *record)
{
    put_bytes(out, MAGIC, sizeof MAGIC);
    put_number(out, VERSION, 4);
    put_zeros(out, DIGEST_SIZE);
    put_bytes(out, record->original_digest.bytes, DIGEST_SIZE);
    put_number(out, record->converted_size, 8);
    put_number(out, record->has_checksum ? FLAG_CHECKSUM : 0, 4);
    put_number(out, record->original.piece_count, 4);
    put_number(out, record->facts.added, 4);
    put_bytes(out, record->facts.program.bytes, DIGEST_SIZE);
    for (size_t i = 0; i < record->original.piece_count; i++) {
        const struct view_piece *piece = &record->original.pieces[i];
        put_number(out, piece->memory ? IN_RECORD : piece->offset, 8);
        put_number(out, piece->size, 8);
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

/* Version 1 does not say what was added, but the order of its sections does: a build id came just
 * before the record, and a symbol table after it only along with DWARF or a debuglink. */
static uint32_t added_in_version_1(const struct pe_image *image, const struct section *record)
{
    const struct layout *layout = &image->layout;
    uint32_t added = 0;
    if (record > layout->items && image->directories[DIRECTORY_DEBUG].rva == record[-1].rva &&
        pe_debug_data(image, DEBUG_TYPE_CODEVIEW).size)
        added = ADDED_BUILD_ID;
    if (record + 1 < layout->items + layout->count && strcmp(record[1].name, ".symtab") == 0)
        added |= pe_has_dwarf(image) ? ADDED_DWARF | ADDED_SYMBOLS : ADDED_DEBUG_LINK;
    return added;
}

struct conversion_facts pe_conversion_facts(const struct pe_image *image)
{
    struct conversion_facts facts = {0};
    uint8_t header[FACTS_AT + FACTS_SIZE];
    const struct section *section = section_named(&image->layout, UNDO_SECTION);
    if (!section || !view_peek(&image->file, section->raw_at, header, sizeof header) ||
        memcmp(header, MAGIC, sizeof MAGIC) != 0)
        return facts;
    if (load32(header + sizeof MAGIC) == 1)
        return (struct conversion_facts){.added = added_in_version_1(image, section)};
    facts.added = load32(header + FACTS_AT);
    memcpy(facts.program.bytes, header + FACTS_AT + 4, DIGEST_SIZE);
    return facts;
}

static bool fail_edited(const struct pe_image *image, m2d_report *report)
{
    return FAIL(
        report, image->file.path,
        "the image has been edited since map2dwarf converted it, so the original cannot be "
        "restored\n"
        "Link the program again. Run tools that edit it before map2dwarf, and sign it last.");
}

static bool parse_record(struct cursor *in, uint32_t version, const struct view *file,
                         struct undo_record *record)
{
    struct cursor digest = take_bytes(in, DIGEST_SIZE);
    memcpy(record->original_digest.bytes, digest.at, digest.size);
    record->converted_size = take(in, 8);
    record->has_checksum = take32(in) & FLAG_CHECKSUM;
    record->original = view_empty(file);
    uint32_t count = take32(in);
    skip(in, version > 1 ? FACTS_SIZE : 0);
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
    bool is_signed = certificate.rva == align_up(record->converted_size, 8) &&
                     (uint64_t)certificate.rva + certificate.size == file.size;
    if (is_signed) {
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
    if (memcmp(seal.bytes, restored->memory + SEAL_AT, DIGEST_SIZE) != 0 ||
        (!is_signed && checksum != image->checksum))
        return fail_edited(image, report);
    return !is_signed || check == UNDO_SEALED_OR_SIGNED ||
           FAIL(report, image->file.path,
                "the image has been signed since map2dwarf converted it, and the signature would "
                "be lost\n"
                "Pass --drop-signature to go on without it. The original is still inside.");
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
    skip(&in, DIGEST_SIZE); /* the seal */
    if (!text_equal(magic, (struct text){MAGIC, sizeof MAGIC}) || !version)
        return fail_edited(converted, report);
    if (version > VERSION)
        return FAIL(report, stored.path,
                    "a newer map2dwarf converted this image: its undo record has version %" PRIu32
                    ", and this one reads up to %d\nUpgrade map2dwarf.",
                    version, VERSION);
    restored->record.facts = pe_conversion_facts(converted);
    if (!parse_record(&in, version, &converted->file, &restored->record))
        return fail_edited(converted, report);
    return check == UNDO_UNCHECKED ||
           check_seal(converted, restored, section->raw_at, check, threads, report);
}

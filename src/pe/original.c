#include "pe/original.h"

#include "pe/rules.h"

/* Real signatures have some tens of kilobytes. */
enum { MAX_SIGNATURE_SIZE = 16 << 20 };

bool pe_original_open(struct pe_original *original, const struct pe_image *current,
                      enum undo_check check, unsigned threads, m2d_report *report)
{
    *original = (struct pe_original){.image = *current, .was_converted = pe_is_converted(current)};
    return !original->was_converted ||
           (undo_open(&original->restored, current, check, threads, report) &&
            pe_open(&original->image, &original->restored.record.original, report));
}

void pe_original_close(struct pe_original *original)
{
    free(original->restored.memory);
    original->restored.memory = NULL;
}

bool pe_original_hash(struct pe_original *original, unsigned threads, m2d_report *report)
{
    original->digest = original->restored.record.original_digest;
    return original->was_converted ||
           digest_view(&original->image.file, threads, &original->digest, NULL, report);
}

const char *pe_packer(const struct pe_image *image)
{
    static const struct {
        const char *section, *packer;
    } signs[] = {
        {"UPX", "UPX"},        {".aspack", "ASPack"},   {".adata", "ASPack"},
        {".MPRESS", "MPRESS"}, {".petite", "Petite"},   {"PEC2", "PECompact"},
        {".nsp", "NsPack"},    {".themida", "Themida"}, {".winlice", "WinLicense"},
        {".vmp", "VMProtect"}, {".enigma", "Enigma"},
    };
    for (size_t i = 0; i < image->layout.count; i++)
        for (size_t j = 0; j < COUNT_OF(signs); j++)
            if (text_starts(text_of(image->layout.items[i].name), signs[j].section))
                return signs[j].packer;
    /* Whatever its sections are called, a packed image holds less code than it runs. */
    const struct section *first = &image->layout.items[0];
    bool lacks_code =
        section_is_code(first) && (uint64_t)first->raw_size + image->section_align <= first->size;
    return lacks_code && strcmp(first->name, ".textbss") != 0 ? "an unknown packer" : NULL;
}

bool pe_check_unpacked(const struct pe_image *image, m2d_report *report)
{
    const char *packer = pe_packer(image);
    return !packer || FAIL(report, image->file.path,
                           "the image is packed by %s, and an edit would break it\n"
                           "Convert the program as the linker wrote it, and profile it unpacked.",
                           packer);
}

/* A COFF symbol table straight after the sections is part of the image, not an overlay. */
static uint64_t find_body_end(const struct pe_image *image)
{
    uint64_t end = MIN(image->headers_size, image->file.size);
    for (size_t i = 0; i < image->layout.count; i++)
        if (image->layout.items[i].raw_size)
            end =
                MAX(end, (uint64_t)image->layout.items[i].raw_at + image->layout.items[i].raw_size);
    if (image->symbols_at && image->symbols_at <= align_up(end, image->file_align))
        end = MAX(end, pe_strings_at(image) + image->strings_size);
    return end;
}

static bool check_signature(struct pe_original *original, bool may_drop, m2d_report *report)
{
    const struct pe_image *image = &original->image;
    struct pe_directory certificate = image->directories[DIRECTORY_CERTIFICATE];
    original->signature_at = image->file.size;
    if (!certificate.rva || !certificate.size || certificate.rva >= image->file.size)
        return true;
    if (!may_drop)
        return FAIL(report, image->file.path,
                    "the image is signed, and any edit voids its signature\n"
                    "Convert before signing. Or pass --drop-signature and sign again.");
    if (certificate.rva < original->body_end || certificate.size > MAX_SIGNATURE_SIZE ||
        align_up((uint64_t)certificate.rva + certificate.size, 8) < image->file.size)
        return FAIL(
            report, image->file.path,
            "the image is signed, and its signature is not a plain block at the end of the file\n"
            "Convert the program before it is signed.");
    original->signature_at = certificate.rva;
    return true;
}

static bool check_overlay(struct pe_original *original, bool may_move, m2d_report *report)
{
    const struct view *file = &original->image.file;
    uint8_t block[4096];
    for (uint64_t at = original->body_end; at < original->signature_at; at += sizeof block) {
        size_t size = (size_t)MIN(original->signature_at - at, sizeof block);
        if (!view_read(file, at, block, size, report))
            return false;
        if (block[0] || memcmp(block, block + 1, size - 1) != 0)
            return may_move ||
                   FAIL(report, file->path,
                        "the image has an overlay: %" PRIu64
                        " bytes follow its last section, and would have to move\n"
                        "Convert before the data is appended. Pass --keep-overlay if the program "
                        "finds it from the end of the file or of its sections.",
                        original->signature_at - original->body_end);
    }
    /* Mere zeros are padding, and stay where they are. */
    original->body_end = original->signature_at;
    return true;
}

bool pe_check_geometry(const struct pe_image *image, m2d_report *report)
{
    const char *fault = pe_broken_rule(image, image->file.size, RULES_OF_WINDOWS);
    if (!fault && image->section_align < PE_PAGE_SIZE)
        fault = "its SectionAlignment is below a page, so its data cannot move in the file";
    if (!fault && image->directory_count <= DIRECTORY_DEBUG)
        fault = "its header has no place for a debug directory";
    return !fault || FAIL(report, image->file.path,
                          "the image cannot be edited safely: %s\n"
                          "Convert the program as the linker wrote it, with the default alignment.",
                          fault);
}

bool pe_check_editable(struct pe_original *original, struct consent consent, m2d_report *report)
{
    /* The earlier conversion had the user's consent, and the file at hand shows its result. */
    if (original->was_converted)
        consent = (struct consent){true, true};
    if (!pe_check_geometry(&original->image, report))
        return false;
    original->body_end = find_body_end(&original->image);
    return check_signature(original, consent.drop_signature, report) &&
           check_overlay(original, consent.keep_overlay, report);
}

#include "pe/rules.h"

bool pe_size_is_loadable(const struct pe_image *image, uint64_t image_size)
{
    /* A 32-bit image that cannot move must stay on its side of the 2 GB line. */
    bool is_fixed = !image->layout.is64 && (image->characteristics & PE_RELOCATIONS_STRIPPED);
    uint64_t ceiling = image->layout.base < INT32_MAX ? INT32_MAX : UINT32_MAX;
    return image_size <= PE_MAX_IMAGE_SIZE &&
           (!is_fixed || image->layout.base + image_size <= ceiling);
}

static const char *broken_header_rule(const struct pe_image *image)
{
    if (!is_power_of_two(image->file_align) || !is_power_of_two(image->section_align) ||
        image->file_align > image->section_align || image->file_align > 0x10000)
        return "FileAlignment and SectionAlignment are not valid";
    if (pe_table_end(image) > image->layout.items[0].rva)
        return "the section table overlaps the first section";
    if (image->headers_size > image->layout.items[0].rva)
        return "the headers overlap the first section";
    if (image->entry >= image->image_size)
        return "the entry point lies outside the image";
    if (!pe_size_is_loadable(image, image->image_size))
        return "SizeOfImage is more than Windows can map";
    return NULL;
}

static const char *broken_file_rule(const struct pe_image *image, const struct section *section,
                                    uint64_t file_size)
{
    if (!section->raw_size)
        return NULL;
    if (section->raw_at < pe_table_end(image))
        return "a section's data overlaps the headers";
    if (!fits(section->raw_at, section->raw_size, file_size))
        return "a section runs past the end of the file";
    if (image->section_align < PE_PAGE_SIZE && section->raw_at != section->rva)
        return "with SectionAlignment below a page, a section's file offset is not its RVA";
    for (const struct section *other = image->layout.items; other < section; other++)
        if (other->raw_size && other->raw_at < (uint64_t)section->raw_at + section->raw_size &&
            section->raw_at < (uint64_t)other->raw_at + other->raw_size)
            return "two sections overlap in the file";
    return NULL;
}

const char *pe_broken_rule(const struct pe_image *image, uint64_t file_size, enum rule_set rules)
{
    /* The JCL adds its section to a full header without raising SizeOfHeaders. */
    if (rules == RULES_FOR_RESULTS && pe_table_end(image) > image->headers_size)
        return "the section table overruns SizeOfHeaders";
    const char *rule = broken_header_rule(image);
    if (rule)
        return rule;
    uint64_t next = align_up(image->headers_size, image->section_align);
    for (size_t i = 0; i < image->layout.count; i++) {
        const struct section *section = &image->layout.items[i];
        if (section->rva != next)
            return "a section does not start where the one before it ends";
        if (!section->size)
            return "a section is empty";
        if ((rule = broken_file_rule(image, section, file_size)))
            return rule;
        next = align_up(section_end(section), image->section_align);
    }
    return align_up(image->image_size, image->section_align) == next
               ? NULL
               : "SizeOfImage is not the end of the last section";
}

uint32_t pe_checksum(uint32_t word_sum, uint64_t file_size)
{
    /* The sum carries around, so a multiple of 0xFFFF is 0xFFFF and never 0. */
    return (uint32_t)((word_sum % 0xFFFF ? word_sum % 0xFFFF : 0xFFFF) + file_size);
}

/* What the Windows loader demands of an image. Wine starts images that break these rules. */
#ifndef PE_RULES_H
#define PE_RULES_H

#include "pe/image.h"

enum rule_set {
    RULES_OF_WINDOWS,
    RULES_FOR_RESULTS, /* also what the format demands and Windows lets pass */
};

/* The first rule that the headers break, in words, or NULL. */
const char *pe_broken_rule(const struct pe_image *image, uint64_t file_size, enum rule_set rules);

/* Whether the image, at this size, still fits the address space. */
bool pe_size_is_loadable(const struct pe_image *image, uint64_t image_size);

/* CheckSum for a file of this size whose words, that field apart, have this sum. */
uint32_t pe_checksum(uint32_t word_sum, uint64_t file_size);

#endif

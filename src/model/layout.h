/* Where an image's sections lie in memory. Addresses in the model are RVAs: offsets from the
 * base. */
#ifndef MODEL_LAYOUT_H
#define MODEL_LAYOUT_H

#include "base/array.h"

enum { MAX_SECTIONS = 96, SECTION_NAME_SIZE = 32 };
enum { MACHINE_X86 = 0x14C, MACHINE_X64 = 0x8664, MACHINE_ARM64 = 0xAA64 };
enum { SECTION_CODE = 0x20, SECTION_EXECUTE = 0x20000000 };

struct section {
    uint32_t rva, size;
    uint32_t raw_at, raw_size;
    uint32_t flags;
    char name[SECTION_NAME_SIZE];
};

struct layout {
    uint64_t base;
    uint16_t machine; /* 0 if a source without its image does not tell */
    bool is64;
    size_t count;
    struct section items[MAX_SECTIONS]; /* sorted by RVA */
};

static inline bool section_is_code(const struct section *section)
{
    return section->flags & (SECTION_CODE | SECTION_EXECUTE);
}

static inline uint32_t section_end(const struct section *section)
{
    return section->rva + section->size;
}

static inline size_t address_size(const struct layout *layout)
{
    return layout->is64 ? 8 : 4;
}

/* How many sections, from the first, follow each other with no overlap and end below 4 GB. */
size_t layout_sound_count(const struct layout *layout);

/* For a source that is read without its image. Leaves out a section that is empty or out of
 * order. */
void layout_append(struct layout *layout, const char *name, uint64_t rva, uint64_t size,
                   bool is_code);

/* Both return NULL where there is none. */
const struct section *section_at(const struct layout *layout, uint64_t rva);
const struct section *section_named(const struct layout *layout, const char *name);

/* Counted from 1, as COFF and PDB do. */
static inline uint16_t section_number(const struct layout *layout, const struct section *section)
{
    return (uint16_t)(section - layout->items + 1);
}

#endif

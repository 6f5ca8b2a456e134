#include "model/layout.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_CODE_FLAGS = 0x60000020, USUAL_DATA_FLAGS = 0x40000040 };

void layout_append(struct layout *layout, const char *name, uint64_t rva, uint64_t size,
                   bool is_code)
{
    uint32_t next = layout->count ? section_end(&layout->items[layout->count - 1]) : 1;
    if (!size || size > INT32_MAX || rva < next || rva > INT32_MAX || layout->count == MAX_SECTIONS)
        return;
    struct section *section = &layout->items[layout->count++];
    *section = (struct section){.rva = (uint32_t)rva,
                                .size = (uint32_t)size,
                                .raw_size = (uint32_t)size,
                                .flags = is_code ? USUAL_CODE_FLAGS : USUAL_DATA_FLAGS};
    snprintf(section->name, sizeof section->name, "%s", name);
}

size_t layout_sound_count(const struct layout *layout)
{
    uint64_t end = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->items[i].rva < end)
            return i;
        end = (uint64_t)layout->items[i].rva + layout->items[i].size;
        if (end >= UINT32_MAX)
            return i;
    }
    return layout->count;
}

const struct section *section_at(const struct layout *layout, uint64_t rva)
{
    for (size_t i = 0; i < layout->count; i++)
        if (rva - layout->items[i].rva < layout->items[i].size)
            return &layout->items[i];
    return NULL;
}

const struct section *section_named(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->count; i++)
        if (strcmp(layout->items[i].name, name) == 0)
            return &layout->items[i];
    return NULL;
}

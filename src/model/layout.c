#include "model/layout.h"

#include <string.h>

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

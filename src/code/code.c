#include "code/code.h"

bool code_load(struct code *code, const struct pe_image *image, m2d_report *report)
{
    *code = (struct code){.image = image};
    for (size_t i = 0; i < image->layout.count; i++) {
        struct view bytes = pe_section_view(image, &image->layout.items[i]);
        if (section_is_code(&image->layout.items[i]) &&
            !(code->sections[i] = view_load(&bytes, 0, bytes.size, report)))
            return false;
    }
    return true;
}

void code_free(struct code *code)
{
    for (size_t i = 0; i < MAX_SECTIONS; i++)
        free(code->sections[i]);
}

struct cursor code_at(const struct code *code, uint32_t rva, uint32_t size)
{
    const struct layout *layout = &code->image->layout;
    const struct section *section = section_at(layout, rva);
    const uint8_t *bytes = section ? code->sections[section - layout->items] : NULL;
    uint32_t held = bytes ? MIN(section->size, section->raw_size) : 0;
    if (!bytes || rva - section->rva >= held)
        return cursor_over(NULL, 0);
    return cursor_over(bytes + (rva - section->rva), MIN(size, held - (rva - section->rva)));
}

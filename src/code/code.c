#include "code/code.h"

bool code_load(struct code *code, m2d_report *report)
{
    const struct pe_image *image = code->image;
    for (size_t i = 0; i < image->layout.count; i++) {
        struct view bytes = pe_section_view(image, &image->layout.items[i]);
        if (section_is_code(&image->layout.items[i]) && !code->sections[i] &&
            !(code->sections[i] = view_load(&bytes, 0, bytes.size, report)))
            return false;
    }
    return true;
}

bool code_find_functions(struct code *code, m2d_report *report)
{
    return code->functions.items || win64_load_functions(code->image, &code->functions, report);
}

bool code_survey(struct code *code, const struct model *model, m2d_report *report)
{
    struct starts starts = {0};
    if (!ARRAY_RESERVE(starts, model->routines.count + 1))
        return false;
    /* A name that map2dwarf made up is for code with lines, which need not start a routine. */
    FOR_EACH (const struct routine, routine, model->routines)
        if (routine->naming != NAMING_MADE_UP)
            // NOLINTNEXTLINE(*NullDereference): room is reserved
            starts.items[starts.count++] = routine->start;
    struct digest digest = digest_bytes(starts.items, starts.count * sizeof *starts.items);
    bool succeeded = digest_equal(digest, code->surveyed);
    if (!succeeded) {
        survey_free(&code->survey);
        succeeded = survey_code(&code->survey, code->image, &starts, code->wants_frames,
                                code->threads, report);
        code->survey.frames.origin = digest;
    }
    code->surveyed = succeeded ? digest : (struct digest){0};
    free(starts.items);
    return succeeded;
}

void code_free(struct code *code)
{
    for (size_t i = 0; i < MAX_SECTIONS; i++)
        free(code->sections[i]);
    free(code->functions.items);
    survey_free(&code->survey);
    *code = (struct code){
        .image = code->image, .threads = code->threads, .wants_frames = code->wants_frames};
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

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

static struct digest digest_of_starts(const struct model *model)
{
    struct digest digest = {0};
    uint32_t starts[1024];
    size_t count = 0;
    FOR_EACH (const struct routine, routine, model->routines) {
        starts[count] = routine->start;
        count += is_listed_routine(routine);
        if (count == COUNT_OF(starts)) {
            digest_extend(&digest, starts, sizeof starts);
            count = 0;
        }
    }
    digest_extend(&digest, starts, count * sizeof *starts);
    return digest;
}

bool code_survey(struct code *code, const struct model *model, m2d_report *report)
{
    struct digest digest = digest_of_starts(model);
    if (digest_equal(digest, code->surveyed))
        return true;
    survey_free(&code->survey);
    bool succeeded =
        survey_code(&code->survey, code->image, model, !code->skips_frames, code->threads, report);
    code->survey.frames.origin = code->surveyed = succeeded ? digest : (struct digest){0};
    return succeeded;
}

void code_free(struct code *code)
{
    for (size_t i = 0; i < MAX_SECTIONS; i++)
        free(code->sections[i]);
    free(code->functions.items);
    survey_free(&code->survey);
    *code = (struct code){
        .image = code->image, .threads = code->threads, .skips_frames = code->skips_frames};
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

#include "write/kept.h"

bool kept_debug_open(struct kept_debug *kept, struct source *source, const struct model *model,
                     m2d_report *report)
{
    *kept = (struct kept_debug){
        .source = source, .keeps_frames = !(source->is_from_free_pascal && model->frames.count)};
    kept->is_read_by_program = names_find(&model->unit_names, text_of("lineinfo")) != NONE;
    return pe_open(&kept->holder, &source->file, report) &&
           (!kept->keeps_frames || !source->kind->list_framed ||
            (source->kind->list_framed(source, &kept->framed, report) && ARRAY_SORT(kept->framed)));
}

void kept_debug_free(struct kept_debug *kept)
{
    free(kept->framed.items);
}

struct view kept_section(const struct kept_debug *kept, const char *name)
{
    const struct section *section = kept ? section_named(&kept->holder.layout, name) : NULL;
    if (!section || (!kept->keeps_frames && strcmp(name, ".debug_frame") == 0))
        return (struct view){0};
    return pe_section_view(&kept->holder, section);
}

/* Which images of a folder are passed over. One that the folder merely holds, such as another
 * maker's DLL, is no error. */
#include "convert/conversion.h"

/* True if the debug data in the image begins as that of Free Pascal or C++Builder does. Stabs name
 * no compiler, so the first source file tells. */
static bool is_from_pascal_or_builder(const struct pe_image *image)
{
    static const struct {
        const char *section, *mark;
    } marks[] = {{".debug_info", "Free Pascal"}, {".debug_str", "Embarcadero"},
                 {".stabstr", ".pas"},           {".stabstr", ".pp"},
                 {".stabstr", ".lpr"},           {".stabstr", ".dpr"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const struct section *section = section_named(&image->layout, marks[i].section);
        struct view data = section ? pe_section_view(image, section) : (struct view){0};
        char start[1024];
        size_t size = (size_t)MIN(data.size, sizeof start);
        if (size && view_peek(&data, 0, start, size) &&
            text_find((struct text){start, size}, marks[i].mark))
            return true;
    }
    return false;
}

/* Debuggers already read what the compiler left in an image, so that is worth converting only into
 * something else. An image from another compiler is most likely a library that came with the
 * program, and it keeps its DWARF as it is. */
static bool has_use_for_compilers_own(const struct conversion *conversion)
{
    const m2d_options *options = conversion->space.options;
    bool wants_more = options->drop_debug_data;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++)
        wants_more |= output_wish(OUTPUT_KINDS[i], options).wanted;
    return options->read_only || options->no_dwarf ||
           (wants_more && is_from_pascal_or_builder(&conversion->original.image));
}

bool skip_if_nothing_to_do(struct conversion *conversion)
{
    struct job *job = conversion->space.job;
    const char *passed_over = NULL;
    if (!job->is_from_folder)
        return false;
    FOR_EACH (const struct source, source, conversion->sources) {
        if (source->origin == ORIGIN_BESIDE || source->origin == ORIGIN_NAMED)
            return false;
        if (source->is_empty)
            continue;
        if (source->origin == ORIGIN_LINKED || !source->kind->is_the_compilers)
            return false;
        if (source->kind != &COFF_SOURCE && has_use_for_compilers_own(conversion))
            return false;
        if (source->kind != &COFF_SOURCE)
            passed_over = source->kind->name;
    }
    if (passed_over)
        NOTE(conversion->space.report, M2D_DETAIL, job->image,
             "skipped: it has %s of its own, and no other debug source\nName it to convert it.",
             passed_over);
    else
        NOTE(conversion->space.report, M2D_DETAIL, job->image, "skipped: it has no debug source");
    job->outcome.source = passed_over ? job->image : NULL;
    job->outcome.status = M2D_SKIPPED;
    return true;
}

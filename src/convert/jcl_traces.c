/* A program that links the JCL's JclDebug reads the TD32 in its own image, for its stack traces.
 *
 * The JCL does so only while the debug directory has one entry. Before July 2020 it also needed
 * that directory as Borland's linker wrote it: at the start of .debug, with a count in place of a
 * size. Nothing in an image tells the JCL's versions apart. */
#include "convert/conversion.h"
#include "read/line_reader.h"

/* The unit's name is in the TD32 and in type information. A program that takes the JCL from a
 * package imports it, mangled. */
static bool mentions_jcl_debug(const struct view *file, m2d_report *report, bool *is_mentioned)
{
    static const char *const units[] = {"JclDebug", "Jcldebug", "JclTD32", "Jcltd32"};
    enum { LONGEST = 8 };
    struct line_reader reader;
    line_reader_open(&reader, file, NULL, report);
    while (!*is_mentioned && skip_to(&reader, "Jcl")) {
        char name[LONGEST];
        struct text here = {reader.window + reader.next, reader.end - reader.next};
        if (here.size < LONGEST && view_peek(file, line_reader_position(&reader), name, LONGEST))
            here = (struct text){name, LONGEST};
        *is_mentioned = text_starts_any(here, units, COUNT_OF(units));
        reader.next++;
    }
    return line_reader_close(&reader);
}

bool check_jcl_traces(struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->original.image;
    /* The JCL prefers its own data. */
    if (space->options->read_only || !pe_has_td32(image) || JCL_SOURCE.embedded_in(image).size)
        return true;
    bool links_jcl = names_find(&conversion->model.unit_names, text_of("JclDebug")) != NONE ||
                     names_find(&conversion->model.unit_names, text_of("JclTD32")) != NONE;
    if (!mentions_jcl_debug(&image->file, space->report, &links_jcl))
        return false;
    if (space->options->drop_debug_data) {
        if (links_jcl)
            warn_of_lost_traces(conversion, "the JCL", "its TD32");
        return true;
    }
    bool binds_pdb = job_side_path(space->job, &PDB_OUTPUT);
    if (links_jcl && binds_pdb && !space->options->force)
        return FAIL(space->report, image->file.path,
                    "the program reads its own TD32 through the JCL, and binding a PDB would cost "
                    "it its stack traces\n"
                    "Insert JCL debug data first, or link without TD32. Or write an unbound PDB "
                    "with --read-only, or pass --force.");
    conversion->reads_its_own_td32 = links_jcl && !binds_pdb;
    if (conversion->reads_its_own_td32)
        NOTE(space->report, M2D_HINT, image->file.path,
             "the program reads its own TD32 through the JCL, so its debug directory stays in "
             "Borland's form, which LLVM rejects\n"
             "For LLVM's tools, insert JCL debug data first, or link without TD32.");
    return true;
}

/* The debug data that the image was linked with: dropping it, or saying that it stays. */
#include "convert/conversion.h"

bool prepare_edit(struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    struct consent consent = {options->keep_overlay, options->drop_signature};
    if (!options->drop_debug_data)
        return pe_check_editable(conversion->to_be_edited, consent, space->report);
    if (is_same_file(space->job->output, space->job->image))
        return FAIL(
            space->report, space->job->image,
            "--drop-debug-data cannot be undone by strip, and -o leads to the image itself\n"
            "Choose another path for -o.");
    if (conversion->original.was_converted)
        consent = (struct consent){true, true};
    conversion->to_be_edited = &conversion->scrubbed.original;
    return pe_scrub(&conversion->scrubbed, &conversion->original.image, space->report) &&
           pe_check_editable(conversion->to_be_edited, consent, space->report) &&
           pe_original_hash(conversion->to_be_edited, space->threads, space->report);
}

void warn_of_lost_traces(const struct conversion *conversion, const char *reader, const char *data)
{
    NOTE(conversion->space.report, M2D_WARNING, conversion->space.job->image,
         "%s reads %s at run time, so the result's own stack traces will have bare addresses\n"
         "Name them afterwards with map2dwarf symbolize, or leave out --drop-debug-data.",
         reader, data);
}

static bool links_unit(const struct conversion *conversion, const char *unit)
{
    return names_find(&conversion->model.unit_names, text_of(unit)) != NONE;
}

static void warn_of_unmapped_paths(const struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    const m2d_options *options = space->options;
    bool writes_dwarf =
        job_side_path(space->job, &DEBUG_FILE_OUTPUT) || !(options->read_only || options->no_dwarf);
    if (options->path_maps.count && writes_dwarf && conversion->kept.source &&
        conversion->kept.source->kind == &DWARF_SOURCE)
        NOTE(space->report, M2D_WARNING, space->job->image,
             "the compiler's own DWARF is kept as it is, so --path-map does not change it\n"
             "Map the paths in the debugger, as with gdb's `set substitute-path`.");
}

void warn_of_own_debug_data(const struct conversion *conversion)
{
    warn_of_unmapped_paths(conversion);
    const struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->original.image;
    if (space->options->drop_debug_data) {
        if (JCL_SOURCE.embedded_in(image).size)
            warn_of_lost_traces(conversion, "the JCL", "its debug data");
        if (conversion->kept.source &&
            (links_unit(conversion, "lineinfo") || links_unit(conversion, "lnfodwrf")))
            warn_of_lost_traces(conversion, "Free Pascal's -gl", "the program's debug data");
        return;
    }
    if (space->options->read_only || !output_wish(&DEBUG_FILE_OUTPUT, space->options).wanted)
        return;
    struct buffer kinds = {0};
    for (const struct source_kind *const *kind = SOURCE_KINDS; *kind; kind++)
        if ((*kind)->embedded_in && (*kind)->embedded_in(image).size)
            put_printf(&kinds, "%s%s", kinds.count ? ", " : "", (*kind)->name);
    if (kinds.count)
        NOTE(space->report, M2D_WARNING, space->job->image,
             "--split leaves in the image what it was linked with, names and all: %.*s\n"
             "To ship it without them, add --drop-debug-data and -o.",
             TEXT_ARGS(buffer_text(&kinds)));
    buffer_close(&kinds);
}

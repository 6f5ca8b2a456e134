#include "write/debug_file.h"

#include "pe/debug_link.h"
#include "write/coff_symbols.h"
#include "write/outputs.h"

void add_dwarf_sections(struct pe_additions *additions, struct dwarf *dwarf)
{
    additions->least_size = dwarf_least_size(dwarf->model);
    additions->symbols = coff_symbols(dwarf->whole);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        pe_add_part(additions,
                    (struct pe_part){DWARF_SECTIONS[i].name, DWARF_SECTIONS[i].write, dwarf});
}

static void put_kept_section(void *context, struct buffer *out)
{
    out->has_failed |= !view_copy(context, out, NULL);
}

bool is_dwarf_section_of_ours(const char *name)
{
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (strcmp(name, DWARF_SECTIONS[i].name) == 0)
            return true;
    return false;
}

/* Those to which we add nothing. `views` has room for one for each part. */
static bool add_other_kept_sections(struct pe_additions *additions, const struct kept_debug *kept,
                                    struct view *views, m2d_report *report)
{
    FOR_EACH (const struct section, section, kept->holder.layout) {
        if (!is_debug_section(section->name) || is_dwarf_section_of_ours(section->name))
            continue;
        if (additions->part_count + 1 >= MAX_PARTS)
            return FAIL(
                report, kept->holder.file.path,
                "it has more than the limit of %d debug sections\nConvert it without --split.",
                MAX_PARTS - 1);
        views[additions->part_count] = pe_section_view(&kept->holder, section);
        pe_add_part(additions,
                    (struct pe_part){section == pe_stabs(&kept->holder) && !kept->is_read_by_program
                                         ? STABS_SECTION_FOR_GDB
                                         : section->name,
                                     put_kept_section, &views[additions->part_count]});
    }
    return true;
}

static bool write_debug_file(const struct build *build, struct staged *staged, m2d_report *report)
{
    if (!build->image)
        return FAIL(report, staged->path,
                    "--split needs the image, and none lies beside the source\n"
                    "Name the image, and pass the source with --from.");
    struct dwarf dwarf;
    struct build_id id = {.guid = build->id->guid, .age = build->id->age};
    struct pe_additions additions = {.id = &id, .timestamp = build->timestamp};
    const struct kept_debug *kept = build->kept;
    struct view views[MAX_PARTS];
    bool succeeded = dwarf_plan(&dwarf, build->model, kept);
    if (succeeded)
        add_dwarf_sections(&additions, &dwarf);
    succeeded =
        succeeded && (!kept || add_other_kept_sections(&additions, kept, views, report)) &&
        pe_write_debug_file(kept ? &kept->holder : build->image, kept, &additions, staged, report);
    dwarf_free(&dwarf);
    return succeeded;
}

static bool has_mark(const struct view *file, struct digest *id)
{
    struct pe_image image;
    struct build_id its;
    bool is_ours =
        pe_open(&image, file, NULL) && section_named(&image.layout, OWN_DEBUG_FILE_SECTION);
    if (is_ours && pe_read_build_id(&image, &its))
        *id = its.guid;
    return is_ours;
}

const struct output_kind DEBUG_FILE_OUTPUT = {
    .option = "split",
    .key = "split",
    .extension = ".debug",
    .option_at = offsetof(m2d_options, split),
    .outcome_at = offsetof(m2d_outcome, split),
    .has_mark = has_mark,
    .write = write_debug_file,
};

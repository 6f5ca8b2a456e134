#include "write/debug_file.h"

#include "pe/debug_link.h"
#include "write/coff_symbols.h"
#include "write/outputs.h"

void add_dwarf_sections(struct pe_additions *additions, struct dwarf *dwarf)
{
    additions->least_size = dwarf_least_size(dwarf->model);
    additions->symbols = coff_symbols(dwarf->model);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        pe_add_part(additions,
                    (struct pe_part){DWARF_SECTIONS[i].name, DWARF_SECTIONS[i].write, dwarf});
}

static bool write_debug_file(const struct build *build, struct staged *staged, m2d_report *report)
{
    if (!build->image)
        return FAIL(report, staged->path,
                    "--split needs the image, and none lies beside the source\n"
                    "Name the image, and pass the source with --from.");
    struct dwarf dwarf;
    struct build_id id = {.guid = build->id->guid, .age = build->id->age};
    struct pe_additions additions = {.id = &id};
    bool succeeded = dwarf_plan(&dwarf, build->model);
    if (succeeded)
        add_dwarf_sections(&additions, &dwarf);
    succeeded = succeeded && pe_write_debug_file(build->image, &additions, staged, report);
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

/* What each kind of profiler will find. docs/profilers.md has the evidence for each verdict. */
#include "model/coverage.h"
#include "query/verification.h"

/* Why some tools fail on debug information that is sound, and what helps. Zero for no reason. */
struct obstacle {
    const char *effect, *remedy;
};

struct audience {
    const char *tools;
    m2d_basis basis;
    const struct written *reads;
    const char *remedy; /* if that is missing or wrong */
    struct obstacle obstacle;
};

static void tell_audience(struct verification *check, const struct audience *audience)
{
    /* Type information and constants lie in the code too, so no program comes near 100. */
    enum { LEAST_PERCENT_NAMED = 33 };
    const struct written *written = audience->reads;
    m2d_finding finding = {audience->tools, M2D_LACKING, NULL, audience->remedy, audience->basis};
    struct coverage coverage = model_coverage(&written->model);
    double percent_named = 100.0 * (double)coverage.named_bytes /
                           (double)MAX(layout_code_bytes(&written->model.layout), 1);
    if (!written->is_sound) {
        tell_finding(check, finding,
                     written->source ? "will find wrong or no names" : "will find only addresses");
    } else if (audience->obstacle.effect) {
        finding.remedy = audience->obstacle.remedy;
        tell_finding(check, finding, "%s", audience->obstacle.effect);
    } else if (percent_named < (double)LEAST_PERCENT_NAMED) {
        finding.remedy =
            "Link with a detailed map (Free Pascal: -Xm), and convert again with no unit left out.";
        tell_finding(check, finding, "will find names for only %.1f%% of the code", percent_named);
    } else if (!coverage.line_bytes) {
        finding.remedy = "Build with line numbers (Delphi: Debug information; Free Pascal: -gw3), "
                         "and convert again.";
        tell_finding(check, finding, "will find routines, but no lines");
    } else {
        finding.state = M2D_GOOD;
        finding.remedy = NULL;
        tell_finding(check, finding, "will find routines, files and lines");
    }
}

static struct obstacle obstacle_for_llvm(const struct pe_image *image, const struct written *reads)
{
    if (image->directories[DIRECTORY_DEBUG].rva &&
        image->directories[DIRECTORY_DEBUG].size % DEBUG_ENTRY_SIZE)
        return (struct obstacle){
            "will refuse the image, whose debug directory is in Borland's form",
            "Convert it. If it reads its own TD32 through the JCL, insert JCL debug data first."};
    if (reads->source && reads->source->unstated_code.count)
        return (struct obstacle){
            "will find no lines in the units whose DWARF states no address ranges",
            "Run map2dwarf on the image."};
    return (struct obstacle){0};
}

void tell_audiences(struct verification *check)
{
    const struct pe_image *image = &check->program->image;
    struct build_id id;
    bool has_id = pe_read_build_id(image, &id);
    const struct written *dwarf_first = check->dwarf.source ? &check->dwarf : &check->pdb,
                         *pdb_first = check->pdb.source ? &check->pdb : &check->dwarf;
    const char *convert = "Run map2dwarf on the image.";
    const char *add_pdb = "Run map2dwarf --pdb on the image.";
    struct obstacle for_sentry = {has_id ? NULL : "will not take the image, which has no build id",
                                  add_pdb};
    struct obstacle for_wine = {
        has_id && !*id.pdb_path
            ? "will find the names, but that of Wine 8 can crash on a build id with no PDB"
            : NULL,
        add_pdb};
    const struct audience audiences[] = {
        {"gdb, addr2line",
         M2D_TESTED,
         &check->dwarf,
         "Run map2dwarf on the image, without --no-dwarf.",
         {0}},
        {"llvm-symbolizer", M2D_TESTED, pdb_first, convert, obstacle_for_llvm(image, pdb_first)},
        {"samply", M2D_TESTED, pdb_first, convert, {0}},
        {"Sentry", M2D_EXPECTED, dwarf_first, convert, for_sentry},
        {"Wine's dbghelp", M2D_TESTED, dwarf_first, convert, for_wine},
        {"Microsoft's DIA and dbghelp", M2D_TESTED, &check->pdb, add_pdb, {0}},
        {"WinDbg, Visual Studio, WPA, VTune, Tracy, x64dbg",
         M2D_EXPECTED,
         &check->pdb,
         add_pdb,
         {0}},
    };
    for (size_t i = 0; i < COUNT_OF(audiences); i++)
        tell_audience(check, &audiences[i]);
}

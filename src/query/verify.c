/* Will a profiler resolve this build, and if not, why. */
#include <inttypes.h>

#include "pe/original.h"
#include "pe/rules.h"
#include "query/compare.h"
#include "query/verification.h"

void tell_finding(struct verification *check, m2d_finding finding, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = string_vprintf(pattern, arguments);
    va_end(arguments);
    finding.text = text;
    check->has_fault |= finding.state == M2D_WRONG;
    /* After a mishap, a finding may be a mere consequence of it. */
    if (!has_mishap() && check->on_finding)
        check->on_finding(&finding, check->context);
    free(text);
}

static m2d_finding finding_of(const char *subject, m2d_state state, const char *remedy)
{
    return (m2d_finding){.subject = subject, .state = state, .remedy = remedy};
}

static void tell_fault(struct verification *check, const char *subject, m2d_state state,
                       const m2d_report *faults)
{
    const m2d_message *error = report_error(faults);
    if (error && error->line)
        tell_finding(check, finding_of(subject, state, error->remedy), "%s:%" PRIu64 ": %s",
                     error->file, error->line, error->cause);
    else if (error)
        tell_finding(check, finding_of(subject, state, error->remedy), "%s: %s",
                     error->file ? error->file : "", error->cause);
}

static void check_image(struct verification *check)
{
    const struct pe_image *image = &check->program->image;
    const char *rule = pe_broken_rule(image, image->file.size, RULES_OF_WINDOWS),
               *packer = pe_packer(image);
    if (rule)
        tell_finding(check, finding_of("image", M2D_WRONG, "Link the program again."),
                     "Windows will not load it: %s", rule);
    else if (packer)
        tell_finding(check, finding_of("image", M2D_WRONG, "Profile the program unpacked."),
                     "it is packed by %s", packer);
    else
        tell_finding(check, finding_of("image", M2D_GOOD, NULL),
                     "it keeps the Windows loader's rules");

    struct restored restored = {0};
    m2d_report faults = {0};
    if (pe_is_converted(image) && !undo_open(&restored, image, UNDO_SEALED_OR_SIGNED,
                                             check->program->search.threads, &faults))
        tell_fault(check, "image", M2D_LACKING, &faults);
    m2d_report_free(&faults);
    free(restored.memory);
}

static void check_written(struct verification *check, struct written *written,
                          const struct source_kind *kind)
{
    FOR_EACH (struct source, source, check->program->sources) {
        if (source->kind != kind)
            continue;
        /* The linker's PDB is often not shipped, and DWARF then serves. One that we bound is
         * owed. */
        bool is_missing = !source->file.path,
             is_dispensable = is_missing && !source->is_own && check->dwarf.is_sound;
        written->source = is_missing ? NULL : source;
        written->is_sound = source_read(source, &written->model);
        struct model_counts counts = model_count(&written->model);
        if (written->is_sound)
            tell_finding(check, finding_of(written->subject, M2D_GOOD, NULL),
                         "%s belongs to this image, and has %" PRIu64 " routines and %" PRIu64
                         " lines",
                         source->file.path, counts.routines, counts.lines);
        else
            tell_fault(check, written->subject, is_dispensable ? M2D_LACKING : M2D_WRONG,
                       &source->fault);
    }
}

static void compare(struct verification *check, struct written *written, const struct model *models,
                    size_t count, const char *map)
{
    struct comparison comparison = {0};
    if (!written->is_sound || !written->source->is_own)
        return;
    compare_with_map(&written->model, models, count, &comparison);
    written->is_sound = !comparison.differing;
    if (comparison.differing)
        tell_finding(check,
                     finding_of("map", M2D_WRONG,
                                "One of the two is stale. Build and convert the program again."),
                     "%s does not match the %s in %" PRIu64 " routines: %.*s", map,
                     written->subject, comparison.differing, (int)comparison.first_difference.count,
                     buffer_text(&comparison.first_difference).at);
    else
        tell_finding(check, finding_of("map", M2D_GOOD, NULL),
                     "%s agrees with the %s in %" PRIu64 " routines; %" PRIu64 " are left out", map,
                     written->subject, comparison.agreeing, comparison.left_out);
    buffer_close(&comparison.first_difference);
}

/* What was written may have its names and lines from any source that a conversion reads, so `map`
 * is read first, and then the others. */
static void check_against(struct verification *check, struct source *map, struct sources *all)
{
    struct model *models = array_zeroed(all->count + 1, sizeof *models);
    if (!models)
        return;
    size_t count = 1;
    if (source_read_if_it_fits(map, models, &check->program->code)) {
        tell_finding(check, finding_of("map", M2D_GOOD, NULL), "%s matches the image",
                     map->file.path);
        FOR_EACH (struct source, source, *all) {
            bool is_same = source->kind == map->kind && source->file.path == map->file.path;
            if (!is_same && !source->is_own &&
                (source->origin == ORIGIN_NAMED || source->kind->rank != RANK_MAP) &&
                !source_read_if_it_fits(source, &models[count++], &check->program->code))
                model_free(&models[--count]);
        }
        compare(check, &check->dwarf, models, count, map->file.path);
        compare(check, &check->pdb, models, count, map->file.path);
    } else {
        tell_fault(check, "map", map->is_empty ? M2D_LACKING : M2D_WRONG, &map->fault);
    }
    for (size_t i = 0; i < count; i++)
        model_free(&models[i]);
    free(models);
}

/* Each source that the user named is checked, or else the map beside the image. */
static void check_sources(struct verification *check)
{
    struct search search = check->program->search;
    m2d_list named = search.named = list_of(&check->program->named.files);
    struct sources sources = {0};
    m2d_report faults = {0};
    bool is_found = !named.count || find_sources(&search, SEARCH_TO_CONVERT, &sources, &faults),
         has_map = false;
    size_t named_count = sources.count;
    is_found =
        is_found && find_sources(&check->program->search, SEARCH_TO_CONVERT, &sources, &faults);
    for (size_t i = 0; is_found && i < sources.count; i++) {
        struct source *source = &sources.items[i];
        if (named.count ? i < named_count : source->kind->rank == RANK_MAP) {
            check_against(check, source, &sources);
            has_map = true;
        }
    }
    if (!is_found)
        tell_fault(check, "map", M2D_WRONG, &faults);
    else if (!has_map)
        tell_finding(check, finding_of("map", M2D_LACKING, NULL),
                     "none lies beside the image, so nothing is compared with it");
    m2d_report_free(&faults);
    sources_free(&sources);
}

static bool verify(struct verification *check, m2d_report *report)
{
    m2d_program *program = check->program;
    if (!program->is_image)
        return FAIL(report, program->inputs.items[0]->path,
                    "this is not a PE image\nName the .exe, .dll or .bpl itself.");
    program->search.trusts_build_id = false;
    if (!find_sources(&program->search, SEARCH_AS_PROFILER, &program->sources, report))
        return false;
    check_image(check);
    check_written(check, &check->dwarf, &DWARF_SOURCE);
    check_written(check, &check->pdb, &PDB_SOURCE);
    check_sources(check);
    if (!check->dwarf.source && !check->pdb.source && !check->has_fault)
        tell_finding(check, finding_of("image", M2D_WRONG, "Run map2dwarf on it."),
                     "it has no debug information that profilers read");
    tell_audiences(check);
    return !check->has_fault ||
           FAIL(report, program->image.file.path,
                "profilers will not resolve it rightly\nMend what is marked as wrong.");
}

bool m2d_verify(const char *image, const m2d_options *options,
                void (*on_finding)(const m2d_finding *finding, void *context), void *context,
                m2d_report *report)
{
    struct verification check = {.program = program_open(image, options, report),
                                 .on_finding = on_finding,
                                 .context = context,
                                 .dwarf.subject = "DWARF",
                                 .pdb.subject = "PDB"};
    bool is_good = check.program && verify(&check, report);
    model_free(&check.dwarf.model);
    model_free(&check.pdb.model);
    m2d_close(check.program);
    return report_conclude(report, is_good);
}

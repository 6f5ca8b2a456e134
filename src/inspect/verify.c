/* Will a profiler resolve this build, and if not, why. */
#include "base/path.h"
#include "inspect/compare.h"
#include "inspect/program.h"
#include "job/pairing.h"
#include "pe/rules.h"

/* What one kind of profiler reads. */
struct written {
    const char *subject;
    struct model model;
    bool is_present, is_sound;
};

struct verification {
    m2d_program *program;
    m2d_report faults; /* of the step in hand */
    void (*on_finding)(const m2d_finding *finding, void *context);
    void *context;
    struct written dwarf, pdb;
    bool has_fault, is_out_of_memory;
};

static void tell(struct verification *check, const char *subject, m2d_state state,
                 const char *remedy, const char *pattern, ...) PRINTF_LIKE(5, 6);

static void tell(struct verification *check, const char *subject, m2d_state state,
                 const char *remedy, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = string_vprintf(pattern, arguments);
    va_end(arguments);
    check->has_fault |= state == M2D_WRONG;
    check->is_out_of_memory |= !text;
    if (text && check->on_finding)
        check->on_finding(&(m2d_finding){subject, state, text, remedy}, check->context);
    free(text);
}

/* Passes on why the step in hand failed. */
static void tell_fault(struct verification *check, const char *subject, m2d_state state)
{
    const m2d_message *error = report_error(&check->faults);
    check->is_out_of_memory |= !error;
    if (error && error->line)
        tell(check, subject, state, error->remedy, "%s:%" PRIu64 ": %s", error->file, error->line,
             error->cause);
    else if (error)
        tell(check, subject, state, error->remedy, "%s: %s", error->file ? error->file : "",
             error->cause);
    m2d_report_free(&check->faults);
}

static void check_image(struct verification *check)
{
    const struct workspace *space = &check->program->space;
    const char *rule = pe_broken_rule(&space->current, space->current.file.size),
               *packer = pe_packer(&space->current);
    if (rule)
        tell(check, "image", M2D_WRONG, "Link the program again.", "Windows will not load it: %s",
             rule);
    else if (packer)
        tell(check, "image", M2D_WRONG, "Profile the program unpacked.", "it is packed by %s",
             packer);
    else
        tell(check, "image", M2D_GOOD, NULL, "it keeps the Windows loader's rules");
    struct restored restored = {0};
    if (pe_is_converted(&space->current) &&
        !undo_open(&restored, &space->current, UNDO_SEALED_OR_SIGNED, space->threads,
                   &check->faults))
        tell_fault(check, "image", M2D_LACKING);
    free(restored.memory);
}

static bool read_into(struct verification *check, struct source source, struct model *model)
{
    source.encoding = source.format == SOURCE_DWARF || source.format == SOURCE_PDB
                          ? NULL
                          : check->program->options.encoding;
    source.threads = check->program->space.threads;
    return source_read(&source, model, &check->faults);
}

static void check_written(struct verification *check, struct written *written,
                          bool (*find)(m2d_program *, struct sources *), m2d_state if_missing)
{
    struct sources sources = {0};
    if (!find(check->program, &sources)) {
        tell_fault(check, written->subject, if_missing);
        return;
    }
    written->is_present = sources.count;
    written->is_sound = sources.count && read_into(check, sources.items[0], &written->model);
    struct model_counts counts = model_count(&written->model);
    if (written->is_sound)
        tell(check, written->subject, M2D_GOOD, NULL,
             "%s belongs to this image, and has %" PRIu64 " routines and %" PRIu64 " lines",
             sources.items[0].file.path, counts.routines, counts.lines);
    else if (written->is_present)
        tell_fault(check, written->subject, M2D_WRONG);
}

static void compare(struct verification *check, struct written *written,
                    const struct model *sources, size_t count, const char *map)
{
    struct comparison comparison = {0};
    if (!written->is_sound || !written->model.is_own_work)
        return;
    check->is_out_of_memory |= !compare_with_map(&written->model, sources, count, &comparison);
    written->is_sound = !comparison.differing;
    if (comparison.differing)
        tell(check, "map", M2D_WRONG,
             "One of the two is stale. Build and convert the program again.",
             "%s does not match the %s in %" PRIu64 " routines: %.*s", map, written->subject,
             comparison.differing, (int)comparison.first_difference.count,
             buffer_text(&comparison.first_difference).at);
    else
        tell(check, "map", M2D_GOOD, NULL,
             "%s agrees with the %s in %" PRIu64 " routines; %" PRIu64 " are left out", map,
             written->subject, comparison.agreeing, comparison.left_out);
    buffer_close(&comparison.first_difference);
}

/* The map comes first, and then whatever else a conversion would have read. */
static void compare_all(struct verification *check, struct model *models, const struct source *map)
{
    struct workspace *space = &check->program->space;
    struct sources others = {0};
    size_t count = 1;
    free(space->job->named_source);
    space->job->named_source = NULL;
    sources_gather(&others, space, &space->current);
    FOR_EACH (const struct source, source, others) {
        if (source->is_own || source_rank(source->format) == RANK_MAP)
            continue;
        if (read_into(check, *source, &models[count]))
            count++;
        else
            model_free(&models[count]);
    }
    m2d_report_free(&check->faults);
    compare(check, &check->dwarf, models, count, map->file.path);
    compare(check, &check->pdb, models, count, map->file.path);
}

static void check_map(struct verification *check)
{
    struct workspace *space = &check->program->space;
    struct job *job = space->job;
    struct folder folder = {0};
    bool is_found = find_sources(&folder, job->image, job->beside, &check->faults);
    const char *path = space->options->source ? space->options->source : job->beside[BESIDE_MAP];
    const struct view *file = is_found && path ? workspace_read(space, path) : NULL;
    struct model *models = array_zeroed(MAX_SOURCES + 1, sizeof *models);
    struct source map = {.file = file ? *file : (struct view){0},
                         .format = file ? source_recognise(file) : SOURCE_UNKNOWN,
                         .image = &space->current};
    if (is_found && !path) {
        tell(check, "map", M2D_LACKING, NULL,
             "none lies beside the image, so nothing is compared with it");
    } else if (!file || !models || !read_into(check, map, models)) {
        tell_fault(check, "map", models && models->is_empty_source ? M2D_LACKING : M2D_WRONG);
    } else {
        tell(check, "map", M2D_GOOD, NULL, "%s matches the image", path);
        compare_all(check, models, &map);
    }
    for (size_t i = 0; models && i <= MAX_SOURCES; i++)
        model_free(&models[i]);
    free(models);
    folder_free(&folder);
}

static void tell_audience(struct verification *check, const char *tools,
                          const struct written *written, const char *remedy)
{
    if (!written->is_sound)
        tell(check, tools, M2D_LACKING, remedy,
             written->is_present ? "will find wrong or no names" : "will find only addresses");
    else if (!model_count(&written->model).lines)
        tell(check, tools, M2D_LACKING,
             "Build with line numbers (Delphi: Debug information; Free Pascal: -gw3), and convert "
             "again.",
             "will find routines, but no lines");
    else
        tell(check, tools, M2D_GOOD, NULL, "will find routines, files and lines");
}

/* The linker's PDB is often not shipped, and DWARF then serves. One that we bound is owed. */
static m2d_state weight_of_missing_pdb(const struct verification *check)
{
    const struct pe_image *image = &check->program->space.current;
    const struct section *record =
        section_at(&image->layout, image->directories[DIRECTORY_DEBUG].rva);
    bool is_ours = pe_is_converted(image) && record &&
                   record + 1 == section_named(&image->layout, UNDO_SECTION);
    return is_ours || !check->dwarf.is_sound ? M2D_WRONG : M2D_LACKING;
}

static void verify(struct verification *check)
{
    check->program->space.report = &check->faults;
    check_image(check);
    check_written(check, &check->dwarf, program_find_dwarf, M2D_WRONG);
    check_written(check, &check->pdb, program_find_pdb, weight_of_missing_pdb(check));
    check_map(check);
    if (!check->dwarf.is_present && !check->pdb.is_present && !check->has_fault)
        tell(check, "image", M2D_WRONG, "Run map2dwarf on it.",
             "it has no debug information that profilers read");
    tell_audience(check, "gdb, addr2line", &check->dwarf,
                  "Run map2dwarf on the image, without --no-dwarf.");
    tell_audience(check, "samply, Sentry, llvm-symbolizer, Wine",
                  check->dwarf.is_present ? &check->dwarf : &check->pdb,
                  "Run map2dwarf on the image.");
    tell_audience(check, "WinDbg, WPA, VTune, Tracy, x64dbg", &check->pdb,
                  pe_has_dwarf(&check->program->space.current) && !check->dwarf.model.is_own_work
                      ? "Run map2dwarf --pdb --no-dwarf on the image."
                      : "Run map2dwarf --pdb on the image.");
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
    struct view file = {0};
    bool is_image =
        check.program &&
        (check.program->is_image ||
         (view_open(&file, image, NULL, report) &&
          FAIL(report, image, "this is not a PE image\nName the .exe, .dll or .bpl itself.")));
    if (is_image)
        verify(&check);
    if (check.has_fault)
        NOTE(report, M2D_ERROR, image,
             "profilers will not resolve it rightly\nMend what is marked as wrong.");
    view_close(&file);
    model_free(&check.dwarf.model);
    model_free(&check.pdb.model);
    m2d_report_free(&check.faults);
    m2d_close(check.program);
    return report_conclude(report, is_image && !check.has_fault && !check.is_out_of_memory);
}

#include "job/sources.h"

#include "base/folder.h"
#include "base/path.h"

static void add(struct sources *sources, struct source source)
{
    size_t place = sources->count++;
    for (; place && source_rank(sources->items[place - 1].format) > source_rank(source.format);
         place--)
        sources->items[place] = sources->items[place - 1];
    sources->items[place] = source;
}

void sources_add_embedded(struct sources *sources, const struct pe_image *holder,
                          const struct pe_image *image)
{
    const struct section *jcl = section_named(&holder->layout, "JCLDEBUG");
    if (jcl)
        add(sources, (struct source){.file = pe_section_view(holder, jcl),
                                     .format = SOURCE_JCL,
                                     .image = image,
                                     .is_embedded = true});
}

static bool have_same_code(const struct pe_image *a, const struct pe_image *b, bool *is_same,
                           m2d_report *report)
{
    *is_same = a->entry == b->entry && a->layout.base == b->layout.base;
    for (size_t i = 0; i < a->layout.count && *is_same; i++) {
        const struct section *ours = &a->layout.items[i],
                             *theirs = section_at(&b->layout, ours->rva);
        if (!section_is_code(ours))
            continue;
        struct view views[2] = {pe_section_view(a, ours),
                                theirs ? pe_section_view(b, theirs) : view_empty(&b->file)};
        struct digest digests[2];
        if (!digest_view(&views[0], 1, &digests[0], NULL, report) ||
            !digest_view(&views[1], 1, &digests[1], NULL, report))
            return false;
        *is_same = theirs && theirs->rva == ours->rva && digest_equal(digests[0], digests[1]);
    }
    return true;
}

/* Another image can lend its debug information if its code is the same, byte for byte. */
static bool add_from_image(struct sources *sources, const struct view *file,
                           const struct pe_image *image, m2d_report *report)
{
    struct pe_image holder;
    bool is_same = true;
    if (!pe_open(&holder, file, report) ||
        (image && !have_same_code(image, &holder, &is_same, report)))
        return false;
    if (!is_same)
        return source_mismatch(&(struct source){.file = *file, .image = image}, report,
                               "their code differs");
    sources_add_embedded(sources, &holder, image);
    return true;
}

static bool add_file(struct sources *sources, struct workspace *space, const char *path,
                     const struct pe_image *image)
{
    const struct view *file = workspace_read(space, path);
    if (file && path == space->job->named_source && pe_recognise(file))
        return add_from_image(sources, file, image, space->report);
    if (file)
        add(sources,
            (struct source){.file = *file, .format = source_recognise(file), .image = image});
    return file;
}

bool sources_gather(struct sources *sources, struct workspace *space, const struct pe_image *image)
{
    const struct job *job = space->job;
    bool names_itself = job->named_source && image && is_same_file(job->named_source, job->image);
    if (job->named_source && !names_itself && !add_file(sources, space, job->named_source, image))
        return false;
    for (size_t i = 0; i < BESIDE_COUNT; i++)
        if (job->beside[i] && !add_file(sources, space, job->beside[i], image))
            return false;
    if (image && (!job->named_source || names_itself))
        sources_add_embedded(sources, image, image);
    if (!sources->count && job->named_source)
        return FAIL(space->report, job->named_source,
                    "this image holds no debug information to read, and is not a map\n"
                    "Name the map, .tds or .jdbg with --from.");
    return sources->count ||
           FAIL(space->report, job->image,
                "it holds no debug source, and no %.*s.map, .tds or .jdbg lies beside it\n"
                "Link with a detailed map, or name the source with --from.",
                TEXT_ARGS(name_stem(text_of(path_name(job->image)))));
}

/* A source that holds nothing, as C++Builder's default map does, is nothing to fix. */
static void pass_over(const m2d_report *faults, bool is_empty, m2d_report *report)
{
    const m2d_message *error = report_error(faults);
    if (error)
        report_add(report, is_empty ? M2D_DETAIL : M2D_WARNING, error->file, error->line,
                   "passed over: %s\n%s", error->cause, error->remedy ? error->remedy : "");
}

static void describe(const struct source *source, const struct model *model, m2d_report *report)
{
    NOTE(report, M2D_DETAIL, source->file.path,
         "read as %s; dropped %" PRIu64 " symbols that are no routine or variable, %" PRIu64
         " aliases and %" PRIu64 " line rows outside code",
         source_format_name(source->format), model->dropped.symbols, model->dropped.aliases,
         model->dropped.lines);
}

/* False only when memory runs out. Other faults go to their own report. */
static bool read_one(struct sources *sources, const struct source *source, struct model *model,
                     bool *is_empty, m2d_report *faults, m2d_report *report)
{
    struct model read = {0};
    if (sources->chosen)
        return true;
    bool succeeded = source_read(source, &read, faults);
    *is_empty = read.is_empty_source;
    if (!succeeded) {
        model_free(&read);
        return report_error(faults);
    }
    describe(source, &read, report);
    sources->chosen = source->file.path;
    *model = read;
    return true;
}

bool sources_read(struct sources *sources, const char *encoding, unsigned threads,
                  struct model *model, m2d_report *report)
{
    m2d_report faults[MAX_SOURCES] = {{0}};
    bool is_empty[MAX_SOURCES] = {0}, succeeded = true;
    for (size_t i = 0; i < sources->count && succeeded; i++) {
        sources->items[i].encoding = encoding;
        sources->items[i].threads = threads;
        succeeded = read_one(sources, &sources->items[i], model, &is_empty[i], &faults[i], report);
    }
    for (size_t i = 0; i < sources->count; i++) {
        if (succeeded && sources->chosen)
            pass_over(&faults[i], is_empty[i], report);
        else if (succeeded)
            report_adopt(report, &faults[i]);
        m2d_report_free(&faults[i]);
    }
    return succeeded && sources->chosen;
}

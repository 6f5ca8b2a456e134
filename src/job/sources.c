#include "job/sources.h"

#include "io/folder.h"
#include "base/path.h"

static int order_of(const struct source *source)
{
    return source->is_own ? RANK_DIGEST_OF_MAP + 1 : (int)source_rank(source->format);
}

void sources_add(struct sources *sources, struct source source)
{
    size_t place = sources->count++;
    for (; place && order_of(&sources->items[place - 1]) > order_of(&source); place--)
        sources->items[place] = sources->items[place - 1];
    sources->items[place] = source;
}

/* A conversion adds a symbol table only along with those. */
bool has_own_dwarf(const struct pe_image *image)
{
    return pe_is_converted(image) &&
           strcmp(image->layout.items[image->layout.count - 1].name, ".symtab") == 0;
}

bool sources_add_linked(struct sources *sources, struct workspace *space,
                        const struct pe_image *image, const struct debug_link *link,
                        bool is_required)
{
    const struct view *file;
    uint32_t crc;
    if (!workspace_read_beside(space, source_path_name(text_of(link->name)), &file))
        return false;
    if (!file)
        return !is_required ||
               FAIL(space->report, image->file.path,
                    "its debuglink names %s, which is missing from its folder\n"
                    "Put that file beside the image, or build and convert the program again.",
                    link->name);
    struct source source = {
        .file = *file, .format = SOURCE_DWARF, .image = image, .is_own = has_own_dwarf(image)};
    if (!debug_link_crc(file, space->threads, &crc, space->report))
        return false;
    if (crc != link->crc)
        return source_mismatch(&source, space->report,
                               "its CRC is %08" PRIx32
                               ", and the image's debuglink asks for %08" PRIx32,
                               crc, link->crc);
    sources_add(sources, source);
    return true;
}

void sources_add_embedded(struct sources *sources, const struct pe_image *holder,
                          const struct pe_image *image)
{
    const struct section *jcl = section_named(&holder->layout, JCL_SECTION);
    if (pe_has_dwarf(holder))
        sources_add(sources, (struct source){.file = holder->file,
                                             .format = SOURCE_DWARF,
                                             .image = image,
                                             .is_own = has_own_dwarf(holder),
                                             .is_embedded = true});
    if (pe_has_td32(holder))
        sources_add(sources, (struct source){.file = pe_debug_data(holder, DEBUG_TYPE_BORLAND),
                                             .format = SOURCE_TD32,
                                             .image = image,
                                             .is_embedded = true});
    if (jcl)
        sources_add(sources, (struct source){.file = pe_section_view(holder, jcl),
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
        *is_same = theirs && theirs->rva == ours->rva &&
                   (pe_is_debug_file(b) ? theirs->size == ours->size
                                        : digest_equal(digests[0], digests[1]));
    }
    return true;
}

/* Another image can lend its debug information if its code is the same, byte for byte. Of a
 * debug file, only the sizes can be compared. */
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
        sources_add(sources, (struct source){
                                 .file = *file, .format = source_recognise(file), .image = image});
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
    bool looks_inside = image && (!job->named_source || names_itself);
    if (looks_inside)
        sources_add_embedded(sources, image, image);
    struct debug_link link;
    bool follows_link = looks_inside && !pe_has_dwarf(image) && pe_read_debug_link(image, &link);
    if (follows_link && !(sources->count && has_own_dwarf(image)) &&
        !sources_add_linked(sources, space, image, &link, !sources->count))
        return false;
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

/* One full source is read, and one list of all routines, which fills its gaps. */
static bool is_wanted(const struct sources *sources, const struct source *source)
{
    return !sources->chosen ||
           (!source->is_own && !sources->has_list && source_rank(source->format) != RANK_FULL);
}

/* False only when memory runs out. Other faults go to their own report. */
static bool read_one(struct sources *sources, const struct source *source, struct model *model,
                     bool *is_empty, m2d_report *faults, m2d_report *report)
{
    struct model read = {0};
    if (!is_wanted(sources, source))
        return true;
    bool is_read = source_read(source, &read, faults), has_memory = is_read || report_error(faults);
    *is_empty = read.is_empty_source;
    if (is_read) {
        describe(source, &read, report);
        sources->has_list = source_rank(source->format) != RANK_FULL;
        if (!sources->chosen) {
            sources->chosen = source->file.path;
            *model = read;
            return true;
        }
        has_memory = model_merge(model, &read);
    }
    model_free(&read);
    return has_memory;
}

bool sources_read(struct sources *sources, const char *encoding, unsigned threads,
                  struct model *model, m2d_report *report)
{
    m2d_report faults[MAX_SOURCES] = {{0}};
    bool is_empty[MAX_SOURCES] = {0}, succeeded = true;
    for (size_t i = 0; i < sources->count && succeeded; i++) {
        sources->items[i].encoding = sources->items[i].is_own ? NULL : encoding;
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

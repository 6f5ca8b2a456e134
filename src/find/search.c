#include "find/search.h"

#include "find/candidates.h"
#include "find/linked.h"
#include "pe/debug_link.h"
#include "pe/original.h"
#include "pe/undo.h"

struct finder {
    const struct search *search;
    struct sources *sources;
    m2d_report *report;
    bool has_own_holdings;
};

/* The result lasts until the next is added. NULL on failure. */
static struct source *add_source(struct finder *finder, struct view file,
                                 const struct source_kind *kind, enum source_origin origin)
{
    const struct search *search = finder->search;
    struct source source = {.file = file,
                            .kind = kind,
                            .origin = origin,
                            .image = search->image,
                            .encoding = search->encoding,
                            .threads = search->threads,
                            .detail = search->detail};
    return ARRAY_PUSH(*finder->sources, source)
               ? &finder->sources->items[finder->sources->count - 1]
               : NULL;
}

static bool is_own_within(const struct pe_image *holder, const struct source_kind *kind)
{
    return pe_conversion_facts(holder).added & (kind == &DWARF_SOURCE  ? ADDED_DWARF
                                                : kind == &COFF_SOURCE ? ADDED_SYMBOLS
                                                                       : 0);
}

static bool add_embedded(struct finder *finder, const struct pe_image *holder,
                         bool only_the_compilers)
{
    for (const struct source_kind *const *kind = SOURCE_KINDS; *kind; kind++) {
        struct view content =
            (*kind)->embedded_in ? (*kind)->embedded_in(holder) : (struct view){0};
        if (!content.size || (only_the_compilers && !(*kind)->is_the_compilers))
            continue;
        struct source *source = add_source(finder, content, *kind, ORIGIN_EMBEDDED);
        if (!source)
            return false;
        source->is_own = is_own_within(holder, *kind);
    }
    return true;
}

/* A file that the image names. If it is not there, the source has no file and `is_empty` is set. */
static struct source *add_linked(struct finder *finder, const char *stored_path,
                                 const struct source_kind *kind)
{
    const struct search *search = finder->search;
    struct source *source = add_source(finder, (struct view){0}, kind, ORIGIN_LINKED);
    char *path = NULL;
    if (source &&
        find_linked(search, source_path_name(text_of(stored_path)), kind, &path, &source->fault)) {
        const struct view *file = path ? inputs_open(search->inputs, path, &source->fault) : NULL;
        source->file = file ? *file : source->file;
        source->is_empty = !path;
    }
    free(path);
    return source;
}

static bool have_same_build_id(const struct pe_image *image, const struct view *debug_file)
{
    struct pe_image holder;
    struct build_id wanted, actual;
    return pe_read_build_id(image, &wanted) && pe_open(&holder, debug_file, NULL) &&
           pe_read_build_id(&holder, &actual) && digest_equal(wanted.guid, actual.guid);
}

/* The last source is a debug file, taken as DWARF. It may have stabs instead, and COFF symbols. */
static bool add_others_in_debug_file(struct finder *finder)
{
    struct source *last = &finder->sources->items[finder->sources->count - 1], linked = *last;
    struct pe_image holder;
    if (!last->file.path || !pe_open(&holder, &last->file, NULL))
        return true;
    bool has_stabs = pe_stabs(&holder);
    if (has_stabs && !pe_has_dwarf(&holder))
        last->kind = &STABS_SOURCE;
    linked.kind = &COFF_SOURCE;
    return linked.is_own || !holder.symbol_count || ARRAY_PUSH(*finder->sources, linked);
}

static bool add_debug_file(struct finder *finder)
{
    const struct pe_image *image = finder->search->image;
    struct debug_link link;
    if (pe_has_dwarf(image) || !pe_read_debug_link(image, &link))
        return true;
    struct source *source = add_linked(finder, link.name, &DWARF_SOURCE);
    if (!source)
        return false;
    source->is_own = pe_conversion_facts(image).added & ADDED_DEBUG_LINK;
    source->has_crc =
        !(finder->search->trusts_build_id && have_same_build_id(image, &source->file));
    source->crc = link.crc;
    if (source->is_empty)
        NOTE(&source->fault, M2D_ERROR, image->file.path,
             "its debuglink names %s, which is missing from its folder\n"
             "Put that file beside the image, or say where it is with --from or --symbol-store.",
             link.name);
    return add_others_in_debug_file(finder);
}

static bool add_bound_pdb(struct finder *finder)
{
    const struct pe_image *image = finder->search->image;
    struct build_id id;
    if (!pe_read_build_id(image, &id) || !*id.pdb_path)
        return true;
    struct source *source = add_linked(finder, id.pdb_path, &PDB_SOURCE);
    if (!source)
        return false;
    source->is_own = pe_conversion_facts(image).added & ADDED_BUILD_ID;
    if (source->is_empty)
        NOTE(&source->fault, M2D_ERROR, image->file.path,
             "it is bound to the PDB %s, which is missing from its folder\n"
             "Put the PDB beside the image, say where it is with --from or --symbol-store, or "
             "write it again with --pdb.",
             id.pdb_path);
    return true;
}

/* Of a debug file, only the sizes can be compared. */
static bool compare_code(const struct pe_image *image, const struct pe_image *other, bool *is_same,
                         m2d_report *report)
{
    *is_same = pe_have_same_outline(image, other);
    FOR_EACH (const struct section, ours, image->layout) {
        if (!*is_same || !section_is_code(ours) || pe_is_debug_file(other))
            continue;
        const struct section *theirs = section_at(&other->layout, ours->rva);
        struct view our_code = pe_section_view(image, ours),
                    their_code = pe_section_view(other, theirs);
        if (!views_compare(&our_code, &their_code, is_same, report))
            return false;
    }
    return true;
}

/* Another image can lend its debug information if its code is the same, byte for byte. */
static bool add_from_other_image(struct finder *finder, const struct view *file)
{
    const struct pe_image *image = finder->search->image;
    struct pe_image holder;
    bool is_same = true;
    size_t before = finder->sources->count;
    if (!pe_open(&holder, file, finder->report) ||
        (image && !compare_code(image, &holder, &is_same, finder->report)))
        return false;
    if (!is_same)
        return source_mismatch(&(struct source){.file = *file, .image = image}, finder->report,
                               "their code differs");
    return add_embedded(finder, &holder, false) &&
           (finder->sources->count > before ||
            FAIL(finder->report, file->path,
                 "this image holds no debug information to read, and is not a map\n"
                 "Name the map, .tds or .jdbg with --from."));
}

static bool add_own_holdings(struct finder *finder)
{
    finder->has_own_holdings = true;
    return add_embedded(finder, finder->search->image, false) && add_debug_file(finder);
}

static bool add_file(struct finder *finder, const char *path, enum source_origin origin)
{
    const struct pe_image *image = finder->search->image;
    if (origin == ORIGIN_NAMED && image && is_same_file(path, image->file.path))
        return add_own_holdings(finder);
    const struct view *file = inputs_open(finder->search->inputs, path, finder->report);
    if (file && origin == ORIGIN_NAMED && pe_recognise(file))
        return add_from_other_image(finder, file);
    return file && add_source(finder, *file, source_recognise(file), origin);
}

static bool add_from_folders(struct finder *finder)
{
    const struct search *search = finder->search;
    bool succeeded = true;
    const char *extension, *path;
    for (size_t i = 0; succeeded && (extension = source_extension(i)); i++) {
        struct candidates candidates = {0};
        succeeded =
            find_in_folders(search, search->image->file.path, extension, &candidates) &&
            (!candidates.count || ((path = choose_candidate(search, &candidates, finder->report)) &&
                                   add_file(finder, path, ORIGIN_BESIDE)));
        free(candidates.items);
    }
    return succeeded;
}

static bool add_unlinked(struct finder *finder)
{
    char *path = NULL;
    if (!find_unlinked_debug_file(finder->search, &path, finder->report))
        return false;
    const struct view *file =
        path ? inputs_open(finder->search->inputs, path, finder->report) : NULL;
    bool succeeded =
        !path || (file && add_source(finder, *file, source_recognise(file), ORIGIN_BESIDE));
    free(path);
    return succeeded;
}

static int order_of(const struct source *source, enum search_policy policy)
{
    if (policy == SEARCH_AS_PROFILER && source->kind == &DWARF_SOURCE)
        return RANK_FULL - 2;
    if (policy == SEARCH_AS_PROFILER && source->kind == &PDB_SOURCE)
        return RANK_FULL - 1;
    /* What an earlier conversion wrote is staler than any other source. */
    return source->is_own ? RANK_DIGEST_OF_MAP + 1 : (int)source->kind->rank;
}

static void sort_sources(struct sources *sources, enum search_policy policy)
{
    for (size_t next = 1; next < sources->count; next++) {
        struct source source = sources->items[next];
        size_t place = next;
        for (; place && order_of(&sources->items[place - 1], policy) > order_of(&source, policy);
             place--)
            sources->items[place] = sources->items[place - 1];
        sources->items[place] = source;
    }
}

static bool find_to_convert(struct finder *finder)
{
    const struct search *search = finder->search;
    struct paths beside = {0};
    bool succeeded = true;
    for (size_t i = 0; i < search->named.count; i++)
        succeeded = succeeded && add_file(finder, search->named.items[i], ORIGIN_NAMED);
    if (!search->named.count) {
        succeeded =
            add_from_folders(finder) &&
            find_beside(search->listings, search->image->file.path, &beside, finder->report);
        FOR_EACH (owned_path, path, beside)
            succeeded = succeeded && add_file(finder, *path, ORIGIN_BESIDE);
        succeeded = succeeded && add_own_holdings(finder);
    } else if (search->image && !finder->has_own_holdings && !pe_is_converted(search->image) &&
               (pe_has_dwarf(search->image) || pe_stabs(search->image) ||
                section_named(&search->image->layout, DEBUG_LINK_SECTION))) {
        /* Whatever is named, what the compiler wrote is kept. */
        succeeded =
            succeeded && add_embedded(finder, search->image, true) && add_debug_file(finder);
    }
    paths_free(&beside);
    return succeeded;
}

bool find_sources(const struct search *search, enum search_policy policy, struct sources *sources,
                  m2d_report *report)
{
    struct finder finder = {search, sources, report, false};
    bool succeeded = policy == SEARCH_TO_CONVERT ? find_to_convert(&finder)
                     : policy == SEARCH_UNLINKED
                         ? add_unlinked(&finder)
                         : add_own_holdings(&finder) && add_bound_pdb(&finder);
    sort_sources(sources, policy);
    return succeeded;
}

void sources_free(struct sources *sources)
{
    FOR_EACH (struct source, source, *sources)
        source_free(source);
    free(sources->items);
    *sources = (struct sources){0};
}

bool links_to_compilers_file(m2d_listings *listings, const char *image_path)
{
    struct view file = {0};
    struct pe_image image;
    struct pe_original original = {0};
    struct debug_link link;
    char *path = NULL;
    m2d_report ignored = {0}; /* the conversion meets the same faults, and reports them */
    bool is_linked = view_open(&file, image_path, NULL, &ignored) && pe_open(&image, &file, NULL) &&
                     pe_original_open(&original, &image, UNDO_UNCHECKED, 1, NULL) &&
                     pe_read_debug_link(&original.image, &link) &&
                     find_named_beside(listings, image_path, source_path_name(text_of(link.name)),
                                       &path, NULL) &&
                     path;
    free(path);
    m2d_report_free(&ignored);
    pe_original_close(&original);
    view_close(&file);
    return is_linked;
}

static bool add_named_source(struct named_sources *named, const char *path)
{
    return paths_add(is_folder(path) ? &named->folders : &named->files, string_printf("%s", path));
}

bool named_sources_read(struct named_sources *named, const m2d_options *options)
{
    bool succeeded = !options->source || add_named_source(named, options->source);
    for (size_t i = 0; i < options->more_sources.count; i++)
        succeeded = succeeded && add_named_source(named, options->more_sources.items[i]);
    return succeeded;
}

void named_sources_free(struct named_sources *named)
{
    paths_free(&named->files);
    paths_free(&named->folders);
}

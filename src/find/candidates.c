#include "find/candidates.h"

static int compare_likelihood(const struct candidate *a, const struct candidate *b)
{
    if (a->closeness != b->closeness)
        return a->closeness > b->closeness ? -1 : 1;
    return (a->folder > b->folder) - (a->folder < b->folder);
}

static int compare_candidates(const void *a, const void *b)
{
    int order = compare_likelihood(a, b);
    return order ? order
                 : strcmp(((const struct candidate *)a)->path, ((const struct candidate *)b)->path);
}

/* maps/Win32/app.map is closer to release/Win32/app.exe than maps/Win64/app.map is. The bonus
 * decides between two names in one folder. */
static bool add_named(const struct search *search, struct text name, struct text image_folder,
                      size_t bonus, struct candidates *candidates)
{
    for (size_t folder = 0; folder < search->folders.count; folder++) {
        const struct file_index *index =
            listing_below(search->listings, search->folders.items[folder]);
        if (!index)
            return false;
        for (uint32_t i = file_index_first(index, name); i != NONE;
             i = index->files.items[i].namesake) {
            const char *path = index->paths.items[i].at;
            size_t closeness = 2 * path_agreement(path_folder(path), image_folder) + bonus;
            if (!ARRAY_PUSH(*candidates, (struct candidate){path, closeness, folder}))
                return false;
        }
    }
    if (candidates->count)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, compare_candidates);
    return true;
}

bool find_named_in_folders(const struct search *search, struct text name,
                           struct candidates *candidates)
{
    return add_named(search, name, path_folder(search->image->file.path), 0, candidates);
}

bool find_in_folders(const struct search *search, const char *image, const char *extension,
                     struct candidates *candidates)
{
    if (!search->folders.count)
        return true;
    char *exact = string_printf("%s%s", path_name(image), extension);
    char *usual = path_with_extension(path_name(image), extension);
    bool succeeded = exact && usual &&
                     add_named(search, text_of(exact), path_folder(image), 1, candidates) &&
                     add_named(search, text_of(usual), path_folder(image), 0, candidates);
    free(exact);
    free(usual);
    return succeeded;
}

bool is_debug_file_of(const struct pe_image *image, const struct pe_image *debug_file)
{
    struct build_id wanted, actual;
    if (pe_read_build_id(image, &wanted))
        return pe_read_build_id(debug_file, &actual) && digest_equal(wanted.guid, actual.guid);
    return image->timestamp == debug_file->timestamp && pe_have_same_outline(image, debug_file);
}

/* If the file fits the image, sets a digest of what it says. */
static bool try_candidate(const struct search *search, const char *path, struct digest *meaning)
{
    struct source source = {.origin = ORIGIN_BESIDE,
                            .image = search->image,
                            .encoding = search->encoding,
                            .threads = search->threads,
                            .detail = DETAIL_LINES};
    struct code code = {.image = search->image, .threads = search->threads, .skips_frames = true};
    struct model model = {0};
    struct pe_image holder;
    bool does_fit = view_open(&source.file, path, NULL, NULL) &&
                    (!pe_recognise(&source.file) || (pe_open(&holder, &source.file, NULL) &&
                                                     is_debug_file_of(search->image, &holder)));
    if (does_fit) {
        source.kind = source_recognise(&source.file);
        does_fit = source_read_if_it_fits(&source, &model, &code) &&
                   model_digest(&model, search->threads, meaning, NULL);
    }
    model_free(&model);
    code_free(&code);
    source_free(&source);
    view_close(&source.file);
    return does_fit;
}

const char *choose_candidate(const struct search *search, const struct candidates *candidates,
                             m2d_report *report)
{
    const struct candidate *chosen = NULL;
    struct digest chosen_meaning = {0};
    FOR_EACH (const struct candidate, candidate, *candidates) {
        struct digest meaning = {0};
        if (candidates->count == 1 || (chosen && compare_likelihood(chosen, candidate)))
            break;
        if (!try_candidate(search, candidate->path, &meaning))
            continue;
        if (chosen && !digest_equal(meaning, chosen_meaning)) {
            NOTE(report, M2D_ERROR, search->image->file.path,
                 "its source is ambiguous: both %s and %s fit it, and they differ\n"
                 "Name the right one, or only its folder, with --from.",
                 chosen->path, candidate->path);
            return NULL;
        }
        chosen = chosen ? chosen : candidate;
        chosen_meaning = meaning;
    }
    return (chosen ? chosen : candidates->items)->path;
}

#include "find/linked.h"

#include "find/candidates.h"
#include "find/store.h"
#include "read/pdb/msf.h"

bool has_build_id(const char *path, struct digest id)
{
    struct view file;
    struct msf_file msf = {0};
    struct pe_image image;
    struct build_id its;
    bool has_it =
        view_open(&file, path, NULL, NULL) &&
        (msf_recognise(&file) ? msf_file_open(&msf, &file, NULL) && digest_equal(msf.guid, id)
                              : pe_open(&image, &file, NULL) && pe_read_build_id(&image, &its) &&
                                    digest_equal(its.guid, id));
    msf_file_close(&msf);
    view_close(&file);
    return has_it;
}

/* Takes the path, and leaves it in *found if a file lies there. False if the path is NULL. */
static bool keep_if_there(char *path, char **found)
{
    struct os_status status;
    bool is_path = path;
    *found = path && !os_stat(path, &status) ? path : NULL;
    if (!*found)
        free(path);
    return is_path;
}

static bool find_in_store(const struct search *search, const struct source_kind *kind, char **path,
                          m2d_report *report)
{
    struct build_id id;
    if (!search->store)
        return true;
    if (kind != &PDB_SOURCE)
        return keep_if_there(store_debug_path(search->store, search->image, report), path);
    return !pe_read_build_id(search->image, &id) || !store_pdb_name(&id) ||
           keep_if_there(store_pdb_path(search->store, store_pdb_name(&id), &id), path);
}

/* What was found for one image. The candidates point into the other two. */
struct finds {
    char *beside, *stored;
    struct candidates candidates;
};

static bool append_find(struct finds *finds, const char *path)
{
    return !path || ARRAY_PUSH(finds->candidates, (struct candidate){path, 0, SIZE_MAX});
}

/* Sets a copy of the chosen path, which may be NULL, and frees the finds. */
static bool conclude(struct finds *finds, const char *chosen, char **path)
{
    *path = chosen ? string_printf("%s", chosen) : NULL;
    free(finds->beside);
    free(finds->stored);
    free(finds->candidates.items);
    return *path || !chosen;
}

bool find_linked(const struct search *search, struct text name, const struct source_kind *kind,
                 char **path, m2d_report *report)
{
    struct finds finds = {0};
    bool succeeded = find_named_beside(search->listings, search->image->file.path, name,
                                       &finds.beside, report) &&
                     find_named_in_folders(search, name, &finds.candidates) &&
                     append_find(&finds, finds.beside) &&
                     find_in_store(search, kind, &finds.stored, report) &&
                     append_find(&finds, finds.stored);
    struct build_id id;
    const char *chosen = NULL;
    if (succeeded && finds.candidates.count > 1 && pe_read_build_id(search->image, &id))
        FOR_EACH (const struct candidate, candidate, finds.candidates)
            chosen = !chosen && has_build_id(candidate->path, id.guid) ? candidate->path : chosen;
    if (succeeded && !chosen && finds.candidates.count)
        chosen = finds.candidates.items->path;
    return conclude(&finds, chosen, path) && succeeded;
}

static bool holds_debug_file_of(const struct pe_image *image, const char *path)
{
    struct view file;
    struct pe_image holder;
    bool holds = view_open(&file, path, NULL, NULL) && pe_open(&holder, &file, NULL) &&
                 pe_is_debug_file(&holder) && is_debug_file_of(image, &holder);
    view_close(&file);
    return holds;
}

bool find_unlinked_debug_file(const struct search *search, char **path, m2d_report *report)
{
    const char *image = search->image->file.path;
    struct finds finds = {0};
    bool succeeded = find_in_store(search, &DWARF_SOURCE, &finds.stored, report) &&
                     find_in_folders(search, image, ".debug", &finds.candidates) &&
                     keep_if_there(path_with_extension(image, ".debug"), &finds.beside) &&
                     append_find(&finds, finds.beside);
    size_t kept = 0;
    FOR_EACH (const struct candidate, candidate, finds.candidates)
        if (succeeded && !finds.stored && holds_debug_file_of(search->image, candidate->path))
            finds.candidates.items[kept++] = *candidate;
    finds.candidates.count = kept;
    const char *chosen = kept ? choose_candidate(search, &finds.candidates, report) : finds.stored;
    return conclude(&finds, chosen, path) && succeeded && (chosen || !kept);
}

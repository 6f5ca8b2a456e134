/* Where side files go, and which files in those places may be replaced. */
#include "io/folder.h"
#include "base/path.h"
#include "job/conversion.h"
#include "read/pdb/msf.h"
#include "write/elf.h"
#include "write/perf_map.h"

static bool is_our_pdb(const struct view *file, struct digest *id)
{
    struct msf_file msf;
    m2d_report ignored = {0};
    bool is_ours = msf_file_open(&msf, file, &ignored) && msf.own_stream != NO_STREAM;
    *id = msf.guid;
    msf_file_close(&msf);
    m2d_report_free(&ignored);
    return is_ours;
}

static bool is_our_debug_file(const struct view *file, struct digest *id)
{
    struct pe_image image;
    struct build_id its;
    m2d_report ignored = {0};
    bool is_ours =
        pe_open(&image, file, &ignored) && section_named(&image.layout, OWN_DEBUG_FILE_SECTION);
    if (is_ours && pe_read_build_id(&image, &its))
        *id = its.guid;
    m2d_report_free(&ignored);
    return is_ours;
}

static bool is_our_elf_file(const struct view *file, struct digest *id)
{
    (void)id;
    struct view mark = view_slice(file, ELF_OWN_MARK_AT, UINT64_MAX);
    return view_starts(file, "\177ELF") && view_starts(&mark, ELF_OWN_MARK);
}

static bool is_our_perf_map(const struct view *file, struct digest *id)
{
    (void)id;
    return perf_map_is_ours(file);
}

static const struct {
    const char *extension;
    bool (*is_ours)(const struct view *file,
                    struct digest *id); /* sets the id, if the file has one */
} SIDES[SIDE_COUNT] = {
    [SIDE_PDB] = {".pdb", is_our_pdb},
    [SIDE_SPLIT] = {".debug", is_our_debug_file},
    [SIDE_ELF] = {".elf", is_our_elf_file},
    [SIDE_PERF_MAP] = {".perf-map", is_our_perf_map},
};

m2d_side_file side_option(const m2d_options *options, enum side side)
{
    const m2d_side_file all[SIDE_COUNT] = {[SIDE_PDB] = options->pdb,
                                           [SIDE_SPLIT] = options->split,
                                           [SIDE_ELF] = options->elf,
                                           [SIDE_PERF_MAP] = options->perf_map};
    return (m2d_side_file){all[side].wanted || all[side].path ||
                               (side == SIDE_PDB && (options->symbol_store || options->pdb_path)),
                           all[side].path};
}

bool name_side_files(struct job *job, const m2d_options *options)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        m2d_side_file option = side_option(options, side);
        if (!option.wanted)
            continue;
        job->sides[side] = option.path
                               ? string_printf("%s", option.path)
                               : path_with_extension(job_result_path(job), SIDES[side].extension);
        if (!job->sides[side])
            return false;
    }
    return true;
}

/* app.exe and app.dll would both call their PDB app.pdb. */
static bool check_namesakes(const struct conversion *conversion, const char *path, struct digest id)
{
    static const char *const extensions[] = {".exe", ".dll", ".bpl"};
    const struct job *job = conversion->space.job;
    bool succeeded = true;
    for (size_t i = 0;
         i < COUNT_OF(extensions) && succeeded && !digest_equal(id, conversion->id.guid); i++) {
        char *other = path_with_extension(path, extensions[i]);
        struct build_id its;
        succeeded = other &&
                    (!job->has_image || is_same_file(other, job_result_path(job)) ||
                     !read_build_id_of(other, &its) || !digest_equal(its.guid, id) ||
                     FAIL(conversion->space.report, path,
                          "it belongs to %s, and would be overwritten\n"
                          "Give this image's file another name, as in --pdb=FILE, or pass --force.",
                          other));
        free(other);
    }
    return succeeded;
}

static bool check_replaceable(const struct conversion *conversion, enum side side, const char *path)
{
    struct os_status status;
    if (conversion->space.options->force || os_stat(path, &status))
        return true;
    struct view file;
    struct digest id = conversion->id.guid;
    if (!view_open(&file, path, NULL, conversion->space.report))
        return false;
    bool is_ours = SIDES[side].is_ours(&file, &id);
    view_close(&file);
    if (!is_ours)
        return FAIL(conversion->space.report, path,
                    "a file that map2dwarf did not write is already there\n"
                    "Move it away, choose another path, or pass --force to overwrite it.");
    return check_namesakes(conversion, path, id);
}

bool check_pdb_replaceable(const struct conversion *conversion, const char *path)
{
    return check_replaceable(conversion, SIDE_PDB, path);
}

bool stage_side_files(struct conversion *conversion)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const char *path = conversion->space.job->sides[side];
        if (path &&
            !((conversion->sides[side] = workspace_write(&conversion->space, path, false)) &&
              check_replaceable(conversion, side, path)))
            return false;
    }
    return true;
}

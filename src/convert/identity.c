/* What tells one build, and one program, from another. */
#include <stdio.h>

#include "convert/conversion.h"

static bool derive_id(struct conversion *conversion)
{
    const m2d_options *options = conversion->space.options;
    const struct job *job = conversion->space.job;
    struct build_id *id = &conversion->id;
    const char *pdb = job_side_path(job, &PDB_OUTPUT);
    const char *stored = options->pdb_path ? options->pdb_path : pdb ? path_name(pdb) : "";
    /* What shows in the PDB, beside the model and the image. */
    const uint32_t form[] = {options->no_dwarf, job_side_path(job, &DEBUG_FILE_OUTPUT) != NULL,
                             options->pdb_block_size, options->page_align,
                             options->drop_debug_data};
    *id = (struct build_id){.guid = conversion->original.digest, .age = 1};
    snprintf(id->pdb_path, sizeof id->pdb_path, "%s", stored);
    digest_extend(&id->guid, M2D_VERSION, sizeof M2D_VERSION);
    digest_extend(&id->guid, form, sizeof form);
    return model_digest(&conversion->model, conversion->space.threads, &id->guid,
                        conversion->space.report);
}

/* An image keeps the id that it has, unless it is about to be bound to a new PDB. */
bool choose_build_id(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    const char *pdb = job_side_path(space->job, &PDB_OUTPUT);
    bool has_id = false;
    if (space->options->read_only)
        has_id = space->job->has_image && pe_read_build_id(&space->current, &conversion->id);
    else if (!pdb)
        has_id = pe_read_build_id(&conversion->original.image, &conversion->id);
    if (space->options->read_only && pdb && !(has_id && *conversion->id.pdb_path))
        NOTE(space->report, M2D_HINT, pdb,
             "no image is bound to it, so a debugger loads it only when told to\n"
             "In WinDbg use .reload /i. A conversion that may edit the image binds it.");
    return has_id || derive_id(conversion);
}

static bool is_main_routine(struct text name)
{
    static const char *const names[] = {"main", "WinMain", "wWinMain", "DllMain", "DllEntryPoint"};
    const char *parameters = text_find(name, "(");
    name = parameters ? text_between(name.at, parameters) : name;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if (text_ends(name, names[i]) &&
            (name.size == size || strchr("._", name.at[name.size - size - 1])))
            return true;
    }
    return false;
}

/* Delphi's entry point lies in the project's own unit. Other compilers start in their library. */
static const struct range *main_range(const struct model *model, uint32_t entry)
{
    const struct routine *start = model_routine_at(model, entry);
    if (!start || start->naming != NAMING_DECLARED)
        FOR_EACH (const struct routine, routine, model->routines)
            if (is_main_routine(routine->name))
                return model_range_at(model, routine->start, NULL);
    return model_range_at(model, entry, NULL);
}

/* The name of a file would serve better, but the same inputs must give the same bytes. */
struct digest program_identity(const struct model *model, const struct pe_image *image)
{
    const struct range *range = main_range(model, image->entry);
    struct text unit = range ? model->units.items[range->unit].name : text_of("");
    const uint16_t kind[] = {image->layout.machine, image->characteristics & PE_IS_DLL};
    struct digest digest = digest_bytes(kind, sizeof kind);
    digest_extend(&digest, unit.at, unit.size);
    return digest;
}

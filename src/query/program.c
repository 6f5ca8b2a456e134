#include "query/program.h"

#include "code/passes.h"
#include "find/store.h"
#include "model/naming.h"

m2d_program *program_open(const char *path, const m2d_options *options, m2d_report *report)
{
    m2d_program *program = array_zeroed(1, sizeof *program);
    if (!program)
        return NULL;
    if (options)
        program->options = *options;
    if (!program->options.listings)
        program->options.listings = program->own_listings = m2d_listings_new();
    bool has_named = named_sources_read(&program->named, &program->options);
    program->search = (struct search){.folders = list_of(&program->named.folders),
                                      .store = program->options.symbol_store,
                                      .inputs = &program->inputs,
                                      .listings = program->options.listings,
                                      .encoding = program->options.encoding,
                                      .threads = thread_count(&program->options),
                                      .detail = DETAIL_LINES,
                                      .trusts_build_id = program->options.reads_on_demand};
    const struct view *file =
        has_named && program->search.listings && check_store(program->search.store, report)
            ? inputs_open(&program->inputs, path, report)
            : NULL;
    program->is_image = file && is_image(file);
    program->search.image = program->is_image ? &program->image : NULL;
    program->code = (struct code){
        .image = &program->image, .threads = program->search.threads, .skips_frames = true};
    if (file && (!program->is_image || pe_open(&program->image, file, report)))
        return program;
    m2d_close(program);
    return NULL;
}

void m2d_close(m2d_program *program)
{
    if (!program)
        return;
    parts_close(program->parts);
    parts_close(program->variables);
    code_free(&program->code);
    model_free(&program->model);
    sources_free(&program->sources);
    inputs_free(&program->inputs);
    named_sources_free(&program->named);
    m2d_listings_free(program->own_listings);
    free(program);
}

static bool read_source(m2d_program *program, struct source *source)
{
    model_free(&program->model);
    program->source = source;
    /* DWARF and PDBs give the names that profilers show, and others those that a conversion
     * would. */
    if (!program->options.reads_on_demand || !source->kind->by_parts)
        return source_read_if_it_fits(source, &program->model, &program->code) &&
               (source->kind->by_parts ||
                model_name_routines(&program->model, program->search.threads));
    return source_check(source) &&
           (program->parts = parts_open(source, &program->model, &source->fault));
}

const struct model *program_model_at(const m2d_program *program, uint64_t rva)
{
    if (rva > UINT32_MAX)
        return NULL;
    return program->parts ? parts_model_at(program->parts, (uint32_t)rva) : &program->model;
}

/* Such a source may lack whole units, or give a routine the code of its unlisted neighbour. */
static bool is_raw_data(const m2d_program *program, const struct source *source)
{
    return source->origin != ORIGIN_BESIDE && source->kind != &PDB_SOURCE &&
           !(source->kind == &DWARF_SOURCE && pe_is_converted(&program->image));
}

/* Sets the program's source, if the search finds one. A file that the image names, and that is
 * missing or another build's, is only a warning here: `verify` is the judge of that. */
static bool read_first_usable(m2d_program *program, enum search_policy policy, m2d_report *report)
{
    sources_free(&program->sources);
    if (!find_sources(&program->search, policy, &program->sources, report))
        return false;
    FOR_EACH (struct source, source, program->sources) {
        if (program->completes_raw_data && is_raw_data(program, source))
            continue;
        bool is_usable = source_check(source),
             succeeded = is_usable && read_source(program, source);
        (is_usable ? report_adopt : report_adopt_as_warnings)(report, &source->fault);
        if (is_usable)
            return succeeded;
    }
    return true;
}

/* Reads what a conversion would, and gives routines the names that it would. */
static bool read_as_to_convert(m2d_program *program, m2d_report *report)
{
    struct search search = program->search;
    search.named = list_of(&program->named.files);
    sources_free(&program->sources);
    if (!find_sources(&search, SEARCH_TO_CONVERT, &program->sources, report))
        return false;
    bool has_source = false;
    FOR_EACH (const struct source, source, program->sources)
        has_source |= source->origin != ORIGIN_LINKED ||
                      (program->completes_raw_data && is_raw_data(program, source));
    if (!has_source)
        return true;
    if (!sources_combine(&program->sources, &program->code, &program->model, &program->source,
                         report))
        return false;
    if (program->source->origin == ORIGIN_BESIDE)
        NOTE(report, M2D_HINT, program->image.file.path,
             "it has no debug information, so %s is read instead", program->source->file.path);
    return run_code_passes(&program->model, &program->code, report) &&
           model_name_routines(&program->model, search.threads);
}

static bool read_for_image(m2d_program *program, m2d_report *report)
{
    program->model.layout = program->image.layout;
    if (!program->options.reads_any_source)
        return read_first_usable(program, SEARCH_AS_PROFILER, report);
    if (!program->named.files.count &&
        !(read_first_usable(program, SEARCH_AS_PROFILER, report) &&
          (program->source || read_first_usable(program, SEARCH_UNLINKED, report))))
        return false;
    return program->source || read_as_to_convert(program, report);
}

static bool open_image_beside(m2d_program *program, const char *source_path)
{
    char *path = NULL;
    find_image(program->search.listings, source_path, &path, NULL);
    const struct view *file = path ? inputs_open(&program->inputs, path, NULL) : NULL;
    free(path);
    return file && pe_open(&program->image, file, NULL);
}

/* A source is read against the image beside it, which knows the true addresses, if the two fit. */
static bool read_lone_source(m2d_program *program, const char *path, m2d_report *report)
{
    program->search.named = (m2d_list){&path, 1};
    bool is_found = find_sources(&program->search, SEARCH_TO_CONVERT, &program->sources, report);
    program->search.named = (m2d_list){0};
    if (!is_found)
        return false;
    struct source *source = program->sources.items, alone = *source;
    if (!source->kind->is_the_compilers && open_image_beside(program, path)) {
        source->image = &program->image;
        if (read_source(program, source))
            return true;
        source_free(source);
        *source = alone;
    }
    bool succeeded = read_source(program, source);
    report_adopt(report, &source->fault);
    return succeeded;
}

m2d_program *program_read(const char *path, const m2d_options *options, enum raw_data raw_data,
                          m2d_report *report)
{
    m2d_program *program = program_open(path, options, report);
    /* Whoever names a folder of sources wants them read, whatever the image holds. */
    if (program && program->options.reads_any_source)
        program->completes_raw_data =
            raw_data == RAW_DATA_COMPLETED || program->named.folders.count;
    bool is_read = program && (program->is_image ? read_for_image(program, report)
                                                 : read_lone_source(program, path, report));
    if (is_read)
        return program;
    m2d_close(program);
    return NULL;
}

m2d_program *m2d_open(const char *path, const m2d_options *options, m2d_report *report)
{
    m2d_program *program = program_read(path, options, RAW_DATA_AS_IT_IS, report);
    if (report_conclude(report, program))
        return program;
    m2d_close(program);
    return NULL;
}

#include "write/outputs.h"

const struct output_kind *const OUTPUT_KINDS[OUTPUT_KIND_COUNT] = {&PDB_OUTPUT, &DEBUG_FILE_OUTPUT,
                                                                   &ELF_OUTPUT, &PERF_MAP_OUTPUT};

size_t output_index(const struct output_kind *kind)
{
    size_t index = 0;
    while (index + 1 < OUTPUT_KIND_COUNT && OUTPUT_KINDS[index] != kind)
        index++;
    return index;
}

m2d_side_file output_wish(const struct output_kind *kind, const m2d_options *options)
{
    m2d_side_file wish;
    memcpy(&wish, (const char *)options + kind->option_at, sizeof wish);
    wish.wanted |=
        wish.path || (kind == &PDB_OUTPUT && (options->symbol_store || options->pdb_path));
    return wish;
}

const char *output_path(const struct output_kind *kind, const m2d_outcome *outcome)
{
    const char *path;
    memcpy(&path, (const char *)outcome + kind->outcome_at, sizeof path);
    return path;
}

bool run_time_base(const struct build *build, uint64_t *base, const char *path, m2d_report *report)
{
    *base = build->options->load_address ? build->options->load_address : build->model->layout.base;
    return *base || FAIL(report, path,
                         "the source does not record the image's base\n"
                         "Pass --load-address, or put the image beside the source.");
}

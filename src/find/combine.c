/* Makes one model of an image's sources: one full source, and one list of all routines, which fills
 * its gaps. */
#include <inttypes.h>

#include "code/fit.h"
#include "find/search.h"
#include "model/agreement.h"

struct combination {
    struct code *code;
    struct model *model;
    struct source *chosen;
    bool has_list; /* a map, or what the JCL made of one, has been read */
};

bool source_read_if_it_fits(struct source *source, struct model *model, struct code *code)
{
    return source_read(source, model) && check_fit(source, model, code);
}

static bool is_wanted(const struct combination *combination, const struct source *source)
{
    /* Units compiled with different options leave DWARF and stabs in one file, each for its own. */
    bool adds_other_units = source->kind == &STABS_SOURCE && combination->chosen &&
                            combination->chosen->kind == &DWARF_SOURCE;
    return !combination->chosen || (!source->is_own && !combination->has_list &&
                                    (source->kind->rank != RANK_FULL || adds_other_units));
}

/* A map fits any build whose sections have the same sizes. The full source knows better. */
static bool check_agreement(const struct combination *combination, struct source *list,
                            const struct model *listed)
{
    const struct routine *contradicted = NULL;
    const struct routine *claimed = model_contradiction(combination->model, listed, &contradicted);
    return !claimed ||
           source_mismatch(
               list, &list->fault, "it has %.*s at RVA %#" PRIx32 ", where the %s of %s has %.*s",
               TEXT_ARGS(claimed->name), claimed->start, combination->chosen->kind->name,
               combination->chosen->file.path, TEXT_ARGS(contradicted->name));
}

static void add_source(struct combination *combination, struct source *source, m2d_report *report)
{
    struct model model = {0};
    if (source_read_if_it_fits(source, &model, combination->code) &&
        (!combination->chosen || check_agreement(combination, source, &model))) {
        NOTE(report, M2D_DETAIL, source->file.path,
             "read as %s; dropped %" PRIu64 " symbols that are no routine or variable, %" PRIu64
             " aliases and %" PRIu64 " line rows outside code",
             source->kind->name, source->dropped.symbols, source->dropped.aliases,
             source->dropped.lines);
        combination->has_list = source->kind->rank != RANK_FULL;
        if (!combination->chosen) {
            combination->chosen = source;
            *combination->model = model;
            return;
        }
        model_merge(combination->model, &model);
    }
    model_free(&model);
}

/* A source that holds nothing, as C++Builder's default map does, is nothing to fix. */
static void pass_over(const struct source *source, m2d_report *report)
{
    const m2d_message *error = report_error(&source->fault);
    if (error && !source->is_own)
        report_add(report, source->is_empty ? M2D_DETAIL : M2D_WARNING, error->file, error->line,
                   "passed over: %s\n%s", error->cause, error->remedy ? error->remedy : "");
}

bool sources_combine(struct sources *sources, struct code *code, struct model *model,
                     struct source **chosen, m2d_report *report)
{
    struct combination combination = {.code = code, .model = model};
    FOR_EACH (struct source, source, *sources) {
        if (has_mishap())
            return false;
        if (is_wanted(&combination, source))
            add_source(&combination, source, report);
        else if (source->origin == ORIGIN_NAMED)
            NOTE(report, M2D_WARNING, source->file.path,
                 "it was not read, because another source of its kind serves\n"
                 "Name one source with lines, such as a .tds, and at most one map.");
    }
    /* What the compiler left in the image adds to a source that the user named, but is no
     * stand-in. */
    bool has_named = false, has_sound_named = false;
    FOR_EACH (const struct source, source, *sources) {
        has_named |= source->origin == ORIGIN_NAMED;
        has_sound_named |= source->origin == ORIGIN_NAMED && !report_error(&source->fault);
    }
    if (has_named && !has_sound_named && combination.chosen &&
        combination.chosen->kind->is_the_compilers)
        combination.chosen = NULL;
    FOR_EACH (struct source, source, *sources) {
        if (combination.chosen)
            pass_over(source, report);
        else
            report_adopt(report, &source->fault);
    }
    *chosen = combination.chosen;
    return combination.chosen && !has_mishap();
}

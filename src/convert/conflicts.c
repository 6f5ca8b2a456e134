/* Jobs run in parallel, so no two may write one file, and none may write what another reads. */
#include "convert/job.h"
#include "io/folder.h"

struct claims {
    struct names inputs, targets; /* by resolved path */
    ARRAY(uint32_t) writers;      /* for each target, the job */
};

static uint32_t number_of(struct names *names, const char *path, bool adds)
{
    char *key = path_canonical(path);
    names->ignores_case = OS_IS_WINDOWS;
    uint32_t number = !key   ? NONE
                      : adds ? names_add(names, text_of(key))
                             : names_find(names, text_of(key));
    free(key);
    return number;
}

static bool claim_input(struct claims *claims, const char *path)
{
    return number_of(&claims->inputs, path, true) != NONE;
}

static bool claim_inputs(struct claims *claims, const struct plan *plan)
{
    bool succeeded = true;
    FOR_EACH (const struct job, job, *plan) {
        if (!job->output)
            continue;
        succeeded = succeeded && claim_input(claims, job->image);
        FOR_EACH (owned_path, path, job->named)
            succeeded = succeeded && claim_input(claims, *path);
        FOR_EACH (owned_path, path, job->beside)
            succeeded = succeeded && claim_input(claims, *path);
    }
    return succeeded;
}

/* Neighbours that share a source are copies of one build, or all but one will fail to match it.
 * Which of them gets the side file is settled when they are published. */
static bool share_source(const struct job *a, const struct job *b)
{
    if (!text_equal(path_folder(job_result_path(a)), path_folder(job_result_path(b))))
        return false;
    FOR_EACH (owned_path, first, a->beside)
        FOR_EACH (owned_path, second, b->beside)
            if (is_same_file(*first, *second))
                return true;
    return false;
}

static bool claim_side_files(struct claims *claims, struct plan *plan, uint32_t index)
{
    struct job *job = &plan->items[index];
    for (size_t i = 0; i < OUTPUT_KIND_COUNT && job_has_source_file(job); i++) {
        uint32_t number = job->sides[i] ? number_of(&claims->targets, job->sides[i], true) : 0;
        if (!job->sides[i])
            continue;
        if (number >= claims->writers.count &&
            (number == NONE || !ARRAY_PUSH(claims->writers, index)))
            return false;
        const struct job *first = &plan->items[claims->writers.items[number]];
        if (first != job && !share_source(first, job))
            job_settle(job, FAIL(&job->outcome.report, job->image,
                                 "its side file %s is also that of %s\n"
                                 "Convert it by itself, with another name as in --pdb=FILE.",
                                 job->sides[i], first->image));
    }
    return true;
}

/* Sets *is_repeat if the job only asks again for what an earlier one does. */
static bool claim_output(struct claims *claims, struct plan *plan, uint32_t index, bool *is_repeat)
{
    struct job *job = &plan->items[index];
    const char *target = job_result_path(job);
    uint32_t number = number_of(&claims->targets, target, job->outcome.status != M2D_FAILED);
    if (job->output && number != NONE &&
        // NOLINTNEXTLINE(*NullDereference): a number implies items
        names_find(&claims->inputs, claims->targets.items[number]) != NONE &&
        !is_same_file(target, job->image))
        job_settle(job, FAIL(&job->outcome.report, target,
                             "the output would overwrite the input of another image\nChoose "
                             "another output folder."));
    if (number != NONE && number >= claims->writers.count)
        return ARRAY_PUSH(claims->writers, index) &&
               (job->outcome.status == M2D_FAILED || claim_side_files(claims, plan, index));
    if (job->outcome.status == M2D_FAILED || number == NONE)
        return job->outcome.status == M2D_FAILED;

    struct job *first = &plan->items[claims->writers.items[number]];
    *is_repeat = is_same_file(first->image, job->image);
    if (!*is_repeat) {
        job_settle(job, FAIL(&job->outcome.report, job->image,
                             "its output %s is also that of %s\n"
                             "Convert them one at a time, or name a folder above both.",
                             target, first->image));
    } else if (job_has_source_file(job) && !job_has_source_file(first)) {
        struct job better = *job;
        *job = *first;
        *first = better;
    }
    return true;
}

bool plan_resolve_conflicts(struct plan *plan)
{
    if (plan->count < 2)
        return true;
    struct claims claims = {0};
    bool succeeded = claim_inputs(&claims, plan);
    uint32_t kept = 0;
    FOR_EACH (const struct job, job, *plan) {
        bool is_repeat = false;
        plan->items[kept] = *job;
        succeeded = succeeded && claim_output(&claims, plan, kept, &is_repeat);
        if (is_repeat)
            job_free(&plan->items[kept]);
        else
            kept++;
    }
    plan->count = kept;
    names_free(&claims.inputs);
    names_free(&claims.targets);
    free(claims.writers.items);
    return succeeded;
}

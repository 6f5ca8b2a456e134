/* Runs the jobs of a call in parallel, and hands out their outcomes in order. */
#include <pthread.h>

#include "base/parallel.h"
#include "convert/job.h"

struct batch {
    struct plan plan;
    enum action action;
    struct settings settings;
    pthread_mutex_t lock; /* over what follows, each job's is_finished, and the callbacks */
    size_t told;
    bool has_failed, has_read_any, is_stopping;
};

static void tell(const m2d_options *options, const m2d_outcome *outcome)
{
    if (options->on_outcome)
        options->on_outcome(outcome, options->context);
}

static void tell_job(struct batch *batch, struct job *job)
{
    job->outcome.image = job->image;
    job->outcome.index = (size_t)(job - batch->plan.items);
    job->outcome.total = batch->plan.count;
    batch->has_failed |= job->outcome.status == M2D_FAILED;
    batch->has_read_any |= job->outcome.status == M2D_DONE;
    /* A pattern need not match in every image of a batch. */
    if (job->outcome.index + 1 == batch->plan.count && batch->has_read_any)
        filter_warn_of_unmatched(&batch->settings.filter, &job->outcome.report);
    tell(batch->settings.options, &job->outcome);
    m2d_report_free(&job->outcome.report);
}

static bool may_start(struct batch *batch)
{
    const m2d_options *options = batch->settings.options;
    pthread_mutex_lock(&batch->lock);
    batch->is_stopping =
        batch->is_stopping || (options->should_stop && options->should_stop(options->context));
    bool may = !batch->is_stopping;
    pthread_mutex_unlock(&batch->lock);
    return may;
}

static void run_job(struct batch *batch, struct job *job)
{
    if (job->outcome.status != M2D_FAILED) {
        bool succeeded =
            (batch->action == ACTION_STRIP ? strip_image : convert_image)(job, &batch->settings);
        if (!report_conclude(&job->outcome.report, succeeded))
            job->outcome = (m2d_outcome){
                .status = M2D_FAILED, .source = job->outcome.source, .report = job->outcome.report};
    }
    pthread_mutex_lock(&batch->lock);
    job->is_finished = true;
    while (batch->told < batch->plan.count && batch->plan.items[batch->told].is_finished)
        tell_job(batch, &batch->plan.items[batch->told++]);
    pthread_mutex_unlock(&batch->lock);
}

static bool run_task(void *context, size_t index, m2d_report *report)
{
    (void)report;
    struct batch *batch = context;
    if (may_start(batch))
        run_job(batch, &batch->plan.items[index]);
    return true;
}

static bool run_batch(m2d_list paths, enum action action, const m2d_options *options)
{
    struct batch batch = {.action = action, .lock = PTHREAD_MUTEX_INITIALIZER};
    m2d_outcome call = {.status = M2D_FAILED, .total = 1};
    unsigned threads = thread_count(options);
    bool has_run = settings_prepare(&batch.settings, options, &call.report) &&
                   plan_jobs(&batch.plan, paths, action, &batch.settings) && !has_mishap();
    /* Twice a fair share, so that one large image among small ones still fills the cores. */
    batch.settings.threads = (unsigned)MIN(threads, MAX(2 * threads / MAX(batch.plan.count, 1), 1));
    has_run = has_run && parallel_run(batch.plan.count, threads, run_task, &batch, &call.report);
    if (!report_conclude(&call.report, has_run))
        tell(options, &call);
    /* After a stop, finished jobs may wait behind one that never began. */
    for (size_t i = batch.told; i < batch.plan.count; i++)
        if (batch.plan.items[i].is_finished)
            tell_job(&batch, &batch.plan.items[i]);
    m2d_report_free(&call.report);
    plan_free(&batch.plan);
    settings_free(&batch.settings);
    pthread_mutex_destroy(&batch.lock);
    return has_run && !batch.has_failed && !batch.is_stopping;
}

bool m2d_convert(m2d_list paths, const m2d_options *options)
{
    return run_batch(paths, ACTION_CONVERT, options);
}

bool m2d_strip(m2d_list paths, const m2d_options *options)
{
    return run_batch(paths, ACTION_STRIP, options);
}

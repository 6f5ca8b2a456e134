#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/report.h"

enum { MAX_THREADS = 256, STACK_SIZE = 4 << 20 };

struct result {
    m2d_report report, mishaps;
    bool succeeded;
};

struct work {
    parallel_task *task;
    void *context;
    struct result *results;
    size_t count;
    atomic_size_t next;
};

static void *work_through(void *argument)
{
    struct work *work = argument;
    m2d_report earlier = *mishaps();
    for (size_t i; (i = atomic_fetch_add(&work->next, 1)) < work->count;) {
        struct result *result = &work->results[i];
        *mishaps() = (m2d_report){0};
        result->succeeded = work->task(work->context, i, &result->report);
        result->mishaps = *mishaps();
        if (!result->succeeded)
            atomic_store(&work->next, work->count);
    }
    *mishaps() = earlier;
    return NULL;
}

/* A thread that cannot be started only means more work for the others. */
static void work_with_helpers(struct work *work, size_t wanted)
{
    pthread_t helpers[MAX_THREADS];
    pthread_attr_t attributes;
    size_t started = 0;
    if (wanted && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
        while (started < wanted &&
               !pthread_create(&helpers[started], &attributes, work_through, work))
            started++;
        pthread_attr_destroy(&attributes);
    }
    work_through(work);
    while (started)
        pthread_join(helpers[--started], NULL);
}

bool parallel_run(size_t count, unsigned threads, parallel_task *task, void *context,
                  m2d_report *report)
{
    struct work work = {task, context, array_zeroed(count + 1, sizeof *work.results), count, 0};
    if (!work.results)
        return false;
    size_t workers = MIN(count, MIN(threads, (unsigned)MAX_THREADS));
    work_with_helpers(&work, workers ? workers - 1 : 0);

    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        if (succeeded)
            report_adopt(report, &work.results[i].report);
        report_adopt(mishaps(), &work.results[i].mishaps);
        succeeded &= work.results[i].succeeded;
        m2d_report_free(&work.results[i].report);
    }
    free(work.results);
    return succeeded;
}

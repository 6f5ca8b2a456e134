/* Runs independent tasks on several threads. No result may depend on how many there are. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "map2dwarf.h"

typedef bool parallel_task(void *context, size_t index, m2d_report *report);

/* Calls task for each index below count, on at most `threads` threads, the caller's among them.
 * After a failure no further task starts. The report gets the tasks' messages in order of index,
 * up to the first that failed, just as if they had run one after the other. Their mishaps become
 * the caller's. */
bool parallel_run(size_t count, unsigned threads, parallel_task *task, void *context,
                  m2d_report *report);

#endif

/* Each allocation and each call that reads, writes or renames fails in turn. The linker's --wrap
 * sends the library's calls through the functions here. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/report.h"
#include "os/os.h"
#include "random_build.h"
#include "suites.h"

/* The call that brings this to 0 fails. */
static atomic_long calls_left = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return --calls_left == 0 ? failure : __real_##name arguments;                              \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(os_error, os_create, ENOSPC,
     (const char *target, struct os_access access, struct os_file **file), (target, access, file))
WRAP(os_error, os_read, EIO, (struct os_file * file, uint64_t at, void *bytes, size_t size),
     (file, at, bytes, size))
WRAP(os_error, os_write, ENOSPC,
     (struct os_file * file, uint64_t at, const void *bytes, size_t size), (file, at, bytes, size))
WRAP(os_error, os_sync, EIO, (struct os_file * file), (file))
WRAP(os_error, os_publish, EACCES, (struct os_file * file, const char *target, bool may_replace),
     (file, target, may_replace))
WRAP(os_error, os_rename, EACCES, (const char *from, const char *to), (from, to))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

static void check_outcome(const m2d_outcome *outcome, void *context)
{
    bool has_error = false;
    const m2d_message *message;
    for (size_t i = 0; (message = m2d_report_message(&outcome->report, i)); i++)
        has_error |= message->level == M2D_ERROR && message->cause && message->remedy;
    REQUIRE(has_error == (outcome->status == M2D_FAILED));
    *(bool *)context = true;
}

struct state {
    struct buffer image, pdb;
    size_t file_count;
};

static struct state state_of(const struct build *build, const char *pdb)
{
    return (struct state){read_file(build->image_path), read_file(pdb), count_files(build->folder)};
}

static bool is_in_state(const struct build *build, const char *pdb, const struct state *state)
{
    return file_holds(build->image_path, &state->image) && file_holds(pdb, &state->pdb) &&
           count_files(build->folder) == state->file_count;
}

/* Whichever call fails, the folder is left as it was, or as a run with no fault leaves it. */
START_TEST(any_failure_leaves_whole_files)
{
    enum { AGAIN, AGAIN_WITH_THREADS, STRIP, SPLIT };
    struct build build;
    bool has_outcome;
    char pdb[320];
    build_new(&build, 7 + (uint64_t)_i, 40);
    snprintf(pdb, sizeof pdb, "%s/app.pdb", build.folder);
    build.options.pdb.wanted = true;
    build.options.split.wanted = build.options.elf.wanted = _i == SPLIT;
    build.options.jobs = _i == AGAIN_WITH_THREADS ? 4 : 1;
    build.options.on_outcome = check_outcome;
    build.options.context = &has_outcome;
    ck_assert(build_convert(&build));

    bool (*act)(const struct build *) = _i == STRIP ? build_strip : build_convert;
    struct state before = state_of(&build, pdb);
    build.options.pdb_path = "other.pdb";
    build.options.pdb_block_size = 1024;
    ck_assert(act(&build));
    struct state after = state_of(&build, pdb);
    ck_assert(!is_in_state(&build, pdb, &before));

    long failures = 0;
    for (long call = 1, left = 0; left <= 0; call++) {
        write_file(build.image_path, &before.image);
        write_file(pdb, &before.pdb);
        has_outcome = false;
        calls_left = call;
        bool succeeded = act(&build);
        left = atomic_exchange(&calls_left, -1);
        if (!has_outcome || !is_in_state(&build, pdb, succeeded ? &after : &before))
            ck_abort_msg("call %ld failed: succeeded %d, outcome %d", call, succeeded, has_outcome);
        failures += !succeeded;
    }
    ck_assert_int_gt(failures, 15);
    buffer_close(&before.image);
    buffer_close(&before.pdb);
    buffer_close(&after.image);
    buffer_close(&after.pdb);
    build_free(&build);
}
END_TEST

/* A fault may refuse the file, but must never give a part of it for the whole. */
START_TEST(any_failure_in_reading_is_reported)
{
    struct build build;
    char pdb[320];
    build_new(&build, 3, 40);
    snprintf(pdb, sizeof pdb, "%s/app.pdb", build.folder);
    build.options.pdb.wanted = true;
    ck_assert(build_convert(&build));
    for (long call = 1, left = 0; left <= 0; call++) {
        m2d_report report = {0};
        calls_left = call;
        m2d_program *program = m2d_open(_i ? pdb : build.map_path, NULL, &report);
        left = atomic_exchange(&calls_left, -1);
        if (program ? m2d_describe(program).routines != build.routines.count
                    : !m2d_report_message(&report, 0))
            ck_abort_msg("call %ld failed: opened %d", call, program != NULL);
        m2d_close(program);
        m2d_report_free(&report);
    }
    build_free(&build);
}
END_TEST

void add_fault_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_failure_leaves_whole_files, 0, 4);
    tcase_add_loop_test(tests, any_failure_in_reading_is_reported, 0, 2);
}

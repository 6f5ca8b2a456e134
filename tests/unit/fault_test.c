/* Each allocation and each call that reads, writes or renames fails in turn. The linker's --wrap
 * sends the library's calls through the functions here. */
#include <errno.h>
#include <glob.h>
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

static void count_variable(const m2d_variable *variable, void *context)
{
    *(uint64_t *)context += strlen(variable->name) + strlen(variable->place);
}

/* Sums up all that can be asked about a file. False if any of it failed. */
static bool ask_everything(const char *path, bool on_demand, uint64_t *sum, m2d_report *report)
{
    m2d_program *program =
        m2d_open(path, &(m2d_options){.jobs = 1, .reads_on_demand = on_demand}, report);
    bool succeeded = program;
    *sum = 0;
    for (uint32_t rva = CODE_RVA; succeeded && rva < CODE_RVA + 0x400; rva += 0x10) {
        m2d_place place = m2d_lookup(program, rva);
        *sum += place.line + (place.routine ? strlen(place.routine) : 0);
        succeeded = m2d_check_reading(program, report) &&
                    m2d_variables(program, rva, count_variable, sum, report);
    }
    m2d_close(program);
    return succeeded;
}

/* A fault may refuse the file, but must never give a part of it for the whole. The samples are the
 * fuzzers' seeds, which have some for every reader. */
START_TEST(any_failure_in_reading_is_reported)
{
    static const char *const readers[] = {"map", "jcl", "td32", "pdb", "dwarf", "stabs", "undo"};
    char pattern[512];
    glob_t samples;
    snprintf(pattern, sizeof pattern, "%s/%s/*", getenv("SEEDS"), readers[_i / 2]);
    ck_assert_int_eq(glob(pattern, 0, NULL, &samples), 0);
    size_t readable = 0;
    for (char **path = samples.gl_pathv; *path; path++) {
        uint64_t whole, sum;
        bool is_readable = ask_everything(*path, _i % 2, &whole, NULL);
        readable += is_readable && whole;
        for (long call = 1, left = 0; is_readable && left <= 0; call++) {
            m2d_report report = {0};
            calls_left = call;
            bool succeeded = ask_everything(*path, _i % 2, &sum, &report);
            left = atomic_exchange(&calls_left, -1);
            if (succeeded ? sum != whole : !m2d_report_message(&report, 0))
                ck_abort_msg("%s: call %ld failed: succeeded %d", *path, call, succeeded);
            m2d_report_free(&report);
        }
    }
    ck_assert_uint_gt(readable, 0);
    globfree(&samples);
}
END_TEST

static void count_good_finding(const m2d_finding *finding, void *context)
{
    *(long *)context += finding->state == M2D_GOOD;
}

/* A stale image is never passed, and a sound one is passed only after every check. */
START_TEST(any_failure_in_verifying_is_reported)
{
    struct build build, other;
    build_new(&build, 3, 40);
    build_new(&other, 4, 40);
    build.options.pdb.wanted = true;
    ck_assert(build_convert(&build));
    m2d_options options = {.jobs = 1, .source = _i ? other.map_path : NULL};
    long all_good = 0;
    ck_assert(m2d_verify(build.image_path, &options, count_good_finding, &all_good, NULL) == !_i);
    for (long call = 1, left = 0; left <= 0; call++) {
        long good = 0;
        calls_left = call;
        bool passed = m2d_verify(build.image_path, &options, count_good_finding, &good, NULL);
        left = atomic_exchange(&calls_left, -1);
        if (passed && (_i || good != all_good))
            ck_abort_msg("call %ld failed: %ld of %ld findings", call, good, all_good);
    }
    build_free(&build);
    build_free(&other);
}
END_TEST

static void gather(const char *bytes, size_t size, void *text)
{
    strncat(text, bytes, size);
}

/* True if it succeeds without a warning. */
static bool symbolize_bytewise(const char *folder, const char *text, char *named)
{
    m2d_report report = {0};
    m2d_options options = {.jobs = 1};
    m2d_symbolizer *symbolizer =
        m2d_symbolizer_new((m2d_list){&folder, 1}, &options, gather, named, NULL);
    bool succeeded = symbolizer;
    *named = '\0';
    for (size_t i = 0; succeeded && i <= strlen(text); i++)
        succeeded = m2d_symbolize(symbolizer, text + i, text[i] != '\0', &report);
    FOR_EACH (const m2d_message, message, report)
        succeeded &= message->level < M2D_WARNING;
    m2d_report_free(&report);
    m2d_symbolizer_free(symbolizer);
    return succeeded;
}

/* An address is never left bare, as if its module had no symbols, because the machine failed. */
START_TEST(any_failure_in_symbolizing_is_reported)
{
    struct build build;
    build_new(&build, 5, 40);
    build.options.split.wanted = true;
    ck_assert(_i || build_convert(&build));
    char text[128], whole[1024], named[1024];
    const struct true_routine *routine = build.routines.items;
    snprintf(text, sizeof text, "%s+0x%x\r\n  $%016" PRIX64, path_name(build.image_path),
             routine->start, build.base + routine->start + 1);
    ck_assert(symbolize_bytewise(build.folder, text, whole));
    ck_assert_ptr_nonnull(strstr(whole, routine->name));
    ck_assert_ptr_nonnull(strstr(strchr(whole, '$'), routine->name));
    for (long call = 1, left = 0; left <= 0; call++) {
        calls_left = call;
        bool succeeded = symbolize_bytewise(build.folder, text, named);
        left = atomic_exchange(&calls_left, -1);
        if (succeeded && strcmp(named, whole) != 0)
            ck_abort_msg("call %ld failed, and the text is %s", call, named);
    }
    build_free(&build);
}
END_TEST

void add_fault_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_failure_leaves_whole_files, 0, 4);
    tcase_add_loop_test(tests, any_failure_in_reading_is_reported, 0, 12);
    tcase_add_loop_test(tests, any_failure_in_verifying_is_reported, 0, 2);
    tcase_add_loop_test(tests, any_failure_in_symbolizing_is_reported, 0, 2);
}

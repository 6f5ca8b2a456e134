#include "random_build.h"
#include "suites.h"

START_TEST(strip_undoes_convert_for_any_geometry)
{
    struct build build;
    build_new(&build, (uint64_t)_i, 5);
    ck_assert(build_convert(&build));
    struct buffer converted = read_file(build.image_path);
    ck_assert_uint_gt(converted.count, build.image.count);
    ck_assert(build_convert(&build) && file_holds(build.image_path, &converted));
    ck_assert(build_strip(&build) && file_holds(build.image_path, &build.image));
    ck_assert_uint_eq(count_files(build.folder), 2);
    buffer_close(&converted);
    build_free(&build);
}
END_TEST

START_TEST(bytes_do_not_depend_on_the_thread_count)
{
    struct build build;
    build_new(&build, (uint64_t)_i, 70000);
    build.options.jobs = 1;
    ck_assert(build_convert(&build));
    struct buffer converted = read_file(build.image_path);
    write_file(build.image_path, &build.image);
    build.options.jobs = 7;
    ck_assert(build_convert(&build) && file_holds(build.image_path, &converted));
    buffer_close(&converted);
    build_free(&build);
}
END_TEST

void add_edit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, strip_undoes_convert_for_any_geometry, 0, 150);
    tcase_add_loop_test(tests, bytes_do_not_depend_on_the_thread_count, 0, 2);
}

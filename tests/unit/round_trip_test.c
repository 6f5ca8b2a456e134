/* A random program is the same at every address, whichever file it is read back from. */
#include <stdio.h>

#include "random_build.h"
#include "suites.h"

static void check_file(const struct build *build, const char *name)
{
    char path[320];
    m2d_report report = {0};
    snprintf(path, sizeof path, "%s/%s", build->folder, name);
    m2d_program *program = m2d_open(path, NULL, &report);
    ck_assert_msg(program, "%s", name);
    for (uint32_t rva = CODE_RVA - 1; rva <= CODE_RVA + build->code_size; rva++) {
        const struct true_routine *routine = true_routine_at(build, rva);
        const struct true_row *row = true_row_at(routine, rva);
        m2d_place place = m2d_lookup(program, rva);
        REQUIRE(!routine == !place.routine && !row == !place.file);
        REQUIRE(!routine || (strcmp(place.routine, routine->name) == 0 &&
                             place.offset == rva - routine->start));
        REQUIRE(!row || (strcmp(place.file, row->file) == 0 && place.line == row->number));
    }
    m2d_close(program);
    m2d_report_free(&report);
}

START_TEST(every_form_gives_the_program_back)
{
    struct build build;
    build_new(&build, 100 + (uint64_t)_i, 1 + 30 * (size_t)_i);
    build.options.pdb.wanted = true;
    build.options.pdb_block_size = 512U << _i % 7;
    build.options.split.wanted = _i % 2;
    ck_assert(build_convert(&build));
    check_file(&build, "app.map");
    check_file(&build, "app.exe");
    check_file(&build, "app.pdb");

    /* From the DWARF alone to another PDB. */
    remove(build.map_path);
    build.options = (m2d_options){.read_only = true, .pdb.wanted = true};
    ck_assert(build_convert(&build));
    check_file(&build, "app.pdb");
    build_free(&build);
}
END_TEST

void add_round_trip_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_form_gives_the_program_back, 0, 20);
}

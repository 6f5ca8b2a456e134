/* A random program, written as a map and converted, is the same program when libdwarf reads it. */
#include "libdwarf_api.h"
#include "random_build.h"
#include "suites.h"

#define OK(call) REQUIRE((call) == DW_DLV_OK)

struct tally {
    size_t routines, rows;
};

static Dwarf_Debug open_dwarf(const char *path)
{
    Dwarf_Debug debug;
    Dwarf_Error error;
#if LIBDWARF_IS_DATED
    OK(dwarf_init_path(path, NULL, 0, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL, &debug, NULL, 0,
                       NULL, &error));
#else
    OK(dwarf_init_path(path, NULL, 0, DW_GROUPNUMBER_ANY, NULL, NULL, &debug, &error));
#endif
    return debug;
}

static void close_dwarf(Dwarf_Debug debug)
{
#if LIBDWARF_IS_DATED
    dwarf_finish(debug, NULL);
#else
    dwarf_finish(debug);
#endif
}

static void check_routine(const struct build *build, Dwarf_Die die)
{
    Dwarf_Addr low, high;
    Dwarf_Half form;
    enum Dwarf_Form_Class class;
    char *name;
    OK(dwarf_diename(die, &name, NULL));
    OK(dwarf_lowpc(die, &low, NULL));
    OK(dwarf_highpc_b(die, &high, &form, &class, NULL));
    const struct true_routine *truth = true_routine_at(build, (uint32_t)(low - build->base));
    REQUIRE(truth && form == DW_FORM_addr && strcmp(name, truth->name) == 0);
    REQUIRE(low == build->base + truth->start && high == build->base + truth->end);
}

/* The row must be right for every byte that it reaches, so its end is checked as well. */
static void check_row(const struct build *build, Dwarf_Line row, Dwarf_Line next)
{
    Dwarf_Addr address, end;
    Dwarf_Unsigned number;
    char *file;
    OK(dwarf_lineaddr(row, &address, NULL));
    OK(dwarf_lineaddr(next, &end, NULL));
    OK(dwarf_lineno(row, &number, NULL));
    OK(dwarf_linesrc(row, &file, NULL));
    uint32_t rva = (uint32_t)(address - build->base), last = (uint32_t)(end - build->base) - 1;
    const struct true_row *truth = true_row_at(true_routine_at(build, rva), rva);
    REQUIRE(truth && truth->rva == rva && truth->number == number &&
            strcmp(truth->file, file) == 0);
    REQUIRE(true_row_at(true_routine_at(build, last), last) == truth);
    REQUIRE(true_row_at(true_routine_at(build, last + 1), last + 1) != truth);
}

static void check_unit(const struct build *build, Dwarf_Debug debug, Dwarf_Die unit,
                       struct tally *tally)
{
    Dwarf_Die die;
    for (int found = dwarf_child(unit, &die, NULL); found == DW_DLV_OK;
         found = dwarf_siblingof_b(debug, die, true, &die, NULL)) {
        check_routine(build, die);
        tally->routines++;
    }
    Dwarf_Unsigned version;
    Dwarf_Small tables;
    Dwarf_Line_Context context;
    Dwarf_Line *rows = NULL;
    Dwarf_Signed count = 0;
    OK(dwarf_srclines_b(unit, &version, &tables, &context, NULL));
    dwarf_srclines_from_linecontext(context, &rows, &count, NULL);
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Bool is_end;
        OK(dwarf_lineendsequence(rows[i], &is_end, NULL));
        REQUIRE(is_end || i + 1 < count);
        if (!is_end)
            check_row(build, rows[i], rows[i + 1]);
        tally->rows += !is_end;
    }
    dwarf_srclines_dealloc_b(context);
}

static void check_aranges(const struct build *build, Dwarf_Debug debug)
{
    Dwarf_Arange *ranges, found;
    Dwarf_Signed count;
    OK(dwarf_get_aranges(debug, &ranges, &count, NULL));
    FOR_EACH (const struct true_routine, routine, build->routines)
        OK(dwarf_get_arange(ranges, (Dwarf_Unsigned)count, build->base + routine->end - 1, &found,
                            NULL));
}

START_TEST(libdwarf_reads_the_program_back)
{
    struct build build;
    build_new(&build, (uint64_t)_i, _i ? 1 + 20 * (size_t)_i : 20000);
    ck_assert(build_convert(&build));
    Dwarf_Debug debug = open_dwarf(build.image_path);
    struct tally tally = {0};
    Dwarf_Half version;
    while (dwarf_next_cu_header_d(debug, true, NULL, &version, NULL, NULL, NULL, NULL, NULL, NULL,
                                  NULL, NULL, NULL) == DW_DLV_OK) {
        Dwarf_Die unit;
        REQUIRE(version == 3);
        OK(dwarf_siblingof_b(debug, NULL, true, &unit, NULL));
        check_unit(&build, debug, unit, &tally);
    }
    check_aranges(&build, debug);
    size_t rows = 0;
    FOR_EACH (const struct true_routine, routine, build.routines)
        rows += routine->row_count;
    ck_assert_uint_eq(tally.routines, build.routines.count);
    ck_assert_uint_eq(tally.rows, rows);
    close_dwarf(debug);
    build_free(&build);
}
END_TEST

void add_dwarf_tests(TCase *tests)
{
    tcase_add_loop_test(tests, libdwarf_reads_the_program_back, 0, 24);
}

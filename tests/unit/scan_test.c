#include <ctype.h>
#include <stdio.h>

#include "random_build.h"
#include "read/line_reader.h"
#include "suites.h"

START_TEST(hexadecimal_agrees_with_the_c_library)
{
    uint64_t seed = 1, value;
    for (int round = 0; round < 20000; round++) {
        char text[40] = {0};
        unsigned count = random_below(&seed, 17);
        for (unsigned i = 0; i < count; i++)
            text[i] = "0123456789abcdefABCDEF"[random_below(&seed, 22)];
        uint64_t wanted = strtoull(text, NULL, 16);
        do
            text[count] = (char)random_below(&seed, 256);
        while (isxdigit((unsigned char)text[count]));
        const char *at = text;
        REQUIRE(scan_hex(&at, &value) == count && value == wanted && at == text + count);
    }
}
END_TEST

START_TEST(decimal_agrees_with_the_c_library)
{
    for (uint32_t wanted = 0, value; wanted < 100000000; wanted += 1 + wanted / 50) {
        char text[40] = {0};
        snprintf(text, sizeof text, "%u:", wanted);
        const char *at = text;
        REQUIRE(scan_decimal(&at, &value) && value == wanted && *at == ':');
    }
}
END_TEST

START_TEST(rows_survive_the_edges_of_the_window)
{
    struct buffer text = {0};
    uint64_t seed = (uint64_t)_i;
    for (int i = 0; i < 9000; i++)
        put_printf(&text, "%s  row %d%*s", i ? "\r\n" : "", i, (int)random_below(&seed, 120), "");
    struct view file = view_of_memory("x", text.items, text.count);
    struct line_reader reader;
    struct text row;
    m2d_report report = {0};
    int count = 0;
    line_reader_open(&reader, &file, NULL, &report);
    for (char wanted[32]; next_row(&reader, &row); count++) {
        snprintf(wanted, sizeof wanted, "row %d", count);
        REQUIRE(text_is(row, wanted));
    }
    ck_assert_int_eq(count, 9000);
    line_reader_seek(&reader, 0);
    ck_assert(skip_to(&reader, "row 8765") && next_row(&reader, &row));
    row_fail(&reader, "here");
    ck_assert_uint_eq(m2d_report_message(&report, 0)->line, 8766);
    line_reader_close(&reader);
    m2d_report_free(&report);
    buffer_close(&text);
}
END_TEST

void add_scan_tests(TCase *tests)
{
    tcase_add_test(tests, hexadecimal_agrees_with_the_c_library);
    tcase_add_test(tests, decimal_agrees_with_the_c_library);
    tcase_add_loop_test(tests, rows_survive_the_edges_of_the_window, 0, 4);
}

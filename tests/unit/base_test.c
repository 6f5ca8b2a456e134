#include "base/names.h"
#include "io/view.h"
#include "random_build.h"
#include "suites.h"

START_TEST(sort_is_stable)
{
    struct item {
        uint32_t key, arrival;
    };
    ARRAY(struct item) items = {0};
    uint64_t seed = (uint64_t)_i;
    for (uint32_t i = 0; i < 3000; i++)
        REQUIRE(ARRAY_PUSH(items, (struct item){random_below(&seed, 600) << (3 * _i), i}));
    ck_assert(ARRAY_SORT(items));
    for (size_t i = 1; i < items.count; i++) {
        struct item a = items.items[i - 1], b = items.items[i];
        REQUIRE(a.key < b.key || (a.key == b.key && a.arrival < b.arrival));
        REQUIRE(items.items[ARRAY_FIND(items, b.key)].key == b.key);
    }
    free(items.items);
}
END_TEST

START_TEST(text_is_found_at_every_place)
{
    char text[100];
    for (size_t at = 0; at + 4 <= sizeof text; at++) {
        memset(text, 'a', sizeof text);
        store_bytes((uint8_t *)text + at, "abca", 4);
        ck_assert_ptr_eq(text_find((struct text){text, sizeof text}, "abca"), text + at);
        ck_assert_ptr_null(text_find((struct text){text, at + 3}, "abca"));
    }
}
END_TEST

START_TEST(utf8_is_checked_strictly)
{
    static const char *const invalid[] = {
        "\xE4", "\x80", "\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"};
    ck_assert(text_is_utf8(text_of("a\xC3\xA4\xE2\x82\xAC\xF4\x8F\xBF\xBF")));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        ck_assert(!text_is_utf8(text_of(invalid[i])));
}
END_TEST

START_TEST(names_keep_their_numbers_as_the_set_grows)
{
    struct names names = {.ignores_case = true};
    for (uint32_t i = 0; i < 2000; i++) {
        char *name = string_printf(i < 1000 ? "Unit%u" : "UNIT%u", i % 1000);
        REQUIRE(names_add(&names, text_of(name)) == i % 1000);
        free(name);
    }
    ck_assert_str_eq(names.items[7].at, "Unit7");
    ck_assert_uint_eq(names_find(&names, text_of("other")), NONE);
    names_free(&names);
}
END_TEST

START_TEST(leb128_matches_the_standard)
{
    struct buffer out = {0};
    put_uleb(&out, 12857);
    put_sleb(&out, -129);
    put_sleb(&out, 127);
    put_sleb(&out, -2);
    ck_assert_uint_eq(out.count, 7);
    ck_assert_mem_eq(out.items, "\xB9\x64\xFF\x7E\xFF\x00\x7E", 7);
    buffer_close(&out);
}
END_TEST

START_TEST(view_reads_across_its_pieces)
{
    char bytes[7] = "";
    struct view whole = view_of_memory("x", "0123456789", 10),
                patched = view_patched(&whole, 3, "ab", 2);
    ck_assert(view_peek(&patched, 1, bytes, 6));
    ck_assert_str_eq(bytes, "12ab56");
    ck_assert(!view_peek(&patched, 5, bytes, 6));
}
END_TEST

void add_base_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sort_is_stable, 0, 8);
    tcase_add_test(tests, text_is_found_at_every_place);
    tcase_add_test(tests, utf8_is_checked_strictly);
    tcase_add_test(tests, names_keep_their_numbers_as_the_set_grows);
    tcase_add_test(tests, leb128_matches_the_standard);
    tcase_add_test(tests, view_reads_across_its_pieces);
}

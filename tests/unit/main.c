#include <stdlib.h>

#include "suites.h"

int main(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } groups[] = {
        {"base", add_base_tests},   {"scan", add_scan_tests}, {"model", add_model_tests},
        {"dwarf", add_dwarf_tests}, {"edit", add_edit_tests}, {"round trip", add_round_trip_tests},
        {"fault", add_fault_tests},
    };
    Suite *suite = suite_create("map2dwarf");
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        TCase *tests = tcase_create(groups[i].name);
        tcase_set_timeout(tests, 600);
        groups[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include <check.h>

void add_base_tests(TCase *tests);
void add_scan_tests(TCase *tests);
void add_model_tests(TCase *tests);
void add_dwarf_tests(TCase *tests);
void add_edit_tests(TCase *tests);
void add_round_trip_tests(TCase *tests);
void add_fault_tests(TCase *tests);

#endif

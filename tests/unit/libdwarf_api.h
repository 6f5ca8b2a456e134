/* libdwarf's headers, and what differs between its dated releases and those from 0.3 on. */
#ifndef TESTS_UNIT_LIBDWARF_API_H
#define TESTS_UNIT_LIBDWARF_API_H

#include <dwarf.h>
#include <libdwarf.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define LIBDWARF_IS_DATED 0
#else
#define LIBDWARF_IS_DATED 1
#endif

#endif

/* How the library says what happened.
 *
 * A function that can fail returns false. If it has put no error in its report, memory ran out:
 * report_conclude says so at the top, which spares every caller in between from doing it.
 *
 * In a pattern, what follows the last newline is the remedy. It never quotes the input. */
#ifndef BASE_REPORT_H
#define BASE_REPORT_H

#include <inttypes.h>

#include "base/text.h"
#include "map2dwarf.h"
#include "os/os.h"

void report_add(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                const char *pattern, ...) PRINTF_LIKE(5, 6);
void report_add_list(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                     const char *pattern, va_list arguments) PRINTF_LIKE(5, 0);

#define NOTE(report, level, file, ...) report_add(report, level, file, 0, __VA_ARGS__)
/* Adds an error, and is false. */
#define FAIL(report, file, ...) (report_add(report, M2D_ERROR, file, 0, __VA_ARGS__), false)

/* Adds "cannot ACTION: what the system said", with a remedy that suits it. */
void report_os(m2d_report *report, const char *file, const char *action, os_error error);
#define FAIL_OS(report, file, action, error) (report_os(report, file, action, error), false)

/* Moves the messages of `other` to the end of `report`. */
void report_adopt(m2d_report *report, m2d_report *other);
/* The first error, or NULL. */
const m2d_message *report_error(const m2d_report *report);
/* Ends an operation, and returns `succeeded`. */
bool report_conclude(m2d_report *report, bool succeeded);

#endif

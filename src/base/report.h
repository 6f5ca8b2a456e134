/* How the library says what happened.
 *
 * A function that can fail returns false, and puts the cause in its report. The report may be NULL
 * where a caller only asks whether something works, as in "is this a PDB?".
 *
 * A mishap is a failure of the machine and not of the input: memory runs out, or a read fails.
 * It is noted for the thread at the place where it happens, and fails the whole
 * operation when that is concluded. So a caller may pass over a failed step without asking why it
 * failed, and no mishap can pass for "there is nothing here".
 *
 * In a pattern, what follows the last newline is the remedy. It never quotes the input. */
#ifndef BASE_REPORT_H
#define BASE_REPORT_H

#include <inttypes.h>

#include "base/text.h"
#include "map2dwarf.h"

void report_add(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                const char *pattern, ...) PRINTF_LIKE(5, 6);
void report_add_list(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                     const char *pattern, va_list arguments) PRINTF_LIKE(5, 0);

#define NOTE(report, level, file, ...) report_add(report, level, file, 0, __VA_ARGS__)
/* Adds an error, and is false. */
#define FAIL(report, file, ...) (report_add(report, M2D_ERROR, file, 0, __VA_ARGS__), false)

/* Moves the messages of `other` to the end of `report`. */
void report_adopt(m2d_report *report, m2d_report *other);
/* The same for a step whose failure does not fail the operation: its errors become warnings. */
void report_adopt_as_warnings(m2d_report *report, m2d_report *other);

/* The first error, or NULL. */
const m2d_message *report_error(const m2d_report *report);
/* What has gone wrong on this thread since the operation began. */
m2d_report *mishaps(void);
bool has_mishap(void);

/* Ends an operation: true if it succeeded with no mishap. Mishaps move to the report. */
bool report_conclude(m2d_report *report, bool succeeded);

#endif

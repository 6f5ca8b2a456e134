/* Errors of the operating system, as messages. */
#ifndef IO_OS_REPORT_H
#define IO_OS_REPORT_H

#include "base/report.h"
#include "os/os.h"

/* What kind of error it is. */
enum os_fault fault_of(os_error error);

/* Adds "cannot ACTION: what the system said", with a remedy that suits it. With no report, an error
 * that says nothing about the file itself is a mishap. */
void report_os(m2d_report *report, const char *file, const char *action, os_error error);

/* The same, and is false. */
#define FAIL_OS(report, file, action, error) (report_os(report, file, action, error), false)

#endif

#include "io/os_report.h"

enum os_fault fault_of(os_error error)
{
    char text[OS_ERROR_TEXT_SIZE];
    return os_explain(error, text);
}

void report_os(m2d_report *report, const char *file, const char *action, os_error error)
{
    static const char *const remedies[] = {
        [OS_OTHER_FAULT] = "Check the path and the disk, then try again.",
        [OS_MISSING] = "Check the spelling of the path, and that its folder exists.",
        [OS_DENIED] =
            "Check the permissions of the file and its folder, or write elsewhere with -o.",
        [OS_IN_USE] =
            "Close the program, and any debugger or profiler that holds it, then try again.",
        [OS_DISK_FULL] = "Free some disk space, or write to another disk with -o.",
        [OS_CUT_SHORT] = "Wait until the build has finished, then try again.",
        [OS_NO_MEMORY] = "Free some memory, then try again.",
        [OS_NO_DESCRIPTORS] = "Raise the limit on open files, or use fewer threads with -j.",
    };
    char text[OS_ERROR_TEXT_SIZE];
    enum os_fault fault = os_explain(error, text);
    bool is_about_the_file = fault == OS_MISSING || fault == OS_DENIED || fault == OS_IN_USE;
    if (fault == OS_NO_MEMORY || fault == OS_NO_DESCRIPTORS || (!report && !is_about_the_file))
        report = mishaps();
    NOTE(report, M2D_ERROR, file, "cannot %s: %s\n%s", action, text, remedies[fault]);
}

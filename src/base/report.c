#include "base/report.h"

#include "base/array.h"

static const m2d_message OUT_OF_MEMORY = {
    M2D_ERROR, NULL, 0, "out of memory",
    "Nothing was changed. Free some memory, or convert fewer images at once with -j 1."};

static void free_message(const m2d_message *message)
{
    free((void *)(uintptr_t)message->file);
    free((void *)(uintptr_t)message->cause);
}

static void push(m2d_report *report, m2d_message message, bool is_whole)
{
    if (is_whole && ARRAY_PUSH(*report, message))
        return;
    report->is_out_of_memory |= message.level == M2D_ERROR;
    free_message(&message);
}

void report_add_list(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                     const char *pattern, va_list arguments)
{
    char *cause = string_vprintf(pattern, arguments);
    char *remedy = cause && strchr(pattern, '\n') ? strrchr(cause, '\n') : NULL;
    if (remedy)
        *remedy++ = '\0';
    char *name = file ? string_printf("%s", file) : NULL;
    push(report, (m2d_message){level, name, line, cause, remedy}, cause && (name || !file));
}

void report_add(m2d_report *report, m2d_level level, const char *file, uint64_t line,
                const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    report_add_list(report, level, file, line, pattern, arguments);
    va_end(arguments);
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
    };
    char text[OS_ERROR_TEXT_SIZE];
    enum os_fault fault = os_explain(error, text);
    NOTE(report, M2D_ERROR, file, "cannot %s: %s\n%s", action, text, remedies[fault]);
}

void report_adopt(m2d_report *report, m2d_report *other)
{
    FOR_EACH (m2d_message, message, *other)
        push(report, *message, true);
    report->is_out_of_memory |= other->is_out_of_memory;
    free(other->items);
    *other = (m2d_report){0};
}

const m2d_message *report_error(const m2d_report *report)
{
    FOR_EACH (const m2d_message, message, *report)
        if (message->level == M2D_ERROR)
            return message;
    return NULL;
}

bool report_conclude(m2d_report *report, bool succeeded)
{
    report->is_out_of_memory = !succeeded && !report_error(report);
    return succeeded;
}

const m2d_message *m2d_report_message(const m2d_report *report, size_t index)
{
    if (index < report->count)
        return &report->items[index];
    return index == report->count && report->is_out_of_memory ? &OUT_OF_MEMORY : NULL;
}

void m2d_report_free(m2d_report *report)
{
    FOR_EACH (m2d_message, message, *report)
        free_message(message);
    free(report->items);
    *report = (m2d_report){0};
}

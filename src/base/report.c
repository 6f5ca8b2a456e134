#include "base/report.h"

#include "base/array.h"

static const m2d_message OUT_OF_MEMORY = {
    M2D_ERROR, NULL, 0, "out of memory",
    "Nothing was changed. Free some memory, or convert fewer images at once with -j 1."};

static _Thread_local m2d_report thread_mishaps;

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
    if (!report)
        return;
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

void report_adopt(m2d_report *report, m2d_report *other)
{
    if (!report) {
        m2d_report_free(other);
        return;
    }
    FOR_EACH (m2d_message, message, *other)
        push(report, *message, true);
    report->is_out_of_memory |= other->is_out_of_memory;
    free(other->items);
    *other = (m2d_report){0};
}

void report_adopt_as_warnings(m2d_report *report, m2d_report *other)
{
    FOR_EACH (m2d_message, message, *other)
        message->level = MIN(message->level, M2D_WARNING);
    report_adopt(report, other);
}

const m2d_message *report_error(const m2d_report *report)
{
    FOR_EACH (const m2d_message, message, *report)
        if (message->level == M2D_ERROR)
            return message;
    return NULL;
}

m2d_report *mishaps(void)
{
    return &thread_mishaps;
}

bool has_mishap(void)
{
    return thread_mishaps.count || thread_mishaps.is_out_of_memory;
}

bool report_conclude(m2d_report *report, bool succeeded)
{
    if (!has_mishap())
        return succeeded;
    /* What else was said may be a mere consequence, such as "it has no debug source". */
    if (report)
        m2d_report_free(report);
    report_adopt(report, &thread_mishaps);
    return false;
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

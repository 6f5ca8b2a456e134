#include "demangle/cxx.h"

#include <setjmp.h>

enum { MAX_INPUT = 1024, MAX_OUTPUT = 32 << 10 };

/* GCC's demangler, from the runtime of its C++ compiler. 0 is success. Unlike __cxa_demangle it
 * allocates nothing, so it may be left at any point. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
int __gcclibcxx_demangle_callback(const char *mangled, void (*take)(const char *, size_t, void *),
                                  void *context);

struct output {
    struct buffer *buffer;
    size_t start;
    jmp_buf too_long;
};

/* Each reference to an earlier part can double the result, so a short name may have no end. */
static void take_piece(const char *bytes, size_t size, void *context)
{
    struct output *output = context;
    put_bytes(output->buffer, bytes, size);
    if (output->buffer->has_failed || output->buffer->count - output->start > MAX_OUTPUT)
        longjmp(output->too_long, 1);
}

static bool demangle_within_limit(const char *mangled, struct output *output)
{
    if (setjmp(output->too_long))
        return false;
    return __gcclibcxx_demangle_callback(mangled, take_piece, output) == 0;
}

bool cxx_demangle(struct text mangled, struct buffer *out)
{
    if (text_starts(mangled, "__Z")) /* Win32 puts another _ before each name */
        mangled = text_after(mangled, 1);
    if (!text_starts(mangled, "_Z") || mangled.size > MAX_INPUT)
        return false;
    struct output output = {.buffer = out, .start = out->count};
    if (demangle_within_limit(mangled.at, &output))
        return true;
    out->count = output.start;
    return false;
}

/* Between UTF-8 and Windows' own strings. Both return memory from malloc, or NULL. */
#ifndef OS_WIDE_H
#define OS_WIDE_H

#include <wchar.h>

wchar_t *wide_of(const char *utf8);
char *utf8_of(const wchar_t *wide);

#endif

#include <stdlib.h>
#include <windows.h>

#include <wincrypt.h>

#include "base/array.h"
#include "base/text.h"
#include "os/os.h"
#include "os/wide.h"

enum { UTF16_LITTLE = 1200, UTF16_BIG = 1201, ISO_8859_BASE = 28590 };

struct os_decoder {
    UINT code_page;
};

wchar_t *wide_of(const char *utf8)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, utf8, -1, NULL, 0);
    wchar_t *wide = size ? array_zeroed((size_t)size, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, utf8, -1, wide, size);
    return wide;
}

char *utf8_of(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *utf8 = size ? array_new((size_t)size, 1) : NULL;
    if (utf8)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, utf8, size, NULL, NULL);
    return utf8;
}

/* Windows knows code pages by number. These are the names that iconv has for them. */
static UINT code_page_of(const char *encoding)
{
    static const struct {
        const char *name;
        UINT number; /* to which the digits after a prefix are added */
        bool is_prefix;
    } names[] = {
        {"utf-8", CP_UTF8, false},
        {"utf8", CP_UTF8, false},
        {"utf-16le", UTF16_LITTLE, false},
        {"utf-16be", UTF16_BIG, false},
        {"latin1", ISO_8859_BASE + 1, false},
        {"latin2", ISO_8859_BASE + 2, false},
        {"shift_jis", 932, false},
        {"shift-jis", 932, false},
        {"sjis", 932, false},
        {"gbk", 936, false},
        {"gb2312", 936, false},
        {"gb18030", 54936, false},
        {"euc-kr", 949, false},
        {"big5", 950, false},
        {"koi8-r", 20866, false},
        {"iso-8859-", ISO_8859_BASE, true},
        {"windows-", 0, true},
        {"cp", 0, true},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i].name);
        char *end = NULL;
        if (_strnicmp(encoding, names[i].name, size) != 0)
            continue;
        UINT added = names[i].is_prefix ? strtoul(encoding + size, &end, 10) : 0;
        if (end ? added && !*end : !encoding[size])
            return names[i].number + added;
    }
    return 0;
}

struct os_decoder *os_decoder_new(const char *encoding)
{
    UINT code_page = code_page_of(encoding);
    bool is_known =
        code_page == UTF16_LITTLE || code_page == UTF16_BIG || IsValidCodePage(code_page);
    struct os_decoder *decoder = is_known ? array_new(sizeof *decoder, 1) : NULL;
    if (decoder)
        decoder->code_page = code_page;
    return decoder;
}

void os_decoder_free(struct os_decoder *decoder)
{
    free(decoder);
}

/* The number of wide characters, or 0. MultiByteToWideChar does not take UTF-16. */
static int widen(UINT code_page, const char *bytes, int size, wchar_t *wide)
{
    if (code_page != UTF16_LITTLE && code_page != UTF16_BIG)
        return MultiByteToWideChar(code_page, MB_ERR_INVALID_CHARS, bytes, size, wide, size);
    for (int i = 0; i < size && size % 2 == 0; i++)
        ((char *)wide)[i] = bytes[i ^ (code_page == UTF16_BIG)];
    return size % 2 ? 0 : size / 2;
}

bool os_decode(struct os_decoder *decoder, const char *bytes, size_t size, char *utf8,
               size_t *utf8_size)
{
    wchar_t *wide = size <= INT_MAX ? array_new(size, sizeof *wide) : NULL;
    int count = wide ? widen(decoder->code_page, bytes, (int)size, wide) : 0;
    int room = (int)MIN(size * OS_DECODE_GROWTH, (size_t)INT_MAX);
    *utf8_size = count ? (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count,
                                                     utf8, room, NULL, NULL)
                       : 0;
    free(wide);
    return *utf8_size;
}

bool os_md5(const void *bytes, size_t size, uint8_t md5[MD5_SIZE])
{
    DWORD room = MD5_SIZE;
    return CryptHashCertificate(0, CALG_MD5, 0, bytes, (DWORD)size, md5, &room);
}

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <windows.h>

#include "cli/cli.h"
#include "os/wide.h"

static atomic_bool is_interrupted;
static bool keeps_line_ends;

/* A second Ctrl-C ends the program at once, which also leaves each image whole. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    return (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) &&
           !atomic_exchange(&is_interrupted, true);
}

void catch_interrupts(void)
{
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool was_interrupted(void)
{
    return is_interrupted;
}

/* isatty would take NUL for a terminal. */
static HANDLE console_of(FILE *stream)
{
    DWORD mode;
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(stream));
    return GetConsoleMode(handle, &mode) ? handle : NULL;
}

bool is_terminal(FILE *stream)
{
    return console_of(stream);
}

ptrdiff_t read_input(char *bytes, size_t size)
{
    return _read(_fileno(stdin), bytes, (unsigned)size);
}

/* A console stays as it is, so that Ctrl-Z still ends what is typed or pasted there. */
void use_binary_streams(void)
{
    if (!is_terminal(stdin))
        _setmode(_fileno(stdin), _O_BINARY);
    keeps_line_ends = true;
}

/* In text mode the C library writes a line at a time, so the line ends are changed here. */
static void write_lines(FILE *stream, const char *text, size_t size)
{
    struct buffer lines = {0};
    struct text rest = {text, size};
    for (const char *end; !(keeps_line_ends && stream == stdout) && (end = text_find(rest, "\n"));
         rest = text_between(end + 1, text_end(rest))) {
        put_text(&lines, text_between(rest.at, end));
        put_text(&lines, text_of("\r\n"));
    }
    fflush(stream);
    int mode = _setmode(_fileno(stream), lines.has_failed ? _O_TEXT : _O_BINARY);
    rest = lines.has_failed ? (struct text){text, size} : rest;
    fwrite(buffer_text(&lines).at, 1, lines.has_failed ? 0 : lines.count, stream);
    fwrite(rest.at, 1, rest.size, stream);
    fflush(stream);
    if (mode != -1)
        _setmode(_fileno(stream), mode);
    buffer_close(&lines);
}

static bool write_in_code_page(FILE *stream, const wchar_t *wide, int count, UINT code_page)
{
    /* Without the flag, a character that the code page lacks could turn into a quote or a slash. */
    int size =
        WideCharToMultiByte(code_page, WC_NO_BEST_FIT_CHARS, wide, count, NULL, 0, NULL, NULL);
    char *bytes = size ? array_new((size_t)size, 1) : NULL;
    bool is_converted = bytes && WideCharToMultiByte(code_page, WC_NO_BEST_FIT_CHARS, wide, count,
                                                     bytes, size, NULL, NULL);
    if (is_converted)
        write_lines(stream, bytes, (size_t)size);
    free(bytes);
    return is_converted;
}

/* A console takes UTF-16, whatever its code page. A process with no console has no code page. */
void write_text(FILE *stream, const char *text, size_t size, enum audience audience)
{
    HANDLE console = console_of(stream);
    UINT code_page = audience == FOR_PEOPLE ? GetConsoleOutputCP() : 0;
    wchar_t *wide =
        console || (code_page && code_page != CP_UTF8) ? array_new(size, sizeof *wide) : NULL;
    int count = wide ? MultiByteToWideChar(CP_UTF8, 0, text, (int)size, wide, (int)size) : 0;
    if (count && console) {
        DWORD written;
        fflush(stream);
        WriteConsoleW(console, wide, (DWORD)count, &written, NULL);
    } else if (!count || !write_in_code_page(stream, wide, count, code_page)) {
        write_lines(stream, text, size);
    }
    free(wide);
}

int wmain(int count, wchar_t **wide_words);

int wmain(int count, wchar_t **wide_words)
{
    char **words = array_zeroed((size_t)count + 1, sizeof *words);
    int converted = 0, status = EXIT_FAILED;
    while (words && converted < count && (words[converted] = utf8_of(wide_words[converted])))
        converted++;
    if (words && converted == count)
        status = run_program(count, words);
    while (converted)
        free(words[--converted]);
    free(words);
    return is_interrupted ? (int)STATUS_CONTROL_C_EXIT : status;
}

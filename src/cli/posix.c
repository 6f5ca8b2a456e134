#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/heap.h"
#include "cli/cli.h"

static atomic_int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

void catch_interrupts(void)
{
    /* A second Ctrl-C ends the program at once, which also leaves each image whole. */
    struct sigaction action = {.sa_handler = note_signal,
                               .sa_flags = (int)(SA_RESTART | SA_RESETHAND)},
                     before;
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    /* A reader that leaves early must not stop a batch half way. */
    signal(SIGPIPE, SIG_IGN);
}

bool was_interrupted(void)
{
    return caught_signal;
}

bool is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

ptrdiff_t read_input(char *bytes, size_t size)
{
    return read(STDIN_FILENO, bytes, size);
}

void use_binary_streams(void)
{
}

void write_text(FILE *stream, const char *text, size_t size, enum audience audience)
{
    (void)audience;
    fwrite(text, 1, size, stream);
}

/* A closed standard stream gets a stand-in on which every use fails, as it would have. Otherwise
 * the next file to be opened would take its number, and with it our messages. */
static bool occupy_standard_streams(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0 && open("/", O_RDONLY) != number)
            return false;
    return true;
}

int main(int count, char **words)
{
    if (!occupy_standard_streams())
        return EXIT_FAILED;
    /* A file size limit becomes a failed write, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    heap_tune();
    int status = run_program(count, words);
    /* make and shells stop only if the program ends by the signal. */
    if (caught_signal)
        raise(caught_signal);
    return status;
}

/* Converts the images named on the command line.
 *
 *     cc example.c $(pkg-config --cflags --libs map2dwarf) -o example */
#include <map2dwarf.h>
#include <stdio.h>

static void show(const m2d_outcome *outcome, void *context)
{
    (void)context;
    const m2d_message *message;
    for (size_t i = 0; (message = m2d_report_message(&outcome->report, i)); i++)
        if (message->level >= M2D_WARNING)
            fprintf(stderr, "%s\n", message->cause);
    if (outcome->status == M2D_DONE)
        printf("%s: %llu routines\n", outcome->image, (unsigned long long)outcome->routines);
}

int main(int count, char **words)
{
    m2d_list paths = {(const char *const *)words + 1, (size_t)count - 1};
    m2d_options options = {.on_outcome = show};
    return m2d_convert(paths, &options) ? 0 : 1;
}

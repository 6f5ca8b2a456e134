/* hold [FILE]: keeps FILE open as a debugger would, says "ready", and waits for its input to
 * end. */
#include <stdio.h>
#include <windows.h>

int main(int count, char **words)
{
    if (count > 1 && CreateFileA(words[1], GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0,
                                 NULL) == INVALID_HANDLE_VALUE)
        return 1;
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}

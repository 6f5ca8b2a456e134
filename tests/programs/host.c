/* Uses what an edit could break: imports, relocations, TLS, and a DLL's exports. */
#include <stdio.h>

__declspec(dllimport) int plugin_scale(int value);

static _Thread_local int calls;
static const char *const words[] = {"one", "two", "three"};

int host_step(int value)
{
    calls++;
    return plugin_scale(value);
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        printf("%s %d\n", words[i], host_step(i + 1));
    return 40 + calls;
}

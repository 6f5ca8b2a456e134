/* The DLL that host.c calls. */
static int factor = 7;
static int *volatile relocated = &factor;

__declspec(dllexport) int plugin_scale(int value)
{
    return value * *relocated;
}

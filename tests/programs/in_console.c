/* in_console COMMAND: runs the command as MSBuild does: in a console with no window, and with its
 * output going to the file "captured". */
#include <windows.h>

int wmain(int count, wchar_t **words);

int wmain(int count, wchar_t **words)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION child;
    start.hStdOutput = start.hStdError =
        CreateFileW(L"captured", GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS, 0, NULL);
    if (count != 2 || !CreateProcessW(NULL, words[1], NULL, NULL, TRUE, CREATE_NO_WINDOW, NULL,
                                      NULL, &start, &child))
        return 1;
    return (int)WaitForSingleObject(child.hProcess, INFINITE);
}

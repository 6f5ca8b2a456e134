/* ask_dbghelp IMAGE QUESTION...
 * Answers an RVA (0x...) with "name|file|line", and a name with its RVA. */
#include <windows.h>

#include <dbghelp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void answer(HANDLE self, DWORD64 base, const char *question)
{
    SYMBOL_INFO_PACKAGE found = {0};
    found.si.SizeOfStruct = sizeof found.si;
    found.si.MaxNameLen = MAX_SYM_NAME;
    if (question[0] != '0') {
        DWORD64 address = SymFromName(self, question, &found.si) ? found.si.Address : base;
        printf("0x%lx\n", (unsigned long)(address - base));
        return;
    }
    DWORD64 address = base + strtoul(question, NULL, 16), beyond_symbol;
    DWORD beyond_line;
    IMAGEHLP_LINE64 place = {0};
    place.SizeOfStruct = sizeof place;
    SymFromAddr(self, address, &beyond_symbol, &found.si);
    SymGetLineFromAddr64(self, address, &beyond_line, &place);
    printf("%s|%s|%lu\n", found.si.Name, place.FileName ? place.FileName : "", place.LineNumber);
}

/* For a build id with no PDB name, Wine 8 opens each file in the image's folder as a PDB, and frees
 * a stray pointer for each that is none. It cannot open one that is held for writing. */
static HANDLE hold_folder(const char *image)
{
    WIN32_FIND_DATAA found;
    HANDLE search = FindFirstFileA("*", &found), held_image = NULL;
    for (BOOL has_next = search != INVALID_HANDLE_VALUE; has_next;
         has_next = FindNextFileA(search, &found)) {
        if (strstr(found.cFileName, ".pdb") || strstr(found.cFileName, ".debug"))
            continue;
        HANDLE held = CreateFileA(found.cFileName, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ,
                                  NULL, OPEN_EXISTING, 0, NULL);
        if (strcmp(found.cFileName, image) == 0)
            held_image = held;
    }
    return held_image;
}

int main(int count, char **words)
{
    HANDLE self = GetCurrentProcess();
    SymSetOptions(SYMOPT_LOAD_LINES);
    DWORD64 base = count > 1 && SymInitialize(self, ".", FALSE)
                       ? SymLoadModule64(self, hold_folder(words[1]), words[1], NULL, 0, 0)
                       : 0;
    for (int i = 2; base && i < count; i++)
        answer(self, base, words[i]);
    return !base;
}

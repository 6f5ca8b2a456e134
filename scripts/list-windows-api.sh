#!/bin/bash
# Prints src/code/windows_api.inc: how many bytes each function of Windows' common DLLs pops. The
# import libraries of MinGW-w64, which are in the public domain, have that in their symbols' names.
set -euo pipefail
export LC_ALL=C
dlls=(advapi32 comctl32 comdlg32 gdi32 imm32 kernel32 ole32 oleaut32 shell32 user32 version winmm ws2_32 wsock32)

echo "/* Made by scripts/list-windows-api.sh from MinGW-w64's import libraries. Do not edit. */"
printf '#define WINDOWS_DLLS "%s"\n' "$(printf ' %s.dll' "${dlls[@]}") "
echo 'static const struct api_row WINDOWS_API[] = {'
# A name stands for its A and W forms too. One that differs between two DLLs or forms is left out.
for dll in "${dlls[@]}"; do
    i686-w64-mingw32-nm "/usr/i686-w64-mingw32/lib/lib$dll.a" 2>/dev/null
done | sed -nE 's/.* I __imp__([A-Za-z][A-Za-z0-9_]*)@([0-9]+)$/\2 \1/p' | sed -E 's/[AW]$//' |
    sort -u | sort -k2 | uniq -u -f1 | sort -n -s -k1,1 |
    awk 'function flush() { if (row != "") printf "{%d, \"%s\"},\n", bytes, substr(row, 2); row = "" }
         $1 != bytes || length(row $2) > 400 { flush() }
         { bytes = $1; row = row " " $2 }
         END { flush() }'
echo '};'

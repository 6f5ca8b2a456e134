"""Real Free Pascal builds of the programs in fixtures/pascal."""

import re
import shutil

from .tools import BUILD, FIXTURES, llvm, mingw, output

# Today's ld needs to be told that Free Pascal's file is a script, and rejects its relocations.
LD = """#!/bin/bash
words=()
for word; do [[ $word != *.res ]] || words+=(-T); words+=("$word"); done
exec %s --disable-reloc-section --disable-dynamicbase "${words[@]}"
"""


def build(folder, is64, *options, program="sample", uses_ld=False):
    """`program` names a fixture, or is the path of a source file less its extension."""
    source = (FIXTURES / "pascal" / program).with_suffix(".pas")
    folder.mkdir(exist_ok=True)
    if uses_ld:
        (folder / "gnu-ld").write_text(LD % mingw(is64, "ld"))
        (folder / "gnu-ld").chmod(0o755)
        for tool in ("as", "strip"):
            (folder / f"gnu-{tool}").symlink_to(shutil.which(mingw(is64, tool)))
        options += ("-Xe", f"-FD{folder}", "-XPgnu-")
    output(BUILD / "fpc" / ("win64" if is64 else "win32"), "-B", "-XX", f"-FE{folder}", *options,
           source)
    return next(path for path in folder.glob(f"{source.stem}.*") if path.suffix in (".exe", ".dll"))


def live_routines(image):
    """Each routine's own name by its address, as LLVM reads the compiler's DWARF."""
    entries = output(llvm("llvm-dwarfdump"), "--debug-info", image).split("\n\n")
    found = (re.search(r'subprogram.*DW_AT_name\s+\("(.*?)"\).*DW_AT_low_pc\s+\((0x\w+)\)',
                       entry, re.S)
             for entry in entries)
    return {int(match[2], 16): match[1] for match in found if match and int(match[2], 16)}

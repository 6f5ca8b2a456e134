"""Asks readers that this project did not write what lies at an address.

Each takes an image's path and RVAs, and gives (name, "file:line") pairs, with "-" for nothing.
"""

import json
import re

from . import pe
from .tools import BUILD, ROOT, llvm, mingw, output, run


def _addresses(path, rvas):
    base = pe.Image(path.read_bytes()).base
    return [hex(base + rva) for rva in rvas]


def _place(file, line):
    return f"{file}:{line}" if line.isdigit() and int(line) else "-"


def addr2line_style(command, addresses):
    rows = output(*command, stdin="\n".join(addresses) + "\n").splitlines()
    assert len(rows) == 2 * len(addresses)
    return [("-" if name == "??" else name, _place(*place.rsplit(":", 1)))
            for name, place in zip(rows[::2], rows[1::2])]


def symbolizer(path, rvas):
    command = [llvm("llvm-symbolizer"), "--output-style=GNU", "--no-demangle", "--no-inlines",
               "-e", path]
    return addr2line_style(command, _addresses(path, rvas))


def inlined_chains(path, rvas):
    """For each address, llvm-symbolizer's (name, line) pairs from the outermost frame inwards."""
    rows = output(llvm("llvm-symbolizer"), "--output-style=JSON", "-e", path,
                  stdin="\n".join(_addresses(path, rvas)) + "\n").splitlines()
    return [[(frame["FunctionName"], frame["Line"]) for frame in json.loads(row)["Symbol"][::-1]]
            for row in rows]


def addr2line(path, rvas):
    return addr2line_style([mingw(True, "addr2line"), "-f", "-e", path], _addresses(path, rvas))


def gdb_says(path, *commands):
    done = run("gdb-multiarch", "-nx", "-batch", "-ex", "set width 0",
               *(word for command in commands for word in ("-ex", command)), path)
    return done.stdout + done.stderr


def gdb(path, rvas):
    script = ("python for pc in [%s]: b, s = gdb.current_progspace().block_for_pc(pc), "
              "gdb.find_pc_line(pc); print('@', b.function.linkage_name if b and b.function else "
              "'-', s.symtab and s.symtab.filename, s.line, sep='|')")
    text = gdb_says(path, script % ",".join(_addresses(path, rvas)))
    return [(name, _place(file, line))
            for name, file, line in re.findall(r"^@\|(.*)\|(.*)\|(\d+)$", text, re.M)]


def dbghelp_says(path, questions):
    """Wine's dbghelp, the library through which Windows profilers read symbols."""
    is64 = pe.Image(path.read_bytes()).is64
    source = ROOT / "tests/programs/ask_dbghelp.c"
    probe = BUILD / f"ask_dbghelp{64 if is64 else 32}.exe"
    if not probe.exists() or probe.stat().st_mtime < source.stat().st_mtime:
        BUILD.mkdir(exist_ok=True)
        output(mingw(is64, "gcc"), "-O", source, "-o", probe, "-ldbghelp")
    return output("wine", probe, path.name, *questions, cwd=path.parent).splitlines()


def dbghelp(path, rvas):
    rows = (row.split("|") for row in dbghelp_says(path, [hex(rva) for rva in rvas]))
    return [(name or "-", _place(file, line)) for name, file, line in rows]


def coff_symbols(path):
    """Each symbol's name by its RVA."""
    base = pe.Image(path.read_bytes()).base
    rows = (row.split(" ", 2) for row in output(llvm("llvm-nm"), path).splitlines())
    return {int(address, 16) - base: name for address, _, name in rows if address}


def assert_valid_dwarf(path):
    done = run(llvm("llvm-dwarfdump"), "--verify", path)
    assert done.returncode == 0 and "warning" not in done.stdout + done.stderr, done


def elf_tool(path, addresses):
    """eu-addr2line, which stands for all tools that use libdwfl."""
    found = addr2line_style(["eu-addr2line", "-f", "-e", path], [hex(at) for at in addresses])
    return [(name, re.sub(r"^(\./)+", "", place)) for name, place in found]

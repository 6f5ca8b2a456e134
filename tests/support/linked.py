"""Real programs from MinGW's linker, each with the map that Delphi would write for it."""

import re

from . import pe
from .tools import ROOT, mingw, output


def delphi_map(image, routines):
    """`routines` maps RVAs to names. Each gets a line of App.pas: 10, 20 and so on."""
    code = image.sections[0]
    offsets = sorted((rva - code.rva, name) for rva, name in routines.items())
    return "\n".join([
        " Start Length Name Class",
        f" 0001:{image.base + code.rva:08X} {code.size:08X}H .text CODE",
        "Detailed map of segments",
        f" 0001:00000000 {code.size:08X} C=CODE S=.text G=(none) M=App ACBP=A9",
        "  Address Publics by Value",
        *(f" 0001:{offset:08X}       App.{name}" for offset, name in offsets),
        "Line numbers for App(App.pas) segment .text",
        *(f"{10 * i:6} 0001:{offset:08X}" for i, (offset, _) in enumerate(offsets, 1)),
        f"Program entry point at 0001:{image.entry - code.rva:08X}",
    ])


def link(path, is64, *words, keeps="nothing"):
    """Links, writes the map, and strips. Returns the RVAs of the routines by name."""
    output(mingw(is64, "gcc"), "-g", "-static-libgcc", "-o", path, *words)
    image = pe.Image(path.read_bytes())
    rows = re.findall(r"^(\w+) T _?([a-z]\w+)$", output(mingw(is64, "nm"), path), re.M)
    routines = {int(address, 16) - image.base: name for address, name in rows}
    routines = {rva: name for rva, name in routines.items()
                if rva - image.sections[0].rva < image.sections[0].size}
    if keeps != "dwarf":
        output(mingw(is64, "strip"), "-g" if keeps == "symbols" else "-s", path)
    path.with_suffix(".map").write_text(delphi_map(pe.Image(path.read_bytes()), routines))
    return {name: rva for rva, name in routines.items()}


def link_host(folder, is64, *words, keeps="nothing"):
    """host.exe and the plugin.dll that it needs."""
    programs = ROOT / "tests/programs"
    link(folder / "plugin.dll", is64, "-shared", programs / "plugin.c")
    return link(folder / "host.exe", is64, programs / "host.c", folder / "plugin.dll", *words,
                keeps=keeps)


def link_inlined(path, *words, is64=True):
    """programs/inlined.c, optimised and with its DWARF."""
    output(mingw(is64, "gcc"), "-O2", "-g", "-nostdlib", "-e", "start" if is64 else "_start",
           "-Wl,--no-insert-timestamp", *words, ROOT / "tests/programs/inlined.c", "-o", path)
    return path


def code_rvas(path):
    code = pe.Image(path.read_bytes()).sections[0]
    return range(code.rva, code.rva + code.size)

"""Builds an image that matches a map. Usage: python3 -m support.stand_in MAP IMAGE"""

import re
import sys
from pathlib import Path

from . import pe

SEGMENT = re.compile(r"^ (\w{4}):(\w{8,16}) (\w{8,9})H (\S+) +(\S+)", re.M)
EXIT_42 = bytes.fromhex("b82a000000c3")


def _section(name, rva, size, is_code, is_empty=False):
    flags = pe.CODE if is_code else pe.BSS if is_empty else pe.DATA
    filler = b"" if is_empty else b"\x90" if is_code else b"\1"
    return pe.Section(name, rva, size, flags, filler * size)


def _for_ld(text):
    rows = [(name, int(at, 16), int(size, 16))
            for name, at, size in re.findall(r"^(\.\w+) +0x(\w+) +0x(\w+)", text, re.M)]
    base = rows[0][1] - 0x1000
    sections = [_section(name, at - base, size, name == ".text", name == ".bss")
                for name, at, size in rows if size]
    entry = int(re.search(r"0x(\w+) +_?mainCRTStartup", text)[1], 16) - base
    return pe.Blueprint(sections, entry, base >> 32 > 0, base)


def _for_lld(text):
    names = re.findall(r"^ (\w{4}):00000000 \w+H (\.\w+)", text, re.M)
    sections = [_section(name, 0x1000 * int(label), 0x200, name == ".text")
                for label, name in names]
    return pe.Blueprint(sections, 0x1000, True, 0x140000000,
                        timestamp=int(re.search(r"Timestamp is (\w+)", text)[1], 16))


def _for_ilink(rows):
    """Its sections fill whole pages, and BSS shares the one of the data."""
    sections = [_section(name.replace("_", ".").lower(), start - 0x400000, size, kind == "CODE")
                for _, start, size, name, kind in rows if size and kind not in ("TLS", "BSS")]
    for section in sections:
        section.size = pe.round_up(section.size, 0x1000)
    return pe.Blueprint(sections, is64=any(kind == "PDATA" for *_, kind in rows), gap=0x200)


def blueprint(map_bytes):
    text = map_bytes.decode("latin-1")
    if "emory map" in text:
        return _for_ld(text)
    if "Preferred load address" in text:
        return _for_lld(text)
    rows = [(label, int(start, 16), int(size, 16), name, kind)
            for label, start, size, name, kind in SEGMENT.findall(text)]
    return _for_ilink(rows) if rows[0][3] == "_TEXT" else _for_delphi(text, rows)


def _for_delphi(text, rows):
    is_old = rows[0][1] == 0
    base = 0x400000 if is_old else rows[0][1] - 0x1000
    sections, starts, rva = [], {}, 0x1000
    for label, start, size, name, kind in rows:
        if not size or kind == "TLS":
            continue
        rva = rva if is_old else start - base
        name = kind if is_old else name
        sections.append(_section(name, rva, size, "CODE" in kind, kind == "BSS"))
        starts.setdefault(label, sections[-1])
        rva = pe.round_up(rva + size, 0x1000)
    label, offset = re.search(r"entry point at (\w+):(\w+)", text).groups()
    starts[label].data = pe.patched(starts[label].data, int(offset, 16), EXIT_42)
    plan = pe.Blueprint(sections, starts[label].rva + int(offset, 16), " ALIGN=" in text, base)
    plan.add(".rsrc", b"resources")
    return plan


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(blueprint(Path(sys.argv[1]).read_bytes()).build())

"""Builds an image that matches a Borland map. Usage: python3 -m support.stand_in MAP IMAGE"""

import re
import sys
from pathlib import Path

from . import pe

SEGMENT = re.compile(r"^ (\w{4}):(\w{8,16}) (\w{8,9})H (\S+) +(\S+)", re.M)
EXIT_42 = bytes.fromhex("b82a000000c3")


def blueprint(map_bytes):
    text = map_bytes.decode("latin-1")
    rows = [(label, int(start, 16), int(size, 16), name, kind)
            for label, start, size, name, kind in SEGMENT.findall(text)]
    is_old = rows[0][1] == 0
    base = 0x400000 if is_old else rows[0][1] - 0x1000
    sections, starts, rva = [], {}, 0x1000
    for label, start, size, name, kind in rows:
        if not size or kind == "TLS":
            continue
        rva = rva if is_old else start - base
        flags = pe.CODE if "CODE" in kind else pe.BSS if kind == "BSS" else pe.DATA
        data = b"" if flags == pe.BSS else (b"\x90" if flags == pe.CODE else b"\x01") * size
        sections.append(pe.Section(kind if is_old else name, rva, size, flags, data))
        starts.setdefault(label, sections[-1])
        rva = pe.round_up(rva + size, 0x1000)
    label, offset = re.search(r"entry point at (\w+):(\w+)", text).groups()
    starts[label].data = pe.patched(starts[label].data, int(offset, 16), EXIT_42)
    plan = pe.Blueprint(sections, starts[label].rva + int(offset, 16), " ALIGN=" in text, base)
    plan.add(".rsrc", b"resources")
    return plan


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(blueprint(Path(sys.argv[1]).read_bytes()).build())

"""Delphi builds of any size and shape."""

from . import stand_in


def delphi_map(units, publics, blocks, code_size):
    """Units are (offset, size, name), publics (offset, name), blocks (unit, file, rows)."""
    rows = [" Start Length Name Class", f" 0001:00401000 {code_size:08X}H .text CODE",
            "Detailed map of segments"]
    rows += [f" 0001:{at:08X} {size:08X} C=CODE S=.text G=(none) M={name} ACBP=A9"
             for at, size, name in units]
    rows += ["  Address Publics by Value",
             *(f" 0001:{at:08X}       {name}" for at, name in publics)]
    for unit, file, lines in blocks:
        rows.append(f"Line numbers for {unit}({file}) segment .text")
        rows += ("".join(f"{line:6} 0001:{at:08X}" for line, at in lines[i:i + 4])
                 for i in range(0, len(lines), 4))
    return "\r\n".join([*rows, "Program entry point at 0001:00000000"]).encode()


def put_pair(desk, text):
    desk.put("app.map", text)
    return desk.put("app.exe", stand_in.blueprint(text).build())


def put_routines(desk, names, line_count=1):
    """One unit, U, with a routine of 16 bytes for each name, and lines from its start."""
    size = max(16 * len(names), line_count)
    lines = [(1 + i % 9999, i) for i in range(line_count)]
    publics = [(16 * i, "U." + name) for i, name in enumerate(names)]
    return put_pair(desk, delphi_map([(0, size, "U")], publics, [("U", "U.pas", lines)], size))


# Each lopsided shape takes a count, and gives a map, an RVA, and what lies there.

def _lines_in_one_routine(count, order=iter):
    lines = list(order([(1 + i % 9999, i) for i in range(count)]))
    text = delphi_map([(0, count, "U")], [(0, "U.R")], [("U", "U.pas", lines)], count)
    return text, 0x1000 + 9999 + 6, ("U.R", "U.pas:7")


def _units(count, order=iter):
    every = list(order(range(count)))
    text = delphi_map([(4 * i, 4, f"U{i}") for i in every], [(4 * i, f"U{i}.R") for i in every],
                      [(f"U{i}", f"U{i}.pas", [(3, 4 * i)]) for i in every], 4 * count)
    return text, 0x1000 + 4 * count - 1, (f"U{count - 1}.R", f"U{count - 1}.pas:3")


def _files_in_one_unit(count):
    blocks = [("U", f"F{i}.inc", [(5, 4 * i)]) for i in range(count)]
    text = delphi_map([(0, 4 * count, "U")], [(0, "U.R")], blocks, 4 * count)
    return text, 0x1000 + 4 * 999, ("U.R", "F999.inc:5")


def _aliases(count):
    return delphi_map([(0, 16, "U")], [(0, f"U.R{i}") for i in range(count)], [], 16), \
        0x1000, ("U.R0", "-")


LOPSIDED = {
    "lines in one routine": _lines_in_one_routine,
    "lines in reverse": lambda count: _lines_in_one_routine(count, reversed),
    "units": _units,
    "units in reverse": lambda count: _units(count, reversed),
    "files in one unit": _files_in_one_unit,
    "aliases": _aliases,
}

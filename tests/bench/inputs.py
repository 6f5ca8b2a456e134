"""Seeded builds whose debug source has about a given size. Each maker returns files by name."""

import itertools
import random
import struct

from support import jcl, pe, stand_in, synthetic, td32

WORDS = ("Add Buffer Cache Client Create Data Event Field Find Form Get Handle Index Item List "
         "Load Node Order Paint Query Read Record Set Stream String Table Update Value").split()
N_FUN, N_SLINE, N_SO, N_LSYM, N_PSYM = 0x24, 0x44, 0x64, 0x80, 0xA0
ROUTINE_SIZE = 0x40
# A frame, a saved register, a branch, two calls of the routine itself, and padding.
ROUTINE = bytes.fromhex("558bec83c4f8538bd88955fc8b43048945f885c0740d8b55fc8bc3e8e0ffffff"
                        "8943088b45f88b5308e8d2ffffff8b45fc5b8be55dc3").ljust(ROUTINE_SIZE, b"\xCC")


def _units(seed, routine_count):
    """Yields (unit, start, routines), with each routine as (class, method, start, lines)."""
    chance = random.Random(seed)
    at = 0
    for number in itertools.count():
        if at >= routine_count * ROUTINE_SIZE:
            return
        routines, line = [], 10
        for i in range(chance.randrange(20, 400)):
            start, count = at + i * ROUTINE_SIZE, chance.randrange(1, 12)
            routines.append(("T" + "".join(chance.choices(WORDS, k=2)),
                             "".join(chance.choices(WORDS, k=2)) + str(i), start,
                             [(line + 2 * k, start + 5 * k) for k in range(count)]))
            line += 2 * count + 3
        yield f"{chance.choice(WORDS)}{number}", at, routines
        at += len(routines) * ROUTINE_SIZE


def _lines(routines):
    return [row for *_, lines in routines for row in lines]


def _image(units):
    size = units[-1][2][-1][2] + ROUTINE_SIZE
    code = ROUTINE * (size // ROUTINE_SIZE)
    return pe.Blueprint([pe.Section(".text", 0x1000, size, pe.CODE, code)]), size


def delphi(seed, size):
    units = list(_units(seed, size // 232))
    blueprint, code_size = _image(units)
    publics = [(at, f"{unit}.{kind}.{name}")
               for unit, _, routines in units for kind, name, at, _ in routines]
    text = synthetic.delphi_map(
        [(at, len(routines) * ROUTINE_SIZE, unit) for unit, at, routines in units], publics,
        [(unit, unit + ".pas", _lines(routines)) for unit, _, routines in units], code_size)
    by_name = "".join(f" 0001:{at:08X}       {name}\r\n"
                      for at, name in sorted(publics, key=lambda public: public[1]))
    heading = b"  Address Publics by Value"
    text = text.replace(heading, b"  Address Publics by Name\r\n" + by_name.encode() + heading)
    return {"app.map": text, "app.exe": blueprint.build()}


def free_pascal(seed, size):
    units = list(_units(seed, size // 230))
    blueprint, code_size = _image(units)
    rows = ["Memory map (ImageBase=0x400000)", "", f".text              0x00401000 {code_size:#x}",
            f" .text             0x00401000 {ROUTINE_SIZE:#10x} system.o",
            "                   0x00401000            _mainCRTStartup"]
    for unit, _, routines in units:
        for kind, name, at, _ in routines[unit == units[0][0]:]:
            symbol = f"{unit}$_${kind}_$__$$_{name}$LONGINT".upper()
            rows += [f" .text.n_{symbol.lower()}",
                     f"{0x401000 + at:#29x} {ROUTINE_SIZE:#10x} lib/i386-win32/{unit.lower()}.o",
                     f"{0x401000 + at:#29x}            {symbol}"]
    return {"app.map": "\n".join(rows + ["", ""]).encode(), "app.exe": blueprint.build()}


def jcl_data(seed, size):
    units = list(_units(seed, size // 29))
    starts = [(0x1000 + at, unit) for unit, at, _ in units]
    data = jcl.build(
        starts, [(at, unit + ".pas") for at, unit in starts],
        [(0x1000 + at, kind, name) for *_, routines in units for kind, name, at, _ in routines],
        ((0x1000 + at, line) for *_, routines in units for line, at in _lines(routines)))
    return {"app.jdbg": data, "app.exe": _image(units)[0].build()}


def td32_data(seed, size):
    units, td = list(_units(seed, size // 250)), td32.Builder()
    for unit, start, routines in units:
        symbols = [td.routine(f"@{unit}@{kind}@{name}$qqri", at, ROUTINE_SIZE,
                              td.in_frame("Value", td32.INTEGER, 8),
                              td.in_frame("Sum", td32.DOUBLE, -8),
                              td.in_registers("I", td32.INTEGER, (8, 16, td32.EBX)), parameters=1)
                   for kind, name, at, _ in routines]
        td.module(unit, start, len(routines) * ROUTINE_SIZE, symbols, _lines(routines))
    return {"app.tds": td.build(), "app.exe": _image(units)[0].build()}


def stabs(seed, size):
    """As Free Pascal's -g writes them, with a parameter and a local for each routine."""
    units, records, strings = list(_units(seed, size // 190)), [], bytearray(1)

    def add(kind, text="", line=0, value=0):
        records.append(struct.pack("<IBBHI", len(strings) if text else 0, kind, 0, line, value))
        strings.extend(text.encode() + b"\0" if text else b"")

    for unit, start, routines in units:
        add(N_SO, unit + ".pas", value=0x401000 + start)
        add(N_LSYM, "LONGINT:t1=r1;-2147483648;2147483647;")
        for kind, name, at, lines in routines:
            add(N_FUN, f"{kind}__{name}:F1".upper(), lines[0][0], 0x401000 + at)
            add(N_PSYM, "VALUE:p1", value=8)
            add(N_LSYM, "SUM:1", value=2**32 - 8)
            for line, row in lines:
                add(N_SLINE, line=line, value=row - at)
        add(N_SO, value=0x401000 + start + len(routines) * ROUTINE_SIZE)
    blueprint = _image(units)[0]
    blueprint.add(".stab", b"".join(records))
    blueprint.add(".stabstr", bytes(strings))
    return {"app.exe": blueprint.build()}


def crash_log(seed, size):
    """A log in which every tenth line has an address, and the program that it is about."""
    chance, files = random.Random(seed), delphi(seed, 2_000_000)
    forms = ["Access violation at address {0:08X} in module 'app.exe'. Read of address 00000000.",
             "  ${0:08X}", "03 0019ff40 76a1fcc9 app+0x{1:x}"]
    rows = []
    for i in range(min(size // 80, 100_000)):
        rva = 0x1000 + chance.randrange(500_000)
        rows.append(chance.choice(forms).format(0x400000 + rva, rva) if i % 10 == 0 else
                    f"2026-03-14 09:26:{i % 60:02} [{i}] {' '.join(chance.choices(WORDS, k=9))}")
    text = "\n".join([*rows, ""]).encode()
    return {**files, "addresses": text * max(1, size // len(text))}


def batch(seed, size):
    """Pairs of half a megabyte."""
    files = delphi(seed, 500_000)
    return {f"{i}/{name}": data for i in range(size // 500_000) for name, data in files.items()}


def lopsided(shape):
    def make(seed, size):
        text, *_ = synthetic.LOPSIDED[shape](size // 200)
        return {"app.map": text, "app.exe": stand_in.blueprint(text).build()}
    return make

"""Writes Borland's TD32 debug data."""

import struct
from struct import pack

from . import pe

VOID, BYTE, INT64, BOOLEAN, DOUBLE, ANSI_CHAR, INTEGER = 0x03, 0x20, 0x13, 0x30, 0x41, 0x61, 0x74
EAX, ECX, EDX, EBX, ESI = 17, 18, 19, 20, 23
POINTER, REFERENCE = 0x0A, 0x2A
CODE_RVA, DATA_RVA = 0x1000, 0x2000


def record(kind, fields=b""):
    return pack("<2H", len(fields) + 2, kind) + fields


def number(value):
    return pack("<H", value) if 0 <= value < 0x8000 else pack("<Hi", 0x8003, value)


class Builder:
    """Methods that add a type return its index. Those that make a symbol return its bytes."""

    def __init__(self, is_cxx=False):
        self.signature = b"FB0A" if is_cxx else b"FB09"
        self.names, self.types, self.parts, self.module_count = {}, [], [], 0

    def name(self, text):
        return self.names.setdefault(text, len(self.names) + 1) if text else 0

    @property
    def next_type(self):
        return 0x1000 + len(self.types)

    def type(self, leaf, fields=b""):
        self.types.append(record(leaf, fields))
        return self.next_type - 1

    def pointer(self, target, mode=POINTER):
        return self.type(2, pack("<HI", mode, target))

    def subrange(self, base, low, high, size, name=""):
        return self.type(0x31, pack("<2I", base, self.name(name))
                         + number(low) + number(high) + number(size))

    def enumeration(self, name, members, size=1):
        fields = self.type(0x204, b"".join(pack("<2H2I", 0x403, 0, self.name(member), 0) + number(i)
                                           for i, member in enumerate(members)))
        whole = self.type(7, pack("<H4I", len(members), INTEGER, fields, 0, self.name(name)))
        return self.subrange(whole, 0, len(members) - 1, size)

    def set(self, name, element, size):
        return self.type(0x30, pack("<2I", element, self.name(name)) + number(0) + number(size))

    def array(self, element, low, high, size):
        bounds = self.subrange(INTEGER, low, high, 4)
        return self.type(0x32, pack("<3I", element, bounds, 0) + number(size))

    def string(self, leaf, name):
        return self.type(leaf, pack("<I", self.name(name)))

    def short_string(self, size):
        return self.type(0x33, pack("<3I", ANSI_CHAR, BYTE, 0) + number(size))

    def structure(self, name, size, members, leaf=5, base=0):
        """Members are (name, type, offset). It takes two indexes, and its own is the second."""
        entries = [pack("<HIH", 0x400, base, 0) + number(0)] if base else []
        entries += [pack("<HIH2I", 0x406, kind, 0, self.name(member), 0) + number(offset) + b"\xF1"
                    for member, kind, offset in members]
        fields = self.type(0x204, b"".join(entries))
        return self.type(leaf, pack("<HI", len(members), fields) + bytes(6 if leaf == 6 else 14)
                         + pack("<I", self.name(name)) + number(size))

    def routine(self, name, offset, size, *inner, parameters=0, result=VOID):
        kind = self.type(8, pack("<I2HI", result, 0, parameters, 0)) if inner else 0
        head = pack("<12xI8xIH2x2I4x", size, offset, 1, kind, self.name(name))
        return record(0x205, head) + b"".join(inner) + record(6)

    def block(self, offset, size, *inner):
        return record(0x207, pack("<8x2IHI", size, offset, 1, 0)) + b"".join(inner) + record(6)

    def in_frame(self, name, kind, offset):
        return record(0x200, pack("<i3I", offset, kind, self.name(name), 0))

    def in_registers(self, name, kind, *ranges):
        """Ranges are (offset in the routine, size, register)."""
        head = record(2, pack("<IH2I", kind, EBX, self.name(name), 0))
        return head + (self.ranges(*ranges) if ranges else b"")

    @staticmethod
    def ranges(*ranges):
        return record(0x211, pack("<H", len(ranges)) + b"".join(pack("<2IH", *r) for r in ranges))

    def data(self, name, kind, offset):
        return record(0x202, pack("<I2H3I", offset, 2, 0, kind, self.name(name), 0))

    def module(self, name, offset, size, symbols, lines=(), file="{}.pas"):
        """Lines are (number, offset)."""
        self.module_count += 1
        self._part(0x120, pack("<4HI16x2H2I", 0, 0, 1, 0, self.name(name), 1, 1, offset, size))
        self._part(0x125, pack("<I", 2) + b"".join(symbols))
        if lines:
            numbers, offsets = zip(*lines)
            self._part(0x127, pack(f"<2HIH2I2H{len(lines)}I{len(lines)}H", 1, 1, 8, 1,
                                   self.name(file.format(name)), 18, 1, len(lines),
                                   *offsets, *numbers))

    def _part(self, kind, data):
        self.parts.append((kind, self.module_count, data))

    def build(self):
        starts, at = [], 8 + 4 * len(self.types)
        for one in self.types:
            starts.append(at)
            at += len(one)
        names = b"".join(bytes([len(name) & 255]) + name.encode() + b"\0" for name in self.names)
        parts = [*self.parts, (0x130, 0xFFFF, pack("<I", len(self.names)) + names),
                 (0x12B, 0xFFFF,
                  pack(f"<{2 + len(starts)}I", 1, len(starts), *starts) + b"".join(self.types))]
        entries, at = [], 8
        for kind, module, data in parts:
            entries.append(pack("<2H2I", kind, module, at, len(data)))
            at += len(data)
        body = b"".join([self.signature, pack("<I", at), *(data for *_, data in parts),
                         pack("<2H3I", 16, 12, len(entries), 0, 0), *entries])
        return body + self.signature + pack("<I", len(body) + 8)


def image(routine_starts, is64=False):
    """Each routine is 0x40 bytes long, and sets up EBP."""
    code = bytearray(b"\x90" * 0x1000)
    for start in routine_starts:
        struct.pack_into("3s60xB", code, start, b"\x55\x8B\xEC", 0xC3)
    return pe.Blueprint([pe.Section(".text", CODE_RVA, len(code), pe.CODE, bytes(code)),
                         pe.Section(".data", DATA_RVA, 0x1000, pe.DATA, bytes(0x1000))], is64=is64)


def shop():
    """A Delphi program with a variable in each kind of place, and a global of each kind of type."""
    td = Builder()
    colour = td.enumeration("TColour", ["Red", "Green", "Blue"])
    text = td.string(0x36, "AnsiString")
    point = td.structure("TPoint", 8, [("X", INTEGER, 0), ("Y", INTEGER, 4)])
    item = td.structure("TItem", 8, [("FCount", INTEGER, 4)], leaf=4)
    order = td.pointer(td.next_type + 2, REFERENCE)
    td.structure("TOrder", 16, [("FName", text, 8), ("FNext", order, 12)], leaf=4, base=item)
    kinds = dict(Big=INT64, Price=DOUBLE, Open=BOOLEAN, Colour=colour, Corner=point, Title=text,
                 Colours=td.set("TColours", colour, 1), Sizes=td.array(INTEGER, 1, 3, 12),
                 Wide=td.string(0x3A, "UnicodeString"), Short=td.short_string(8),
                 Spot=td.pointer(point), Event=td.type(0x34), Strange=td.type(0x7F),
                 Small=td.subrange(INTEGER, 0, 200, 1, "TSmall"),
                 Com=td.string(0x39, "WideString"), Kind=td.type(0x38, pack("<I", item)))
    td.module("Shop", 0, 0xC0, [
        td.routine("@Shop@initialization$qqrv", 0, 0x40),
        td.routine("@Shop@TOrder@Add$qqri", 0x40, 0x40,
                   td.in_frame("Self", order, -4), td.in_frame("Amount", INTEGER, 8),
                   td.in_registers("I", INTEGER, (0x10, 8, EBX), (0x20, 8, ESI)),
                   td.in_registers("Unranged", INTEGER),
                   td.block(0x50, 0x10, td.in_frame("Inner", BYTE, -9)), parameters=1),
        td.routine("@Shop@Move$qqrr6TPointi", 0x80, 0x40,
                   td.in_frame("Where", td.pointer(point, REFERENCE), 8),
                   td.in_frame("Step", INTEGER, -4), td.ranges((0, 6, EDX)),
                   parameters=2, result=BOOLEAN),
        *(td.data(f"@Shop@{name}", kind, 16 * i) for i, (name, kind) in enumerate(kinds.items()))
    ], [(5, 0), (10, 0x40), (12, 0x50), (20, 0x80), (21, 0x90)])
    return td.build(), image([0, 0x40, 0x80])


def win64():
    td = Builder()
    td.module("Shop", 0, 0x40, [td.routine(
        "_ZN4Shop6TOrder3AddEi", 0, 0x40, td.in_frame("Amount", INTEGER, 0x10),
        td.in_frame("Sum", INTEGER, -4), td.in_registers("I", INTEGER, (0, 9, EBX)),
        parameters=1)])
    blueprint = image([0], is64=True)
    # push rbp; push rbx; sub rsp, 0x38; mov rbp, rsp
    unwind = bytes([1, 9, 4, 5, 9, 0x03, 6, 0x62, 2, 0x30, 1, 0x50])
    table = blueprint.add(".pdata", pack("<3I", 0x1000, 0x1040, 0x300C) + unwind)
    blueprint.directories[3] = (table.rva, 12)
    return td.build(), blueprint

"""Writes the JCL's debug data."""

import re
import struct

ALPHABET = " 0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"


def _word(text):
    if not re.fullmatch(r"@?\w+", text, re.A):
        return b"\1" + bytes(byte ^ 0xAA or byte for byte in text.encode()) + b"\0"
    plain = text.removeprefix("@")
    bits = sum(ALPHABET.index(letter) << 6 * i for i, letter in enumerate(plain))
    return b"\2" * (plain != text) + bits.to_bytes((6 * len(plain) + 13) // 8, "little")


def _number(value):
    value &= 0xFFFFFFFF
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return out + bytes([value])


def build(units, files, symbols, lines, has_checksum=True):
    """Rows start with an RVA. A symbol has two words, which the reader joins with a dot."""
    words, places = bytearray(), {"": 0}

    def value_of(item):
        if isinstance(item, str) and item not in places:
            places[item] = len(words) + 1
            words.extend(_word(item))
        return places.get(item, item)

    parts = []
    for rows in (units, files, symbols, lines):
        part, last = bytearray(), (0x1000, 0, 0)
        for row in rows:
            row = [value_of(item) for item in row]
            for now, before in zip(row, last):
                part += _number(now - before)
            last = row
        parts.append(part + _number(0x7FFFFFFF))
    starts = [34 + sum(map(len, parts[:i])) for i in range(5)]
    data = struct.pack("<4sB7IB", b"JDBG", 1, *starts, 0, 0, has_checksum) + b"".join(parts) + words
    data += bytes(-len(data) % 4)
    total = sum(struct.unpack(f"<{len(data) // 4}I", data)) & 0xFFFFFFFF
    return data[:29] + struct.pack("<I", total * has_checksum) + data[33:]


def for_demo(**changes):
    """What the JCL would make of fixtures/demo/shop.map, with the oddities of real files."""
    tables = dict(
        units=[(0x1000, "System"), (0x1080, "Empty"), (0x1080, "Orders"), (0x2000, "Shop"),
               (0x7FFF0000, "Huge"), (-0x400000, "Negative")],
        files=[(0x1100, "Orders.pas"), (0x2000, "Shop.dpr")],
        symbols=[(0x1000, "System", "Move"), (0x1040, "@Halt0", ""), (0x1080, "Orders", ".TOrder"),
                 (0x1100, "TOrder", "Add"), (0x1160, "Orders.TOrder", "Total"),
                 (0x2000, "Shop", "Shop"), (0x4000, "Orders", "OrderCount")],
        lines=[(0x1010, 99), (0x1100, 21), (0x1160, 28), (0x1190, 31), (0x1170, 30), (0x2000, 8)])
    return build(**{**tables, **changes})

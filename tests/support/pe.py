"""Builds PE images of any geometry, and reads them with no help from the product."""

import struct
from dataclasses import dataclass, field

CODE, DATA, BSS, READ_ONLY = 0x60000020, 0xC0000040, 0xC0000080, 0x40000040
CERTIFICATE, DEBUG, BOUND_IMPORTS = 4, 6, 11
SECTION_HEADER = struct.Struct("<8s4I12xI")
DEBUG_ENTRY = struct.Struct("<12x4I")


def round_up(value, unit):
    return -(-value // unit) * unit


@dataclass
class Section:
    name: str
    rva: int
    size: int
    flags: int
    data: bytes = field(default=b"", repr=False)
    at: int = 0


@dataclass
class Blueprint:
    """Delphi's own geometry by default: headers of 1 KB, with room for few more sections."""

    sections: list
    entry: int = 0x1000
    is64: bool = False
    base: int = 0x400000
    pe_at: int = 0x200
    headers_size: int = 0x400
    gap: int = 0
    file_align: int = 0x200
    timestamp: int = 0x2A425E19
    has_checksum: bool = False
    pads_last: bool = True
    slack: bytes = b""
    directories: dict = field(default_factory=dict)

    def add(self, name, data, flags=READ_ONLY):
        last = self.sections[-1]
        section = Section(name, round_up(last.rva + last.size, 0x1000), len(data), flags, data)
        self.sections.append(section)
        return section

    def add_debug_data(self, kind, payload, name=".debug", stores_count=False):
        """A section that holds a debug directory of one entry, followed by its data."""
        section = self.add(name, bytes(32) + payload)
        self.build()  # gives the section its file offset
        entry = DEBUG_ENTRY.pack(kind, len(payload), section.rva + 32, section.at + 32)
        section.data = entry + bytes(4) + payload
        self.directories[DEBUG] = (section.rva, 1 if stores_count else DEBUG_ENTRY.size)

    def table_end(self):
        return self.pe_at + (264 if self.is64 else 248) + 40 * len(self.sections)

    def _nt_headers(self, headers_size):
        last = self.sections[-1]
        machine, optional_size, magic = (0x8664, 240, 0x20B) if self.is64 else (0x14C, 224, 0x10B)
        out = struct.pack("<4s2H3I2H", b"PE", machine, len(self.sections), self.timestamp, 0, 0,
                          optional_size, 0x23 if self.is64 else 0x103)
        out += struct.pack("<H14x2I", magic, self.entry, 0x1000)
        out += struct.pack("<Q" if self.is64 else "<4xI", self.base)
        out += struct.pack("<2IH6xH6x3I2H", 0x1000, self.file_align, 5, 5,
                           round_up(last.rva + last.size, 0x1000), headers_size, 0, 3, 0)
        out += struct.pack("<4Q2I" if self.is64 else "<6I", 1 << 20, 4096, 1 << 20, 4096, 0, 16)
        return out + b"".join(struct.pack("<2I", *self.directories.get(i, (0, 0)))
                              for i in range(16))

    def build(self):
        size = round_up(max(self.headers_size, self.table_end() + len(self.slack)), self.file_align)
        head = b"MZ".ljust(60, b"\0") + struct.pack("<I", self.pe_at)
        head = head.ljust(self.pe_at, b"\0") + self._nt_headers(size)
        parts, at = [], size + self.gap
        for section in self.sections:
            unit = self.file_align if self.pads_last or section is not self.sections[-1] else 1
            parts.append(section.data.ljust(round_up(len(section.data), unit), b"\0"))
            section.at = at if section.data else 0
            head += SECTION_HEADER.pack(section.name.encode(), section.size, section.rva,
                                        len(parts[-1]), section.at, section.flags)
            at += len(parts[-1])
        data = b"".join([(head + self.slack).ljust(size + self.gap, b"\0"), *parts])
        return with_checksum(data) if self.has_checksum else data


class Image:
    def __init__(self, data):
        self.data = data
        self.pe_at = at = self.number(60)
        self.is64 = self.number(at + 24, 2) == 0x20B
        self.base = self.number(at + 48, 8) if self.is64 else self.number(at + 52)
        self.timestamp, self.symbols_at, self.symbol_count = struct.unpack_from("<3I", data, at + 8)
        self.entry = self.number(at + 40)
        self.section_align, self.file_align = struct.unpack_from("<2I", data, at + 56)
        self.size, self.headers_size, self.checksum = struct.unpack_from("<3I", data, at + 80)
        self.directories_at = at + (136 if self.is64 else 120)
        self.table_at = at + 24 + self.number(at + 20, 2)
        self.sections = [self._section(i) for i in range(self.number(at + 6, 2))]

    def number(self, at, size=4):
        return int.from_bytes(self.data[at:at + size], "little")

    def _section(self, index):
        name, size, rva, raw_size, at, flags = SECTION_HEADER.unpack_from(
            self.data, self.table_at + 40 * index)
        name = name.rstrip(b"\0")
        if name.startswith(b"/"):
            start = self.symbols_at + 18 * self.symbol_count + int(name[1:])
            name = self.data[start:self.data.index(b"\0", start)]
        return Section(name.decode(), rva, size, flags, self.data[at:at + raw_size], at)

    def section(self, name):
        return next((section for section in self.sections if section.name == name), None)

    def directory(self, index):
        return struct.unpack_from("<2I", self.data, self.directories_at + 8 * index)

    def read(self, rva, size):
        for section in self.sections:
            if 0 <= rva - section.rva < section.size:
                return section.data[rva - section.rva:][:size]
        return self.data[rva:rva + size]

    def debug_data(self):
        """Each entry's type and data, which its RVA and its file pointer must both lead to."""
        found = []
        for kind, size, rva, at in DEBUG_ENTRY.iter_unpack(self.read(*self.directory(DEBUG))):
            assert not rva or self.read(rva, size) == self.data[at:at + size]
            found.append((kind, self.data[at:at + size]))
        return found

    def codeview(self):
        """The GUID, age and PDB path of the one RSDS record."""
        (record,) = [data for kind, data in self.debug_data() if kind == 2]
        assert record.startswith(b"RSDS")
        return record[4:20], int.from_bytes(record[20:24], "little"), record[24:-1].decode()


def patched(data, at, replacement):
    return data[:at] + replacement + data[at + len(replacement):]


def with_checksum(data):
    at = Image(data).pe_at + 88
    blank = patched(data, at, bytes(4))
    total = int.from_bytes(blank, "little") % 0xFFFF or 0xFFFF
    return patched(data, at, struct.pack("<I", total + len(data)))


def signed(data):
    """With a certificate table, laid out as signtool does. The signature itself is filler."""
    data = data.ljust(round_up(len(data), 8), b"\0")
    certificate = struct.pack("<I2H", 72, 0x200, 2) + bytes(range(64))
    entry = struct.pack("<2I", len(data), len(certificate))
    data = patched(data, Image(data).directories_at + 8 * CERTIFICATE, entry)
    return with_checksum(data + certificate)


def assert_loadable(original, converted):
    """What Windows demands of the result, and that no byte of the program has changed."""
    old, new = Image(original), Image(converted)
    assert new.table_at + 40 * len(new.sections) <= new.headers_size <= new.sections[0].rva
    assert (new.entry, new.base, new.timestamp) == (old.entry, old.base, old.timestamp)
    assert converted == with_checksum(converted) if old.checksum else not new.checksum
    rva, at = new.sections[0].rva, new.headers_size
    for section in new.sections:
        assert section.rva == rva and section.size
        rva = round_up(rva + section.size, new.section_align)
        if section.data:
            assert section.at >= at and section.at % new.file_align == 0
            at = section.at + len(section.data)
    assert new.size == rva
    for before, after in zip(old.sections, new.sections):
        assert (before.rva, before.size, before.flags) == (after.rva, after.size, after.flags)
        is_debug_data = before.name.startswith((".debug_", ".stab", ".gnu_debuglink"))
        assert before.name == after.name or (is_debug_data and after.name in (".unused", ".stab1"))
        holds_debug_directory = 0 <= old.directory(DEBUG)[0] - before.rva < before.size
        assert holds_debug_directory or before.data == after.data
    for added in new.sections[len(old.sections):]:
        assert added.flags & 0xE0000020 == 0x40000000
        assert len(added.data) % new.file_align == 0 and not any(added.data[added.size:])

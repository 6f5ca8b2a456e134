"""Reads a PDB's container and tables in the way Microsoft's own code does, which LLVM does not."""

import bisect
import struct
from functools import reduce
from operator import xor

from .tools import llvm, run


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def name_hash(name):
    whole = len(name) // 4 * 4
    rest = name[whole:]
    pieces = words(name[:whole]) + [int.from_bytes(rest[:2], "little"), *rest[2:]]
    value = reduce(xor, pieces) | 0x20202020
    value ^= value >> 11
    return value ^ value >> 16


def compare_names(a, b):
    if len(a) == len(b) and a.isascii() and b.isascii():
        a, b = a.lower(), b.lower()
    return ((len(a), a) > (len(b), b)) - ((len(a), a) < (len(b), b))


class Pdb:
    def __init__(self, path):
        self.data = path.read_bytes()
        self.block_size, self.active_map, self.block_count, size, _, map_block = words(
            self.data[32:56])
        self.directory_blocks = words(self.read([map_block], 4 * self.blocks_for(size)))
        self.used = [0, map_block, *self.directory_blocks]
        count, *rest = words(self.read(self.directory_blocks, size))
        self.streams, at = [], count
        for stream_size in rest[:count]:
            blocks = rest[at:at + self.blocks_for(stream_size)]
            self.streams.append(self.read(blocks, stream_size))
            self.used += blocks
            at += len(blocks)
        dbi = self.streams[3]
        self.globals, self.publics, self.records = (
            self.streams[number] for number in struct.unpack_from("<H2xH2xH", dbi, 12))
        sizes = struct.unpack_from("<5I4x2I", dbi, 24)
        self.parts, at = {}, 64
        for name, part_size in zip(["modules", "contributions", "section map", "files", "servers",
                                    "edit names", "extra"], [*sizes[:5], sizes[6], sizes[5]]):
            self.parts[name] = dbi[at:at + part_size]
            at += part_size
        assert at == len(dbi)
        self.section_headers = self.streams[struct.unpack_from("<H", self.parts["extra"], 10)[0]]
        self.age, self.guid = words(self.streams[1][8:12])[0], self.streams[1][12:28]

    def blocks_for(self, size):
        return -(-size // self.block_size)

    def read(self, blocks, size):
        unit = self.block_size
        data = b"".join(self.data[block * unit:(block + 1) * unit] for block in blocks)
        assert not any(data[size:]), "padding is zero"
        return data[:size]

    def assert_exact(self):
        """Each block has one use, and the free page map marks those and no other."""
        count, unit = self.block_count, self.block_size
        assert len(self.data) == count * unit
        maps = [start + i for start in range(0, count, unit) for i in (1, 2)]
        assert sorted(self.used + maps) == list(range(count))
        active = maps[self.active_map - 1::2]
        bits = int.from_bytes(self.read(active, len(active) * unit), "little")
        assert bits == (1 << 8 * unit * len(active)) - (1 << count)

    def record(self, offset):
        """The kind, the ten bytes of fields and the name of a public or global record."""
        end = self.records.index(b"\0", offset + 14)
        kind = int.from_bytes(self.records[offset + 2:offset + 4], "little")
        return kind, self.records[offset + 4:offset + 14], self.records[offset + 14:end]

    def buckets(self, is_publics):
        """For each bucket that has any, its records in order."""
        table = self.publics[28:] if is_publics else self.globals
        entries_size, buckets_size = words(table[8:16])
        offsets = words(table[16:16 + entries_size])[::2]
        rest = table[16 + entries_size:][:buckets_size]
        bitmap = int.from_bytes(rest[:516], "little")
        starts = [start // 12 for start in words(rest[516:])] + [len(offsets)]
        numbers = [number for number in range(4097) if bitmap >> number & 1]
        return {number: [self.record(offset - 1) for offset in offsets[start:end]]
                for number, start, end in zip(numbers, starts[:-1], starts[1:], strict=True)}

    def address_map(self):
        """(section, offset, name) in the file's order."""
        table_size, size = words(self.publics[:8])
        records = map(self.record, words(self.publics[28 + table_size:][:size]))
        return [(*struct.unpack("<4xIH", fields)[::-1], name) for _, fields, name in records]


def find_by_name(buckets, name):
    """As DIA searches: it gives up at the first greater name."""
    for record in buckets.get(name_hash(name) % 4096, []):
        order = compare_names(record[2], name)
        if order >= 0:
            return None if order else record
    return None


def find_by_address(address_map, section, offset):
    return address_map[bisect.bisect_left(address_map, (section, offset + 1)) - 1][2]


def dump(path, *options):
    done = run(llvm("llvm-pdbutil"), "dump", *options, path)
    assert done.returncode == 0 and done.stderr == "", done.stderr
    return done.stdout

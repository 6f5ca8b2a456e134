"""The walk through Win32 code that is large, odd or random."""

import random
import re
import struct

import pytest
from support import pe, readers, stacks, synthetic
from support.tools import llvm, output

CODE = 0x401000
PUSH_EAX, POP_EAX, RETURN = b"\x50", b"\x58", b"\xC3"


def put_code(desk, routines):
    """Each is listed. Returns the image, and each one's address."""
    code, starts = bytearray(), []
    for routine in routines:
        starts.append(len(code))
        code += routine + b"\xCC" * (-len(routine) % 4)
    desk.put("app.map", synthetic.delphi_map(
        [(0, len(code), "U")], [(at, f"U.R{i}") for i, at in enumerate(starts)], [], len(code)))
    section = pe.Section(".text", 0x1000, len(code), pe.CODE, bytes(code))
    return desk.put("app.exe", pe.Blueprint([section]).build()), [CODE + at for at in starts]


def with_locals(size):
    """push ebx; sub esp, size; push eax; pop eax; add esp, size; pop ebx; ret"""
    amount = struct.pack("<I", size)
    return b"\x53\x81\xEC" + amount + PUSH_EAX + POP_EAX + b"\x81\xC4" + amount + b"\x5B" + RETURN


def assert_same_on_any_threads(desk):
    for threads in "13":
        (desk / threads).mkdir()
        desk.ok("app.exe", "--pdb", "-j", threads, "-o", f"{threads}/app.exe")
    for name in ("app.exe", "app.pdb"):
        assert (desk / "1" / name).read_bytes() == (desk / "3" / name).read_bytes()


def test_program_with_more_frame_sizes_than_a_thread_can_remember(desk):
    sizes = [4 * (i + 1) for i in range(30_000)]
    _, starts = put_code(desk, map(with_locals, sizes))
    assert_same_on_any_threads(desk)
    rules = stacks.rules(desk / "3/app.exe")
    assert [rules[at + 8] for at in starts] == [f"ESP+{size + 12}" for size in sizes]
    text = output(llvm("llvm-pdbutil"), "dump", "--fpo", desk / "3/app.pdb")
    rows = re.findall(r"^\s*(\w{8}) \|.* \| \$T0 \$esp (\d+) \+", text, re.M)
    assert [(0x400000 + int(rva, 16), int(offset)) for rva, offset in rows] == [
        (at + place, offset) for at, size in zip(starts, sizes)
        for place, offset in [(0, 0), (1, 4), (7, size + 4), (8, size + 8), (9, size + 4),
                              (15, 4), (16, 0)]]


def test_routine_with_too_many_heights_costs_only_its_own_frames(desk):
    deep = PUSH_EAX * 20_000 + POP_EAX * 20_000 + RETURN
    image, starts = put_code(desk, [with_locals(8), deep, with_locals(16)])
    desk.ok("app.exe")
    rules = stacks.rules(image)
    assert [rules.get(at + 8) for at in starts] == ["ESP+20", None, "ESP+28"]
    assert readers.symbolizer(image, [starts[1] + 8 - 0x400000])[0][0] == "U.R1"


# What moves the stack, loses a register or turns. Branches go a few bytes either way.
PIECES = [bytes.fromhex(text) for text in (
    "50 51 53 55 56 58 59 5B 5D 5E 558BEC 8BE5 C9 C3 C20400 83EC08 83C408 31DB 31ED 8BDC 8BE3 60 "
    "61 FFD0 FF12 64FF30 648920 648910 49 84D2 8945FC 8B5DFC 890424 90").split()]


@pytest.mark.parametrize("seed", range(3))
def test_random_code_gives_valid_frames_on_any_threads(desk, seed):
    chance = random.Random(seed)

    def piece():
        if chance.random() < 0.8:
            return chance.choice(PIECES)
        return struct.pack("<Bb", chance.choice(b"\x74\x75\xEB"), chance.randrange(-8, 12))

    def routine(size=64):
        """It calls itself first, so that it is not taken for data."""
        start = b"\xE8" + struct.pack("<i", -5)
        body = b"".join(piece() for _ in range(chance.randrange(1, 16)))
        return (start + body + RETURN).ljust(size, b"\xCC")

    put_code(desk, [routine() for _ in range(10_000)])
    assert_same_on_any_threads(desk)
    readers.assert_valid_dwarf(desk / "3/app.exe")
    assert len(stacks.rules(desk / "3/app.exe")) > 10_000

"""Microsoft's readers are not part of CI, so each stream is held against what lld-link writes."""

import random
import re

import pytest
from support import linked, pdb_file, pe, readers
from support.desk import COMMAND
from support.pdb_file import Pdb
from support.tools import ROOT, llvm, output, run

pytestmark = [pytest.mark.wine, pytest.mark.linux]


@pytest.fixture(scope="module", params=["i686", "x86_64"])
def folder(request, tmp_path_factory):
    """lld.pdb and ours.pdb, for one program of 6,000 routines."""
    path = tmp_path_factory.mktemp("lld")
    rng = random.Random(1)
    # lld hashes a name of exactly eight characters together with the bytes that follow it.
    names = [f"{''.join(rng.choices('aAbBzZ_', k=rng.randint(1, 5)))}{i:04}" for i in range(6000)]
    (path / "App.c").write_text("".join(
        f'int f{i}(void) __asm__("App.{name}");\n#line {10 * i + 10} "App.pas"\n'
        f"int f{i}(void) {{ return {i}; }}\n" for i, name in enumerate(names)))
    output(llvm("clang"), f"--target={request.param}-pc-windows-msvc", "-gcodeview", "-O1",
           "-gline-tables-only", "-c", "App.c", cwd=path)
    output(llvm("lld-link"), "/debug", "/dll", "/noentry", "/nodefaultlib", "/out:lld.dll",
           "/opt:noref", "App.o", cwd=path)
    image = pe.Image((path / "lld.dll").read_bytes())
    routines = {0x1000 + offset: name.decode()[4:]
                for _, offset, name in Pdb(path / "lld.pdb").address_map()}
    (path / "ours.map").write_text(linked.delphi_map(image, routines).replace(
        f"at 0001:{-0x1000:08X}", "at 0000:00000000"))
    output(*COMMAND, "lld.dll", "-f", "ours.map", "-o", "ours.dll", "--pdb", "--no-dwarf", cwd=path)
    return path


@pytest.fixture(scope="module")
def pair(folder):
    return Pdb(folder / "lld.pdb"), Pdb(folder / "ours.pdb")


def test_hash_table_and_address_map(pair):
    theirs, ours = pair
    assert ours.buckets(True) == theirs.buckets(True) and len(ours.buckets(True)) > 1000
    assert ours.address_map() == theirs.address_map()
    assert ours.publics[:44] == theirs.publics[:44] and ours.globals[:12] == theirs.globals[:12]


def test_headers(pair):
    theirs, ours = pair
    assert ours.data[:36] == theirs.data[:36]
    for stream, fields in [(1, [(0, 4), (8, 12), (-8, None)]), (2, [(0, 12), (24, 32)]),
                           (4, [(0, 12), (24, 32)]), (3, [(0, 12), (14, 16), (56, 64)])]:
        for start, end in fields:
            assert ours.streams[stream][start:end] == theirs.streams[stream][start:end]
    assert len(ours.parts["extra"]) == len(theirs.parts["extra"])


def test_sections(pair):
    theirs, ours = pair
    count = len(theirs.section_headers) // 40
    assert ours.section_headers[:40 * count] == theirs.section_headers
    ours_map, their_map = ours.parts["section map"], theirs.parts["section map"]
    assert ours_map[4:][:20 * count] == their_map[4:][:20 * count]
    assert ours_map[-20:-14] + ours_map[-12:] == their_map[-20:-14] + their_map[-12:]
    assert ours.parts["contributions"][:16] == theirs.parts["contributions"][:16]


def test_procedures_and_lines(folder):
    def facts(name):
        text = pdb_file.dump(folder / name, "--symbols", "-l")
        return (re.findall(r"parent = 0, end = \d+, addr = (\S+),", text),
                re.findall(r"(\d{4}:\w{8})-.*\n +(\d+ \w{8}) ", text))

    assert facts("ours.pdb") == facts("lld.pdb") and len(facts("ours.pdb")[1]) == 6000


def test_lld_pdb_is_not_ours_to_overwrite(folder):
    done = run(*COMMAND, "lld.dll", "-f", "ours.map", "--pdb", cwd=folder)
    assert done.returncode == 1 and "did not write" in done.stderr


@pytest.fixture(params=["i686", "x86_64"])
def both_forms(request, desk):
    """One object with CodeView and with DWARF: lld.pdb has the first, and ours.pdb the second."""
    output(llvm("clang"), f"--target={request.param}-pc-windows-msvc", "-O1", "-gcodeview",
           "-gdwarf-4", "-c", ROOT / "tests/programs/inlined.c", cwd=desk.path)
    link = [llvm("lld-link"), "/entry:start", "/subsystem:console", "/nodefaultlib", "inlined.o"]
    output(*link, "/debug", "/out:lld.exe", cwd=desk.path)
    output(*link, "/debug:dwarf", "/out:ours.exe", cwd=desk.path)
    desk.ok("ours.exe", "--pdb", "--no-dwarf")


def test_records_are_laid_out_as_llds(desk, both_forms):
    def facts(name):
        text = pdb_file.dump(desk / name, "--types", "--type-extras")
        return (re.findall(r"LF_MEMBER \[name = `(\w+)`.*offset = (\d+)", text),
                re.findall(r"LF_ENUMERATE \[(.*)\]", text),
                re.findall(r"bit offset = (\d+), # bits = (\d+)", text),
                re.findall(r"LF_ARRAY.*\n +size: (\d+)", text),
                re.findall(r"hash = (\w+)\] `(colour)`", text),
                re.findall(r"hash = (\w+)\] `node`\n.*\n?.*field list: 0x.*\n.*sizeof (\d+)", text))

    assert facts("ours.pdb") == facts("lld.pdb") and all(facts("ours.pdb"))
    assert re.search(r"forward ref \(-> 0x", pdb_file.dump(desk / "ours.pdb", "--types"))


def test_locals_are_where_lld_has_them(desk, both_forms):
    def facts(name):
        text = pdb_file.dump(desk / name, "--symbols")
        return {(name, "param" in flags, register) for name, flags, register in re.findall(
            r"S_LOCAL.*`(first|count|sum)`\n.*flags = (.*)\n.*S_DEFRANGE_REGISTER.*\n"
            r" +register = [ER](\w+),", text)}

    # On x86, Clang's CodeView counts from a virtual frame, which is no register.
    assert facts("ours.pdb") & facts("lld.pdb") or \
        not pe.Image((desk / "lld.exe").read_bytes()).is64
    assert {fact[:2] for fact in facts("ours.pdb")} >= {("count", True), ("first", True)}
    assert re.search(r"`root`\n +type = 0x1\w+ \(node\)",
                     pdb_file.dump(desk / "ours.pdb", "--globals"))


def test_inlined_calls_read_back(desk, both_forms):
    rvas = linked.code_rvas(desk / "ours.exe")
    # LLVM gives the padding after a routine a line in DWARF, and none in a PDB.
    rvas = [rva for rva, (name, _) in zip(rvas, desk.lookup("ours.exe", rvas)) if name != "-"]
    hidden = (desk / "ours.exe").read_bytes().replace(b".debug_", b".hidden")
    desk.ok("strip", "ours.exe")
    wanted = {rva: chain for rva,
              chain in zip(rvas, readers.inlined_chains(desk / "ours.exe", rvas))
              if all(line for _, line in chain)}
    assert max(map(len, wanted.values())) == 3
    assert readers.inlined_chains(desk.put("copy.exe", hidden), wanted) == list(wanted.values())
    for name in ("ours.pdb", "lld.pdb"):
        rows = desk.objects("lookup", name, "--rva", stdin="".join(f"{rva:x}\n" for rva in wanted))
        assert [[(frame["routine"], frame["line"]) for frame in [row, *row.get("inlined", [])]]
                for row in rows] == list(wanted.values()), name

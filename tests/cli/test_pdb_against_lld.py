"""No Microsoft reader runs here, so each stream is held against what lld-link writes."""

import random
import re

import pytest
from support import linked, pdb_file, pe
from support.desk import COMMAND
from support.pdb_file import Pdb
from support.tools import llvm, output, run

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

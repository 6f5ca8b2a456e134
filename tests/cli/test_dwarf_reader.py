"""A compiler's DWARF, read into the model and written out again."""

import random

import pytest
from support import linked, pe, readers
from support.tools import ROOT, llvm, mingw, output


def our_chains(desk, name, rvas):
    rows = desk.objects("lookup", name, "--rva", stdin="".join(f"{rva:x}\n" for rva in rvas))
    return [[(frame["routine"], frame["line"]) for frame in [row, *row.get("inlined", [])]]
            for row in rows]


def with_lines(image):
    rvas = linked.code_rvas(image)
    return {rva: chain for rva, chain in zip(rvas, readers.inlined_chains(image, rvas))
            if chain[-1][1] and chain[0][0] in ("total", "start")}


@pytest.mark.parametrize("version", [2, 4, 5])
def test_inlined_chain_is_llvms(desk, version):
    wanted = with_lines(linked.link_inlined(desk / "a.exe", f"-gdwarf-{version}"))
    assert ["total", "weigh", "square"] in [[name for name, _ in chain]
                                            for chain in wanted.values()]
    starts = [rva for rva in wanted if desk.lookup("a.exe", [rva])[0][0] != "-"][:60]
    assert our_chains(desk, "a.exe", starts) == [wanted[rva] for rva in starts]


def test_scopes_and_types_survive_a_conversion(desk):
    twin = linked.link_inlined(desk / "twin.exe")
    output(mingw(True, "strip"), "-s", twin, "-o", desk / "a.exe")
    desk.ok("a.exe", "--from", "twin.exe")
    readers.assert_valid_dwarf(desk / "a.exe")
    kept = with_lines(desk / "a.exe")
    assert len(kept) > 60 and kept.items() <= with_lines(twin).items()
    question = ["print root.weights", "print root.colour", "print root.depth", "whatis total"]
    assert readers.gdb_says(desk / "a.exe", *question) == readers.gdb_says(twin, *question)


def test_damaged_dwarf_5_is_refused_or_read(desk):
    data = linked.link_inlined(desk / "a.exe", "-gdwarf-5").read_bytes()
    sections = [section for section in pe.Image(data).sections if section.name.startswith(".debug")
                or section.name.startswith("/")]
    seeded, refusals = random.Random(5), 0
    for _ in range(60):
        section, damaged = seeded.choice(sections), bytearray(data)
        for _ in range(4):
            damaged[section.at + seeded.randrange(section.size)] = seeded.choice([0, 127, 255])
        desk.put("b.exe", damaged)
        done = desk.run("lookup", "b.exe", "--rva", "--variables", "1020")
        assert done.returncode in (0, 1), done
        refusals += "b.exe" in done.stderr and "error: " in done.stderr
    assert refusals > 5


@pytest.mark.wine
def test_arm64_registers_have_their_own_names(desk):
    output(llvm("clang"), "--target=aarch64-w64-mingw32", "-O2", "-g", "-c",
           ROOT / "tests/programs/inlined.c", cwd=desk.path)
    output(llvm("lld-link"), "/debug:dwarf", "/entry:start", "/subsystem:console", "inlined.o",
           cwd=desk.path)
    assert "in X0" in desk.ok("lookup", "inlined.exe", "--rva", "--variables", "1000").stdout

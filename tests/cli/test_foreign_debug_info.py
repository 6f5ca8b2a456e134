"""DWARF and PDBs that other tools wrote, as sources."""

import re

import pytest
from support import linked, pascal, pe, readers
from support.tools import llvm, mingw, output, run

pytestmark = [pytest.mark.wine, pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])]

CXX = """namespace geo {
struct Shape { int sides; int area(int) const; static int count; };
int Shape::count = 3;
static inline int twice(int x) { return 2 * x + Shape::count; }
__attribute__((noinline)) int Shape::area(int scale) const {
    return twice(sides) * scale;
}
}
extern "C" int main(int count, char **) {
    geo::Shape shape = {count};
    return shape.area(count);
}
"""


def code_of(image):
    code = pe.Image(image.read_bytes()).sections[0]
    return range(code.rva, code.rva + code.size)


def lines_by_llvm(image):
    rvas = code_of(image)
    return {rva: place for rva, (_, place) in zip(rvas, readers.symbolizer(image, rvas))
            if place != "-"}


def line_table(path):
    """Free Pascal's sequences can overlap, which confuses look-ups, so this takes the rows."""
    base, rows = pe.Image(path.read_bytes()).base, {}
    for table in output(llvm("llvm-dwarfdump"), "--debug-line", path).split("debug_line[")[1:]:
        files = re.findall(r' name: "(.*)"', table)
        for address, line, file in re.findall(r"^0x(\w+) +(\d+) +\d+ +(\d+) .*stmt$", table, re.M):
            if int(address, 16) > base:
                rows[int(address, 16) - base] = f"{files[int(file) - 1]}:{line}"
    return rows


def assert_has_rows(image, rows):
    found = [place.rpartition("/")[2] for _, place in readers.symbolizer(image, rows)]
    assert len(rows) > 60 and found == [place.rpartition("/")[2] for place in rows.values()]


def pdb_only_copy(desk, image):
    """LLVM reads DWARF wherever there is any, so this copy hides it."""
    data = image.read_bytes().replace(b".debug_", b".hidden").replace(b".gnu_d", b".gnu_x")
    return desk.put("copy.exe", data)


@pytest.mark.parametrize("options", [["-gw2"], ["-gw3"], ["-gw3", "-Xg"]], ids=" ".join)
def test_free_pascal_lines_reach_the_pdb(desk, is64, options):
    image = pascal.build(desk.path, is64, *options)
    original, before = image.read_bytes(), lines_by_llvm(image)
    wanted = line_table(desk / "sample.dbg" if "-Xg" in options else image)
    desk.ok("sample.exe", "--pdb", "--no-dwarf")
    pe.assert_loadable(original, image.read_bytes())
    assert "-Xg" in options or lines_by_llvm(image) == before
    assert_has_rows(pdb_only_copy(desk, image), wanted)
    names = {name.lower() for name, _ in desk.lookup("sample.pdb", wanted)}
    assert {"sample.twice", "sample.main", "shapes.tshape.area(longint)", "shapes.secret",
            "shapes.initialization", "shapes.finally_22"} <= names
    assert run("wine", image).stdout == "512 16 180\nshapes: 101\n"
    desk.ok("verify", "sample.exe")


def test_map_names_what_the_dwarf_lacks(desk, is64):
    image = pascal.build(desk.path, is64, "-gw3", "-Xm")
    desk.ok("sample.exe", "--pdb", "--no-dwarf")
    places = dict(desk.lookup("sample.pdb", code_of(image)))
    assert {"shapes.TShape.Area(longint)", "shapes.tvector.operator+",
            "system.tobject.create"} <= set(places)
    assert any("shapes.pas" in place for name, place in desk.lookup("sample.pdb", code_of(image))
               if name.lower() == "shapes.tshape.tcorner.angle")
    assert "agrees with the PDB" in desk.ok("verify", "sample.exe").stdout


def test_twin_lends_its_dwarf(desk, is64):
    twin = pascal.build(desk / "twin", is64, "-gw3")
    image = pascal.build(desk.path, is64, "-Xs")
    desk.ok("sample.exe", "--from", "twin/sample.exe")
    assert_has_rows(image, line_table(twin))
    pascal.build(desk / "twin", is64, "-gw3", "-O2")
    desk.refuses("sample.exe", "--from", "twin/sample.exe", saying="does not match")


@pytest.mark.parametrize("version", [4, 5])
def test_cxx_gets_qualified_names(desk, is64, version):
    desk.put("shape.cpp", CXX)
    output(llvm("clang"), f"--target={mingw(is64, '')[:-1]}", f"-gdwarf-{version}", "-O1",
           "-ffunction-sections", "-c", "shape.cpp", cwd=desk.path)
    output(mingw(is64, "gcc"), "shape.o", "-o", "a.exe", cwd=desk.path)
    wanted = {rva: place for rva, place in lines_by_llvm(desk / "a.exe").items()
              if "shape" in place}
    desk.ok("a.exe", "--pdb", "--no-dwarf")
    found = desk.lookup("a.pdb", wanted)
    assert found == desk.lookup("a.exe", wanted)
    rows = desk.objects("lookup", "a.pdb", "--rva", *(f"{rva:x}" for rva in wanted))
    innermost = [row.get("inlined", [row])[-1] for row in rows]
    assert [f"{frame['file']}:{frame['line']}" for frame in innermost] == list(wanted.values())
    assert {name for name, _ in found} == {"geo::Shape::area", "main"}
    assert b"geo::Shape::count\0" in (desk / "a.pdb").read_bytes()


def test_gcc_build_in_a_folder(desk, is64):
    routines = linked.link_host(desk.path, is64, "-O2", keeps="dwarf")
    for path in desk.path.glob("*.map"):
        path.unlink()
    for flags in [], ["--pdb", "--split"]:
        said = desk.ok(".", *flags).stdout
        assert "0 converted, 2 skipped" in said and "host.exe: skipped, since it has only" in said
    assert "1 converted, 1 skipped" in desk.ok(".", "--pdb", "--no-dwarf").stdout
    rvas = [routines["host_step"], routines["main"] + 8]
    assert desk.lookup("host.pdb", rvas) == list(zip(
        ["host_step", "main"], (place for _, place in readers.symbolizer(desk / "host.exe", rvas))))


def test_path_map_reaches_the_pdb_and_warns_of_the_compilers_dwarf(desk, is64):
    main = linked.link_host(desk.path, is64, "-O2", keeps="dwarf")["main"]
    old = desk.objects("lookup", "host.exe", "--rva", f"{main:x}")[0]["file"].rpartition("/")[0]
    flags = ["host.exe", "--pdb", "--path-map", f"{old}=/elsewhere"]
    assert "substitute-path" in desk.ok(*flags).stderr
    assert "substitute-path" not in desk.ok(*flags, "--no-dwarf").stderr
    assert b"elsewhere" in (desk / "host.pdb").read_bytes()


def test_pdb_from_lld_link(desk, is64):
    desk.put("shape.cpp", CXX)
    output(llvm("clang"), f"--target={'x86_64' if is64 else 'i686'}-pc-windows-msvc", "-g",
           "-gcodeview", "-c", "shape.cpp", cwd=desk.path)
    output(llvm("lld-link"), "/debug", "/entry:main", "/subsystem:console", "/nodefaultlib",
           "shape.o", cwd=desk.path)
    wanted = lines_by_llvm(desk / "shape.exe")
    for name in ("shape.exe", "shape.pdb"):
        found = desk.lookup(name, wanted)
        assert [place for _, place in found] == list(wanted.values())
        assert {name for name, _ in found} == {"geo::Shape::area", "geo::twice", "main"}
    desk.ok("verify", "shape.exe")

"""Refusals and real builds that are particular to ld, ilink and lld."""

import pytest
from support import pascal, readers
from support.tools import llvm, mingw, output, run
from support.desk import origin
from support.expected import Expected


@pytest.mark.parametrize("fixture, old, new, difference", [
    ("fpc/internal", b"0x0000000100002000      0x30", b"0x0000000100002000      0x40",
     ".data has 64"),
    ("fpc/internal", b".bss            0x0000000100003000", b".bss 0x0000000100003010",
     "none there"),
    ("fpc/internal", b"0x0000000100001020   ", b"0x0000000100001024   ", None),
    ("fpc/gnu-ld", b"0x00401000      0x200", b"0x00401000      0x400", ".text has 1024"),
    ("fpc/gnu-ld", b"0x00401040                main", b"0x00401044                main", "entry"),
    ("cpp/ilink32", b"00000019CH", b"00000059CH", "_TEXT has 1436"),
    ("cpp/win64x", b"69a2584d", b"69a2584e", "time stamp"),
])
def test_map_of_another_build(desk, fixture, old, new, difference):
    desk.pair(fixture)
    desk.edit("app.map", old, new)
    desk.refuses("app.exe", saying=["does not match", difference or "entry point"])


@pytest.mark.parametrize("fixture, cut_before", [
    ("fpc/internal", b"Memory map"), ("fpc/internal", b" .text.n_fpc_move"),
    ("fpc/internal", b".bss   "), ("fpc/internal", b" *zeros1"), ("fpc/gnu-ld", b".eh_frame\r"),
    ("cpp/ilink32", b" Address Publics by Value"), ("cpp/ilink32", b" 0002:00000004"),
    ("cpp/win64x", b" entry point"), ("cpp/win64x", b"  Address"),
])
def test_map_that_is_cut_short(desk, fixture, cut_before):
    desk.pair(fixture)
    text = (desk / "app.map").read_bytes()
    desk.put("app.map", text[:text.rindex(cut_before)])
    desk.refuses("app.exe", saying="cut short")


@pytest.mark.parametrize("fixture, old, new", [
    ("fpc/internal", b"0x0000000100001060", b"0x00000001000010g0"),
    ("fpc/gnu-ld", b"0x178", b"178"),
    ("cpp/ilink32", b"0001:00000040 00000040", b"0001:00000040 size"),
    ("cpp/win64x", b"0000000140001080", b"?"),
])
def test_damaged_row_is_named_by_its_line(desk, fixture, old, new):
    desk.pair(fixture)
    line = (desk / "app.map").read_bytes().partition(old)[0].count(b"\n") + 1
    desk.edit("app.map", old, new)
    desk.refuses("app.exe", saying=origin("app.map", line) + "error: malformed")


def test_segments_only_map_names_the_setting(desk):
    desk.pair("cpp/ilink32")
    desk.put("app.map", (desk / "app.map").read_bytes().partition(b"Detailed")[0])
    desk.refuses("app.exe", saying=["not detailed", "C++ Linker", "Detailed segment map"])


@pytest.mark.parametrize("fixture, pattern, name", [
    ("cpp/ilink32", "unit1", "TForm1::Click(System::TObject *)"),
    ("cpp/win64x", "Unit1", "_ZN5ShapeD2Ev"),
    ("fpc/internal", "Net.*", "net.http.tclient.tstate.reset"),
    ("fpc/gnu-ld", "zip", "inflate")])
def test_units_have_plain_names(desk, fixture, pattern, name):
    image = desk.pair(fixture)
    desk.ok("app.exe", "--include", pattern)
    assert min(readers.coff_symbols(image).items())[1] == name


def test_gdb_demangles_itanium_names(desk):
    image = desk.pair("cpp/win64x")
    desk.ok("app.exe")
    assert "<Shape::~Shape()+4>" in readers.gdb_says(image, "set print asm-demangle",
                                                     "print/a 0x140001104")


def test_symbolize_demangles_itanium_names(desk):
    desk.pair("cpp/win64x")
    assert "[Shape::~Shape()+0x4" in desk.ok("symbolize", "app.exe", stdin="app+0x1104").stdout


def test_name_that_doubles_with_each_part_stays_mangled(desk):
    """Spelled out, it would have 2^34 parts."""
    numbers = "123456789ABCDEFGHIJKLMNOPQRSTUVWX"
    endless = "_Z1f1a1bIS_S_E" + "".join(f"S0_IS{number}_S{number}_E" for number in numbers)
    desk.pair("cpp/win64x")
    desk.edit("app.map", b"_ZN5ShapeD2Ev", endless.encode())
    desk.ok("app.exe", "--pdb")
    assert desk.lookup("app.pdb", [0x1104])[0][0] == endless
    assert endless in desk.ok("symbolize", "app.exe", stdin="app+0x1104").stdout


@pytest.mark.wine
def test_free_pascal_with_gnu_ld(desk):
    image = pascal.build(desk.path, False, "-Xm", "-Xs", uses_ld=True)
    desk.ok("sample.exe")
    assert "shapes.tshape.area(longint).square" in readers.coff_symbols(image).values()
    assert run("wine", image).stdout == "512 16 180\nshapes: 101\n"


@pytest.mark.wine
def test_map_from_lld_itself(desk):
    desk.put("a.cpp", "namespace n { static int twice(int x) { return 2 * x; } }\n"
                      'extern "C" int start() { return n::twice(3); }\n')
    output(llvm("clang"), "--target=x86_64-w64-mingw32", "-c", "a.cpp", cwd=desk.path)
    output(llvm("lld-link"), "/map", "/entry:start", "/subsystem:console", "a.o", cwd=desk.path)
    desk.ok("a.exe")
    assert sorted(readers.coff_symbols(desk / "a.exe").values()) == ["_ZN1nL5twiceEi", "start"]


def test_unknown_block_before_the_units(desk):
    image = desk.pair("cpp/ilink32")
    desk.edit("app.map", b"Detailed map", b"Heaps\n code  0x00000400 / 0x08000000\n\nDetailed map")
    desk.ok("app.exe")
    Expected("cpp/ilink32").assert_found(readers.symbolizer, image)


EUREKALOG = """
 Start Length Name Class
 0001:00000000 00000000CH _TEXT                  CODE

Detailed map of segments
 0001:00000100 00000040 C=CODE    S=_TEXT    G=(none)   M=Main.cpp ACBP=A9

  Address         Publics by Value

 0001:00000020       Sysinit.VclInit
 0001:00000100       WinMain
 0001:00000180       Forms.TApplication.Run

Line numbers for Main(Main.cpp) segment .text

     9 0001:00000100    11 0001:0000011B
"""


def test_map_that_eurekalog_rewrote(desk):
    image = desk.pair("cpp/ilink32")
    desk.put("app.map", EUREKALOG.replace("0001:00000100 00000040", "0001:00000100 00400000"))
    desk.refuses("app.exe", saying="past the end of the image's code")
    desk.put("app.map", EUREKALOG)
    desk.ok("app.exe")
    assert readers.gdb(image, [0x1030, 0x1120, 0x1150, 0x1190]) == [
        ("Sysinit.VclInit", "-"), ("WinMain", "Main.cpp:11"), ("-", "-"),
        ("Forms.TApplication.Run", "-")]


@pytest.mark.wine
@pytest.mark.parametrize("is64", [False, True])
def test_map_of_ld_lld(desk, is64):
    def link(name, factor, *words):
        desk.put("a.c", "int total = 4; int triple(int n) { return %s * n + total; }\n"
                        "int start(void) { return triple(14); }" % factor)
        output(mingw(is64, "gcc"), "-c", "a.c", cwd=desk.path)
        output(llvm("ld.lld"), "-m", "i386pep" if is64 else "i386pe", "a.o", "-e", "start",
               "-Map", "app.map", "-o", name, *words, cwd=desk.path)

    link("twin.exe", 3)
    link("app.exe", 3, "-s")
    whole = (desk / "app.map").read_text()
    desk.put("app.map", whole[:whole.index(".data")].rpartition("\n")[0])
    desk.refuses("app.exe", saying="cut short")
    link("other.exe", "n / 7 * n % 5")
    desk.refuses("app.exe", saying="does not match")
    desk.put("app.map", whole)
    desk.ok("app.exe")
    wanted = {rva: name for rva, name in readers.coff_symbols(desk / "twin.exe").items()
              if name.lstrip("_") in ("triple", "start")}
    assert [name for name, _ in readers.gdb(desk / "app.exe", wanted)] == list(wanted.values())
    assert len(wanted) == 2


@pytest.mark.parametrize("spoiled, saying", [(b"Preferred\xC2\xA0load", "no-break"),
                                             (b"\x1B[0mPreferred load", "colour")])
def test_pasted_map_of_lld_is_refused_for_what_it_is(desk, spoiled, saying):
    desk.pair("cpp/win64x")
    desk.edit("app.map", b"Preferred load", spoiled)
    desk.refuses("app.exe", saying=saying)

"""TD32 as a source: routines and lines, then variables as gdb sees them in a stopped process."""

import json
import sys
from struct import pack

import pytest

from support import pe, readers, synthetic, td32
from support.tools import ROOT, mingw, output

RVAS = [0x1000, 0x1050, 0x10BF]
ANSWERS = [("Shop.initialization", "Shop.pas:5"), ("Shop.TOrder.Add", "Shop.pas:12"),
           ("Shop.Move", "Shop.pas:21")]
DATA, STACK, HEAP = 0x402000, 0x12F000, 0x900000


@pytest.fixture
def shop(desk):
    data, blueprint = td32.shop()
    desk.put("app.tds", data)
    return desk.put("app.exe", blueprint.build())


def debug(desk, rva, memory, *commands, ebx=0):
    """What gdb says of app.exe, stopped at the RVA with EBP at STACK."""
    code = pe.Image((desk / "app.exe").read_bytes()).sections[0].data[:0x100]
    state = dict(registers=[0, 0, 0, ebx, STACK - 32, STACK, 0, 0, 0x400000 + rva],
                 memory={at: data.hex() for at, data in {0x401000: code, **memory}.items()})
    stub = f"{sys.executable} {ROOT}/tests/support/gdb_stub.py {desk.put('s', json.dumps(state))}"
    return readers.gdb_says(desk / "app.exe", f"target remote | {stub}", *commands)


def variables(desk, name, rva):
    (row,) = desk.objects("lookup", "--variables", "--rva", name, f"{rva:x}")
    return {variable["name"]: variable["place"] for variable in row["variables"]}


@pytest.mark.parametrize("is_embedded", [False, True])
def test_it_is_found_by_itself_and_feeds_both_outputs(desk, is_embedded):
    data, blueprint = td32.shop()
    if is_embedded:
        blueprint.add_debug_data(0, data, stores_count=True)
    else:
        desk.put("app.tds", data)
    image = desk.put("app.exe", blueprint.build())
    desk.ok("app.exe", "--pdb")
    readers.assert_valid_dwarf(image)
    assert readers.symbolizer(image, RVAS) == readers.addr2line(image, RVAS) == ANSWERS
    assert desk.lookup("app.pdb", RVAS) == ANSWERS


def test_a_map_adds_the_units_that_it_lacks(desk, shop):
    desk.put("app.map", synthetic.delphi_map(
        [(0, 0xC0, "Shop"), (0x100, 0x40, "Bare")],
        [(0, "Shop.Shop"), (0x40, "Shop.TOrder.Add"), (0x80, "Shop.Move"), (0x100, "Bare.Run")],
        [], 0x1000))
    desk.ok("app.exe")
    assert readers.symbolizer(shop, [*RVAS, 0x1110]) == [*ANSWERS, ("Bare.Run", "-")]
    assert variables(desk, "app.exe", 0x1050)["Amount"] == "at EBP+8"


def test_a_map_of_segments_alone_does_not_stand_in_the_way(desk, shop):
    desk.put("app.map", " Start Length Name Class\r\n 0001:00401000 000001000H _TEXT CODE\r\n")
    assert not desk.ok("app.exe").stderr
    assert readers.symbolizer(shop, RVAS) == ANSWERS


def test_gdb_prints_arguments_and_follows_an_object(desk, shop):
    desk.ok("app.exe")
    memory = {STACK - 4: pack("<4I", HEAP, STACK + 64, 0x401095, 7),
              STACK + 60: pack("<4I", 3, 0, 0, HEAP + 128),
              HEAP: pack("<4I4I", 0, 1, 0, HEAP + 16, 0, 2, HEAP + 64, 0), HEAP + 64: b"tea\0",
              HEAP + 128: pack("<2i", 5, -6)}
    text = debug(desk, 0x1052, memory, "bt", "info locals", "p Self.FNext.FName",
                 "p Self.FNext.FCount", "up", "p Where.Y", ebx=41)
    for phrase in ["(Self=0x900000, Amount=7) at Shop.pas:12", "Step=3) at Shop.pas:21", "I = 41",
                   "Unranged = <optimized out>", "Inner = 0", "'tea'", "$2 = 2", "$3 = -6"]:
        assert phrase in text, text


def test_gdb_prints_each_kind_of_type(desk, shop):
    desk.ok("app.exe")
    values = dict(
        Big=(pack("<q", -1 << 40), "-1099511627776"), Price=(pack("<d", 2.5), "2.5"),
        Open=(b"\1", "true"), Colour=(b"\2\xFF", "Blue"),
        Corner=(pack("<2i", 3, 4), "{X = 3, Y = 4}"), Title=(pack("<I", HEAP), "0x900000 'tea'"),
        Colours=(b"\5", "[Red, Blue]"), Sizes=(pack("<3i", 7, 8, 9), "{7, 8, 9}"),
        Wide=(pack("<I", HEAP + 4), "0x900004 'hi'"), Short=(b"\2okay", "'ok'"),
        Spot=(pack("<I", DATA + 64), "0x402040"), Event=(pack("<2I", 1, 2), "{Code = 0x1"),
        Strange=(b"", None), Small=(b"\xC8\xFF", "200"),
        Com=(pack("<I", HEAP + 4), "0x900004 'hi'"), Kind=(pack("<I", 0x123), "0x123"))
    memory = {DATA + 16 * i: data for i, (data, _) in enumerate(values.values())}
    memory[HEAP] = b"tea\0h\0i\0\0\0"
    shown = [(f"'Shop.{name}'", text) for name, (_, text) in values.items() if text]
    shown += [("'Shop.Sizes'[1]", "7"), ("'Shop.Spot'^.Y", "4")]
    text = debug(desk, 0x1050, memory, *(f"p {name}" for name, _ in shown))
    for i, (_, value) in enumerate(shown, 1):
        assert any(row.startswith(f"${i} = ") and value in row for row in text.splitlines()), text


def test_registers_become_location_lists(desk, shop):
    desk.ok("app.exe")
    text = readers.gdb_says(shop, "info scope *0x401050")
    assert "Range 0x401050-0x401058: a variable in $ebx" in text
    assert "Range 0x401060-0x401068: a variable in $esi" in text


@pytest.mark.parametrize("name", ["app.exe", "app.tds"])
def test_lookup_says_where_variables_are(desk, shop, name):
    desk.ok("app.exe")
    assert [variables(desk, name, rva)["I"] for rva in (0x104F, 0x1050, 0x1058, 0x1060)] == \
        ["optimised out", "in EBX", "optimised out", "in ESI"]
    assert "Inner" not in variables(desk, name, 0x1060)
    if name == "app.exe":
        assert variables(desk, name, 0x1050) == dict(
            Self="at EBP-4", Amount="at EBP+8", I="in EBX", Unranged="optimised out",
            Inner="at EBP-9")
        assert [variables(desk, name, rva)["Step"] for rva in (0x1080, 0x1086)] == \
            ["in EDX", "at EBP-4"]


def put_routine(desk, td, code, *variables, parameters, lines):
    """Shop.Run, with Delphi's `register` convention."""
    kind = td.type(8, pack("<I2HI", td32.VOID, 12, parameters, 0))
    head = pack("<12xI8xIH2x2I4x", len(code), 0, 1, kind, td.name("@Shop@Run"))
    td.module("Shop", 0, 0x40, [td32.record(0x205, head), *variables, td32.record(6)], lines)
    blueprint = td32.image([])
    blueprint.sections[0].data = code.ljust(0x1000, b"\x90")
    desk.put("app.tds", td.build())
    desk.put("app.exe", blueprint.build())
    desk.ok("app.exe")


@pytest.mark.parametrize("is_constructor", [False, True])
def test_the_calling_convention_places_parameters_on_entry(desk, is_constructor):
    td = td32.Builder()
    code = b"\x55\x8B\xEC" + b"\x84\xD2\x74\x08\x83\xC4\xF0\xE8\0\0\0\0" * is_constructor
    put_routine(desk, td, code + b"\x31\xC0\x5D\xC2\x08\0", td.in_registers("A", td32.INTEGER),
                td.in_frame("Real", td32.DOUBLE, 8), td.in_registers("B", td32.BYTE),
                td.in_registers("C", td32.INTEGER), parameters=4, lines=[(1, 0), (2, 3)])
    assert variables(desk, "app.exe", 0x1000) == {
        "A": "in EAX", "Real": "at ESP+4", "B": "in ECX" if is_constructor else "in EDX",
        "C": "optimised out" if is_constructor else "in ECX"}
    assert variables(desk, "app.exe", 0x1000 + len(code) + 2)["A"] == "optimised out"
    assert "$eax" in readers.gdb_says(desk / "app.exe", "info scope *0x401000")


def test_a_local_follows_the_moving_stack_pointer(desk):
    td = td32.Builder()
    # push ebx; add esp, -8 | push 1; pop eax | add esp, 8; pop ebx; ret
    put_routine(desk, td, b"\x53\x83\xC4\xF8\x6A\x01\x58\x83\xC4\x08\x5B\xC3",
                td.in_frame("Sum", td32.INTEGER, 4), parameters=0, lines=[(1, 0), (2, 4), (3, 7)])
    assert [variables(desk, "app.exe", 0x1000 + at)["Sum"] for at in (1, 4, 6, 7, 10)] == [
        "optimised out", "at ESP+4", "at ESP+8", "at ESP+4", "optimised out"]


def test_delphi_7_enumerations_and_unknown_fields_are_kept(desk):
    td = td32.Builder()
    values = td.type(0x204, b"".join(pack("<2H2IH", 0x403, 0, td.name(name), 0, i)
                                     for i, name in enumerate(["alNone", "alTop"])))
    align = td.type(7, pack("<H4I", 2, 0x10716103, values, 0, td.name("TAlign")))
    numbers = td.type(0x32, pack("<3I", td32.INTEGER, 0, 0) + td32.number(-1))
    box = td.structure("TBox", 12, [("FAlign", align, 0), ("FOdd", td.type(0x7F), 1),
                                    ("FItems", td.pointer(numbers), 8)])
    put_routine(desk, td, b"\x55\x8B\xEC\x5D\xC3", td.in_frame("Box", box, -12), parameters=0,
                lines=[(1, 0)])
    text = debug(desk, 0x1003,
                 {STACK - 12: b"\1abcdefg" + pack("<I", HEAP), HEAP: pack("<2i", 4, 5)},
                 "p Box", "p Box.FItems[1]")
    assert "FAlign = alTop, FOdd = " in text and "$2 = 5" in text, text


def test_a_routine_with_no_frame_gets_no_guess(desk, shop):
    desk.put("app.exe", shop.read_bytes().replace(b"\x55\x8B\xEC", b"\x53\x56\x57"))
    desk.ok("app.exe")
    assert variables(desk, "app.exe", 0x1050)["Amount"] == "optimised out"


def test_win64_frames_come_from_the_unwind_data(desk):
    data, blueprint = td32.win64()
    desk.put("app.tds", data)
    image = desk.put("app.exe", blueprint.build())
    desk.ok("app.exe")
    assert readers.symbolizer(image, [0x1010]) == [("Shop.TOrder.Add", "-")]
    assert variables(desk, "app.exe", 0x1010) == \
        dict(Amount="at RBP+80", Sum="at RBP+44", I="optimised out")


def test_cxx_names_and_types(desk):
    td = td32.Builder(is_cxx=True)
    flags = td.structure("Flags", 4, [("low", td.type(0x206, pack("<2BI", 3, 1, 0x75)), 0)])
    either = td.structure("Either", 4, [("whole", td32.INTEGER, 0), ("flags", flags, 0)], leaf=6)
    constant = td.type(1, pack("<HI", 3, either))
    row = td.type(3, pack("<3IH", td32.INTEGER, td32.INTEGER, 0, 8))
    td.module("main.obj", 0, 0x40, [td.routine(
        "@Cart@add$qi", 0, 0x40, td.in_frame("item", constant, 8), td.in_frame("row", row, -8),
        parameters=1)],
        [(3, 0)], "main.cpp")
    desk.put("app.tds", td.build())
    image = desk.put("app.exe", td32.image([0]).build())
    desk.ok("app.exe")
    assert readers.symbolizer(image, [0x1010]) == [("Cart::add(int)", "main.cpp:3")]
    text = debug(desk, 0x1010, {STACK - 8: pack("<5I", 1, 2, 0, 0, 10)}, "p item", "p row",
                 "whatis item")
    for phrase in ["{whole = 10, flags = {low = 5}}", "{1, 2}", "const volatile Either"]:
        assert phrase in text, text


def test_cycles_of_types_end(desk):
    td = td32.Builder()
    kinds = [td.pointer(td.next_type), td.structure("Self", 4, [("Me", td.next_type + 1, 0)]),
             td.type(1, pack("<HI", 1, td.next_type))]
    for _ in range(50000):
        deep = td.type(1, pack("<HI", 1, td.next_type - 1))
    td.module("Loop", 0, 0x40, [td.routine("@Loop@Run$qqrv", 0, 0x40, *(
        td.in_frame(f"V{i}", kind, -4) for i, kind in enumerate([*kinds, deep])))])
    desk.put("app.tds", td.build())
    image = desk.put("app.exe", td32.image([0]).build())
    desk.ok("app.exe")
    readers.assert_valid_dwarf(image)
    assert "Symbol V3" in readers.gdb_says(image, "info scope *0x401010")


def test_bad_files_are_refused(desk, shop):
    data = (desk / "app.tds").read_bytes()
    directory = int.from_bytes(data[4:8], "little")
    for bad, words in [(data[:len(data) // 2], "damaged or cut short"),
                       (pe.patched(data, directory + 8, data[4:8]), "again and again"),
                       (pe.patched(data, directory + 4, bytes(4)), "incremental linker's state")]:
        desk.put("app.tds", bad)
        desk.refuses("app.exe", saying=["app.tds", words])
    desk.put("app.tds", data)
    desk.put("app.exe", td32.image([0x20, 0x70]).build())
    desk.refuses("app.exe", saying="does not match")


def test_lookup_explains_gccs_entry_values(desk):
    desk.put("a.c", """
        __attribute__((noipa)) int use(int value) { return value * 3; }
        __attribute__((noinline)) static int twice(int first, int second)
        { use(first); return use(1) + 1; }
        int (*volatile keep)(int, int) = twice;
        int main(int count, char **words) { return keep(count, 2) + twice(count, 42); }""")
    output(mingw(True, "gcc"), "-O2", "-gdwarf-4", "-fno-ipa-cp", "-fno-ipa-sra", "a.c", "-o",
           "a.exe", cwd=desk.path)
    start = next(rva for rva, name in readers.coff_symbols(desk / "a.exe").items()
                 if name == "twice")
    assert variables(desk, "a.exe", start) == dict(first="in RCX", second="in RDX")
    later = variables(desk, "a.exe", start + 19)["second"]
    assert "the value that RDX had on entry" in later and "42" in later


def test_what_lacks_a_name_or_sense_harms_no_reader(desk):
    td = td32.Builder()
    point = td.structure("TPoint", 4, [("X", td32.INTEGER, 0)])
    td.module("Odd", 0, 0x40, [td.routine("@Odd@Run$qqrv", 0, 0x40),
                               td.data("Text", td.short_string(8), 0),
                               td.data("Points", td.set("", point, 1), 8),
                               td.data("Point", point, 12)], [(3, 0)], file="")
    desk.put("app.tds", td.build())
    image = desk.put("app.exe", td32.image([0]).build())
    desk.ok("app.exe")
    readers.assert_valid_dwarf(image)
    text = readers.gdb_says(image, "info variables Odd", "ptype TPoint")
    assert "Odd.Text : ShortString" in text and "Integer X" in text and "error" not in text


SHOP_MAP = """ Start Length Name Class
 0001:00401000 %08XH .text CODE
Detailed map of segments
 0001:00000000 000000C0 C=CODE S=.text G=(none) M=Shop ACBP=A9
  Address Publics by Value
 0001:00000000 Shop.Shop
 0001:00000040 Shop.%s
 0001:00000080 Shop.%s
Program entry point at 0001:00000000
"""


def put_shop_map(desk, name, second, third):
    size = pe.Image((desk / "app.exe").read_bytes()).sections[0].size
    desk.put(name, SHOP_MAP % (size, second, third))


@pytest.mark.parametrize("names, is_stale", [(("Move", "TOrder.Add"), True),
                                             (("TOrder.Add", "Renamed"), False)])
def test_map_never_overrides_what_td32_knows(desk, shop, names, is_stale):
    put_shop_map(desk, "app.map", *names)
    assert ("passed over: this does not match" in desk.ok("app.exe").stderr) == is_stale
    assert readers.symbolizer(shop, RVAS) == ANSWERS


def test_each_named_source_is_read_or_reported(desk, shop):
    put_shop_map(desk, "first.map", "TOrder.ADD", "Move")
    put_shop_map(desk, "second.map", "TOrder.Add", "Move")
    done = desk.ok("app.exe", "--from", "first.map", "--from", "app.tds", "--from", "second.map")
    assert "second.map: warning: it was not read" in done.stderr
    assert readers.symbolizer(shop, [0x1050]) == [("Shop.TOrder.ADD", "Shop.pas:12")]


def test_program_that_reads_its_own_td32_through_the_jcl(desk):
    data, blueprint = td32.shop()
    blueprint.add(".rdata", b"\x08JclDebug")
    blueprint.add_debug_data(0, data, stores_count=True)
    image = desk.put("app.exe", blueprint.build())
    directory = pe.Image(image.read_bytes()).directory(6)
    desk.refuses("app.exe", "--pdb", saying="stack traces")
    assert "LLVM" in desk.ok("app.exe").stderr
    converted = pe.Image(image.read_bytes())
    assert converted.directory(6) == directory == (converted.section(".debug").rva, 1)
    assert readers.addr2line(image, RVAS) == ANSWERS
    assert "llvm-symbolizer: will refuse" in desk.ok("verify", "app.exe").stdout
    desk.ok("app.exe", "--pdb", "--force")

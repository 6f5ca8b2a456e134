"""A readable name of its own for each routine."""

import json
import sys
from struct import pack

import pytest
from support import pe, readers, stand_in, synthetic, td32
from support.tools import ROOT

WANTED = {
    "Data.DB.Data.DB": "Data.DB.initialization",
    "Data.DB.TList.Sort$1847$ActRec.$0$Body": "Data.DB.TList.Sort.anonymous_0",
    "Data.DB.Pack[0]$ActRec<System.Byte>.$12$Body": "Data.DB.Pack[0]<System.Byte>.anonymous_12",
    "Data.DB.@GetMem": "Data.DB.@GetMem",
    "Data.DB.Plain": "Data.DB.Plain",
}


def put_names(desk, names):
    desk.put("app.map", text := synthetic.delphi_map(
        [(0, 16 * len(names), "Data.DB")], [(16 * i, name) for i, name in enumerate(names)], [],
        0x1000))
    image = desk.put("app.exe",
                     stand_in.blueprint(text if isinstance(text, bytes) else text.encode()).build())
    return image, [0x1000 + 16 * i for i in range(len(names))]


def names_of(answers):
    return [name for name, _ in answers]


def test_each_rule_in_each_output(desk):
    image, rvas = put_names(desk, list(WANTED))
    desk.ok("app.exe", "--pdb", "--perf-map")
    wanted = list(WANTED.values())
    assert names_of(readers.addr2line(image, rvas)) == names_of(desk.lookup("app.map", rvas)) == \
        wanted
    assert [row.split(" ", 2)[2] for row in (desk / "app.perf-map").read_text().splitlines()] == \
        wanted
    assert names_of(desk.lookup("app.pdb", rvas)) == [name.replace("@", "_") for name in wanted]
    assert desk.ok("verify", "app.exe").stdout.count("agrees") == 2


def test_twins_are_numbered_and_gdb_breaks_in_each(desk):
    image, rvas = put_names(desk,
                            ["Data.DB.Write", "Data.DB.@Read", "Data.DB.Write", "Data.DB._Read"])
    desk.ok("app.exe")
    assert names_of(readers.symbolizer(image, rvas)) == [
        "Data.DB.Write(#1)", "Data.DB.@Read(#1)", "Data.DB.Write(#2)", "Data.DB._Read(#2)"]
    assert "(2 locations)" in readers.gdb_says(image, "break Data.DB.Write")
    desk.ok("verify", "app.exe")


def test_td32_tells_parameters_and_outer_routines(desk):
    td = td32.Builder()
    inner = td.routine("Draw", 0, 0x40)
    first = td.routine("@Shop@Write$qqri", 0x40, 0x40, td.in_frame("A", td32.INTEGER, 8),
                       parameters=1)
    second = td.routine("@Shop@Write$qqrdo", 0x80, 0x40, td.in_frame("A", td32.DOUBLE, 8),
                        td.in_frame("B", td32.BOOLEAN, 16), parameters=2)
    inner = inner[:4] + pack("<I", 4 + len(inner)) + inner[8:]
    td.module("Shop", 0, 0xC0, [inner, first, second])
    desk.put("app.tds", td.build())
    image = desk.put("app.exe", td32.image([0, 0x40, 0x80]).build())
    desk.ok("app.exe")
    assert names_of(readers.addr2line(image, [0x1000, 0x1040, 0x1080])) == [
        "Shop.Write.Draw", "Shop.Write(Integer)", "Shop.Write(Double,Boolean)"]


def test_win64_map_tells_them_in_its_unwind_names(desk):
    routines = [("Draw", "_ZZN4Shop5WriteEiE4DrawPv"), ("Write", "_ZN4Shop5WriteEi"),
                ("Write", "_ZN4Shop5WriteEN6System13UnicodeStringES1_"),
                ("Write", "_ZN4Shop5WriteEv")]
    desk.put("app.map", "\n".join([
        " Start Length Name Class", " 0001:00401000 00000040H .text CODE",
        " 0002:00402000 00000030H .pdata PDATA", "Detailed map of segments",
        " 0001:00000000 00000040 C=CODE S=.text G=(none) M=Shop ALIGN=4",
        " 0002:00000000 00000030 C=PDATA S=.pdata G=(none) M=Shop ALIGN=4",
        "  Address Publics by Value",
        *(f" 0001:{16 * i:08X}       Shop.{name}" for i, (name, _) in enumerate(routines)),
        *(f" 0002:{12 * i:08X}       Shop.$pdata${name}" for i, (_, name) in enumerate(routines)),
        "Program entry point at 0001:00000000"]))
    blueprint = pe.Blueprint([pe.Section(".text", 0x1000, 0x40, pe.CODE, b"\xC3" * 0x40)],
                             is64=True)
    blueprint.base = 0x400000
    table = blueprint.add(".pdata",
                          b"".join(pack("<3I", at, at + 16, 0) for at in range(0x1000, 0x1040, 16)))
    blueprint.directories[3] = (table.rva, 48)
    image = desk.put("app.exe", blueprint.build())
    desk.ok("app.exe")
    assert names_of(readers.addr2line(image, range(0x1000, 0x1040, 16))) == [
        "Shop.Write.Draw", "Shop.Write(Integer)", "Shop.Write(UnicodeString,UnicodeString)",
        "Shop.Write()"]


@pytest.mark.parametrize("mangled, wanted", [
    ("wrpr_$geo_$$_tbox_$_system_$$_iunknown_$_1_$_geo_$$_f", "geo.f.thunk"),
    ("wrpr_$geo_$$_tlongernamedbox_$_system_$$_iunknown_$_2_$_system$_$h4fx0_ab3",
     "geo.tlongernamedbox.iunknown.thunk_2"),
    ("wrpr_$geo_$$_taveryveryveryverylongnamedbox_$_system_$$_iunknow$h4fx0",
     "geo.taveryveryveryverylongnamedbox.iunknow.thunk_4fx0")])
def test_thunks_of_free_pascals_trunk(desk, mangled, wanted):
    desk.put("app.map",
             "Memory map (ImageBase=0x00400000)\n\n.text           0x00401000       0x10\n"
             f" .text.n_{mangled}\n                0x00401000       0x10 geo.o\n")
    assert names_of(desk.lookup("app.map", [0x1000])) == [wanted]


def test_global_prints_by_its_bare_name_and_one_of_no_type_shows_no_value(desk):
    data, blueprint = td32.shop()
    desk.put("app.tds", data)
    image = desk.put("app.exe", blueprint.build())
    desk.ok("app.exe")
    state = desk.put("s", json.dumps({"registers": [0] * 8 + [0x401050],
                                      "memory": {0x402010: pack("<d", 2.5).hex()}}))
    stub = ROOT / "tests/support/gdb_stub.py"
    text = readers.gdb_says(image, f"target remote | {sys.executable} {stub} {state}",
                            "print Price", "print Strange")
    assert "$1 = 2.5" in text and "$2 = <incomplete type>" in text


def test_gdb_breaks_in_a_method_that_is_named_without_its_unit(desk):
    image = desk.pair()
    desk.ok("app.exe")
    assert "Breakpoint 1 at 0x4011" in readers.gdb_says(image, "rbreak TOrder.Total")

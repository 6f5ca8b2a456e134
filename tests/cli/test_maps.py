"""Maps become DWARF in which other people's readers find the right answers."""

import pytest
from support import pe, readers
from support.expected import Expected, fixtures

ALL = fixtures("delphi", "demo", "fpc", "cpp")


@pytest.mark.parametrize("reader", [readers.symbolizer, readers.addr2line, readers.gdb])
@pytest.mark.parametrize("fixture", ALL)
def test_readers_resolve_addresses(desk, fixture, reader):
    image, expected = desk.pair(fixture), Expected(fixture)
    desk.ok("app.exe", *expected.options)
    expected.assert_found(reader, image)


@pytest.mark.parametrize("fixture", ALL)
def test_result_is_sound_and_reversible(desk, fixture):
    image, expected = desk.pair(fixture), Expected(fixture)
    original = image.read_bytes()
    desk.ok("app.exe", *expected.options)
    converted = image.read_bytes()
    pe.assert_loadable(original, converted)
    readers.assert_valid_dwarf(image)
    symbols = readers.coff_symbols(image)
    assert {rva: symbols.get(rva, "-") for rva in expected.data} == expected.data
    desk.ok("app.exe", *expected.options)
    assert image.read_bytes() == converted
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original


@pytest.mark.wine
@pytest.mark.parametrize("fixture", ["demo/shop", "delphi/win64"])
def test_dbghelp_resolves_addresses(desk, fixture):
    image = desk.pair(fixture)
    desk.ok("app.exe")
    Expected(fixture).assert_found_by_dbghelp(image)


def test_gdb_finds_routines_and_variables_by_name(desk):
    image = desk.pair()
    desk.ok("app.exe")
    said = readers.gdb_says(image, "info line 'Orders.TOrder.Total'", "break Orders.pas:31",
                            "info address Orders.OrderCount")
    assert 'Line 28 of "Orders.pas"' in said
    assert "Breakpoint 1 at 0x401190" in said
    assert "static storage at address 0x404000" in said


def test_summary_counts_what_was_written(desk):
    image = desk.pair()
    size = image.stat().st_size
    done = desk.ok("app.exe")
    added = image.stat().st_size - size
    assert done.stdout == f"app.exe: 3 units, 5 routines, 11 lines, {added} bytes added\n"
    assert done.stderr == ""


def test_map_without_lines_gives_a_hint(desk):
    desk.pair("delphi/no-lines")
    assert "Debug information" in desk.ok("app.exe").stderr
    done = desk.ok("-q", "app.exe")
    assert done.stdout + done.stderr == ""


def test_oddities_are_counted_only_when_asked(desk):
    desk.pair("delphi/lines")
    assert desk.ok("app.exe").stderr == ""
    assert "2 line rows" in desk.ok("-v", "app.exe").stderr


SAVED_AS = {
    "lf": lambda text: text.replace(b"\r\n", b"\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "bom-on-heading": lambda text: b"\xef\xbb\xbf" + text.lstrip(),
    "utf-16": lambda text: text.decode().encode("utf-16"),
    "trailing-blanks": lambda text: text.replace(b"\r\n", b" \t \r\n"),
    "blank-rows": lambda text: text.replace(b"\r\n", b"\r\n\r\n"),
    "no-last-newline": lambda text: text.rstrip(),
    "ctrl-z": lambda text: text + b"\x1a",
    "ctrl-z-on-last-line": lambda text: text.rstrip() + b"\x1a",
}


@pytest.mark.parametrize("fixture", ["delphi/lines", "delphi/utf8", "fpc/internal", "fpc/gnu-ld",
                                     "cpp/ilink32", "cpp/win64x"])
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_how_the_map_was_saved_changes_nothing(desk, fixture, saved_as):
    desk.pair(fixture)
    desk.put("saved.map", SAVED_AS[saved_as]((desk / "app.map").read_bytes()))
    desk.ok("app.exe", "-o", "clean.exe")
    desk.ok("app.exe", "-o", "saved.exe", "--from", "saved.map")
    assert (desk / "saved.exe").read_bytes() == (desk / "clean.exe").read_bytes()


def test_code_page_gives_the_same_bytes_as_utf8(desk):
    first, second = desk.pair("delphi/utf8", "a.exe"), desk.pair("delphi/cp1252", "b.exe")
    desk.ok("a.exe")
    desk.ok("b.exe", "--encoding", "windows-1252")
    assert first.read_bytes() == second.read_bytes()


def test_build_id_follows_code_and_debug_information(desk):
    def build_id():
        desk.ok("app.exe", "-o", "out.exe")
        guid, age, pdb = pe.Image((desk / "out.exe").read_bytes()).codeview()
        assert (age, pdb) == (1, "")
        return guid

    desk.pair()
    ids = [build_id()]
    for name, old, new in [("app.map", b"TOrder.Add", b"TOrder.Sub"),
                           ("app.map", b"    31 0001", b"    33 0001"),
                           ("app.map", b"(Orders.pas)", b"(Orders.inc)"),
                           ("app.exe", b"\x90\x90", b"\x90\xcc")]:
        desk.edit(name, old, new)
        ids.append(build_id())
    assert len(set(ids)) == len(ids) and build_id() == ids[-1]

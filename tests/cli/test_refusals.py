"""Bad input gets exit status 1, a cause and a remedy, and nothing is written."""

import pytest
from support import pe
from support.desk import origin


@pytest.mark.parametrize("old, new, difference", [
    (b"00000200H .text", b"00000210H .text", "528 bytes in the map, and 512"),
    (b"0003:00403000", b"0003:00403010", "starts at 0x403010"),
    (b"0001:00401000", b"0001:00501000", "no section for segment .text"),
    (b"point at 0002:00000000", b"point at 0002:00000010", "entry point"),
])
def test_map_of_another_build(desk, old, new, difference):
    desk.pair()
    desk.edit("app.map", old, new)
    desk.refuses("app.exe", saying=["app.map", "does not match app.exe", difference])


def test_sizes_may_differ_by_padding(desk):
    desk.pair()
    desk.edit("app.map", b"00000200H .text", b"000001FDH .text")
    assert "5 routines" in desk.ok("app.exe").stdout


@pytest.mark.parametrize("cut_before", [b"Detailed", b"Orders..T", b"0001:00000190", b"Bound",
                                        b"000\r\n"])
def test_map_that_is_cut_short(desk, cut_before):
    desk.pair()
    text = (desk / "app.map").read_bytes()
    desk.put("app.map", text[:text.rindex(cut_before)])
    desk.refuses("app.exe", saying="cut short")


@pytest.mark.parametrize("resumes_at", [b"  Address", b"Bound"])
def test_map_that_is_not_detailed(desk, resumes_at):
    desk.pair()
    text = (desk / "app.map").read_bytes()
    desk.put("app.map", text[:text.index(b"Detailed")] + text[text.index(resumes_at):])
    desk.refuses("app.exe", saying=["not detailed", "Map file"])


@pytest.mark.parametrize("old, new", [
    (b"0003:00403000 00000020H", b"0003:00403000 0000002G"),
    (b"0001:00000080 00000180", b"0001:00000080 -0000180"),
    (b"M=Shop ", b"Shop "),
    (b"0001:00000100       Orders", b"0001:0000010G       Orders"),
    (b"0001:00000100       Orders.TOrder.Add", b"0001:00000100"),
    (b"Orders(Orders.pas)", b"Orders"),
    (b"    29 0001:00000168", b"    2x 0001:00000168"),
    (b"    32 0001:000001F0", b"    32 0001:00"),
    (b"Orders.TOrder.Add", b"Orders.TOrder\0Add"),
])
def test_damaged_row_is_named_by_its_line(desk, old, new):
    desk.pair()
    before, _, after = (desk / "app.map").read_bytes().rpartition(old)
    desk.put("app.map", before + new + after)
    line = before.count(b"\n") + 1
    desk.refuses("app.exe", saying=origin("app.map", line) + "error: ")


def test_row_past_the_limit(desk):
    desk.pair()
    desk.edit("app.map", b"TOrder.Add", b"x" * 300_000)
    desk.refuses("app.exe", saying="limit")


@pytest.mark.parametrize("old", [b"TOrder.Add", b"Orders.pas", b"M=Shop"])
def test_name_that_is_not_utf8(desk, old):
    desk.pair()
    desk.edit("app.map", old, old + b"\xe4")
    desk.refuses("app.exe", saying=["not valid UTF-8", "--encoding", "\\xE4"])


def test_names_cannot_steer_the_terminal(desk):
    desk.pair()
    desk.edit("app.map", b" 0001:00000100       ", b"\x1b[2J\xc2\x9b")
    said = desk.refuses("app.exe", saying="\\x1B[2J\\xC2\\x9B").stderr
    assert "\x1b" not in said and "\x9b" not in said


def test_files_of_the_wrong_kind(desk):
    desk.pair()
    desk.put("notes.txt", "MZ is how they start")
    desk.put("empty.map", "")
    desk.refuses("notes.txt", saying="not a PE image")
    desk.refuses("notes.txt", "--from", "app.map", saying="not a PE image")
    desk.refuses("app.exe", "--from", "notes.txt", saying="not a map")
    desk.refuses("app.exe", "--from", "empty.map", saying="empty")
    desk.refuses("app.exe", "--from", "gone.map", saying="gone.map: error: cannot open")
    desk.refuses("gone.exe", saying="gone.exe: error: cannot open")


@pytest.mark.parametrize("size", [0x210, 0x300, 0x500])
def test_image_that_is_cut_short(desk, size):
    image = desk.pair()
    image.write_bytes(image.read_bytes()[:size])
    desk.refuses("app.exe", saying="cut short")


def test_output_that_is_an_input(desk):
    desk.pair()
    desk.refuses("app.exe", "-o", "./app.map", saying="overwrite the input")


def test_signed_image(desk):
    image = desk.pair()
    image.write_bytes(pe.signed(image.read_bytes()))
    desk.refuses("app.exe", saying=["signed", "--drop-signature"])
    desk.refuses("app.exe", "--keep-overlay", saying="signed")


def test_overlay(desk):
    image = desk.pair()
    image.write_bytes(image.read_bytes() + bytes(5000) + b"setup data")
    desk.refuses("app.exe", saying=["overlay", "5010 bytes", "--keep-overlay"])


@pytest.mark.parametrize("change", [{"name": "UPX0"}, {"name": ".aspack"}, {"data": b""}])
def test_packed_image(desk, change):
    def pack(blueprint):
        blueprint.sections[0].size = 0x1000
        vars(blueprint.sections[0]).update(change)

    desk.pair(adjust=pack)
    desk.refuses("app.exe", saying="packed")


def test_image_that_windows_would_not_load(desk):
    def leave_gap(blueprint):
        blueprint.sections[-1].rva += 0x1000

    desk.pair(adjust=leave_gap)
    desk.refuses("app.exe", saying="does not start where the one before it ends")


def test_headers_that_cannot_grow(desk):
    desk.pair(adjust=lambda blueprint: setattr(blueprint, "pe_at", 0xE00))
    desk.refuses("app.exe", saying="no room")


@pytest.mark.parametrize("words", [[], ["--bogus", "app.exe"], ["-Z", "app.exe"], ["app.exe", "-o"],
                                   ["app.exe", "--encoding", "klingon"], ["strip"],
                                   ["strip", "--keep-overlay", "app.exe"],
                                   ["app.exe", "app.exe", "--from", "app.map"]])
def test_wrong_usage(desk, words):
    desk.pair()
    desk.refuses(*words, saying="map2dwarf: error: ", status=2)


@pytest.mark.parametrize("fixture", ["demo/shop", "cpp/win64x"])
@pytest.mark.parametrize("old, new, cause", [
    (b"\n", b"\r", "CR alone"), (b" ", b"\xC2\xA0", "no-break spaces"),
    (b"\n", b"\x1B[0m\n\x1B[32m", "colour codes")])
def test_map_that_was_pasted_or_captured(desk, fixture, old, new, cause):
    desk.pair(fixture)
    desk.edit("app.map", old, new)
    desk.refuses("app.exe", saying=cause)


def test_odd_character_is_not_blamed_for_another_fault(desk):
    desk.pair()
    desk.edit("app.map", b"M=System", b"M=Sys\xC2\xA0tem")
    desk.edit("app.map", b"00000200H", b"00000300H")
    desk.refuses("app.exe", saying="does not match")


def test_damaged_segment_row_is_not_taken_for_an_unknown_block(desk):
    desk.pair()
    desk.edit("app.map", b" 0002:00402000 00000040H", b" garbage")
    desk.refuses("app.exe", saying=origin("app.map", 4) + "error: malformed")

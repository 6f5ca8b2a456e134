"""Whatever an image's geometry, the edit loses nothing and strip undoes it."""

import struct

import pytest
from support import pe, readers
from support.tools import FIXTURES

TD32 = b"FB09" + bytes(range(77))


def convert_and_undo(desk, *options):
    """Returns the converted image, once every promise about it has been checked."""
    image = desk / "app.exe"
    original = image.read_bytes()
    desk.ok("app.exe", *options)
    converted = image.read_bytes()
    pe.assert_loadable(original, converted)
    assert readers.symbolizer(image, [0x1194]) == [("Orders.TOrder.Total", "Orders.pas:31")]
    desk.ok("app.exe")
    assert image.read_bytes() == converted
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original
    return pe.Image(converted)


@pytest.mark.parametrize("geometry, headers_size", [
    ({}, 0x600),
    ({"pe_at": 0x80}, 0x400),
    ({"slack": b"a nameless, uncounted header".ljust(40, b"\1")}, 0x600),
    ({"gap": 0x200}, 0x600),
    ({"file_align": 0x1000}, 0x1000),
    ({"has_checksum": True}, 0x600),
    ({"has_checksum": True, "pads_last": False}, 0x600),
])
def test_header_geometries(desk, geometry, headers_size):
    desk.pair(adjust=lambda blueprint: vars(blueprint).update(geometry))
    assert convert_and_undo(desk).headers_size == headers_size


def test_bound_imports_move_with_the_table(desk):
    bound = struct.pack("<I2H8x", 0x12345678, 16, 0) + b"KERNEL32.dll\0"

    def bind(blueprint):
        blueprint.slack = bound
        blueprint.directories[pe.BOUND_IMPORTS] = (blueprint.table_end(), len(bound))

    desk.pair(adjust=bind)
    converted = convert_and_undo(desk)
    assert converted.read(*converted.directory(pe.BOUND_IMPORTS)) == bound


def test_td32_stays_the_sole_debug_entry(desk):
    def embed(blueprint):
        blueprint.pads_last = False
        blueprint.add_debug_data(0, TD32, stores_count=True)

    desk.pair(adjust=embed)
    converted = convert_and_undo(desk, "--from", "app.map")
    assert converted.debug_data() == [(0, TD32)]
    # Borland's debuggers read the entry at the start of the section instead.
    _, size, _, at = pe.DEBUG_ENTRY.unpack_from(converted.section(".debug").data)
    assert converted.data[at:at + size] == TD32


def test_other_debug_entries_are_kept(desk):
    desk.pair(adjust=lambda blueprint: blueprint.add_debug_data(13, b"POGO data", ".rdata"))
    assert [kind for kind, _ in convert_and_undo(desk).debug_data()] == [2, 13]


def test_jcl_section_is_kept(desk):
    desk.pair(adjust=lambda blueprint: blueprint.add("JCLDEBUG", b"JDBG data"))
    assert convert_and_undo(desk).section("JCLDEBUG").data.startswith(b"JDBG data")


def test_overlay_follows_the_sections_and_ends_the_file(desk):
    image = desk.pair()
    image.write_bytes(image.read_bytes() + b"PK\3\4 payload")
    converted = convert_and_undo(desk, "--keep-overlay")
    last = converted.sections[-1]
    assert converted.data[last.at + len(last.data):] == b"PK\3\4 payload"


def test_trailing_zeros_are_no_overlay(desk):
    image = desk.pair()
    image.write_bytes(image.read_bytes() + bytes(77))
    convert_and_undo(desk)


def test_dropped_signature_comes_back_with_strip(desk):
    image = desk.pair()
    image.write_bytes(pe.signed(image.read_bytes() + b"overlay"))
    desk.refuses("app.exe", "--drop-signature", saying="overlay")
    converted = convert_and_undo(desk, "--drop-signature", "--keep-overlay")
    assert converted.directory(pe.CERTIFICATE) == (0, 0)


def test_converting_again_replaces_the_earlier_result(desk):
    image = desk.pair()
    desk.put("fresh.exe", image.read_bytes())
    desk.ok("app.exe")
    desk.edit("app.map", b"TOrder.Add", b"TOrder.Append")
    desk.ok("app.exe")
    desk.ok("fresh.exe", "--from", "app.map")
    assert image.read_bytes() == (desk / "fresh.exe").read_bytes()


def flipped(image, at):
    return pe.patched(image.data, at, bytes([image.data[at] ^ 0x20]))


EDITS = {
    "code": lambda image: flipped(image, image.sections[0].at),
    "header flag": lambda image: flipped(image, image.pe_at + 22),
    "checksum": lambda image: pe.with_checksum(image.data),
    "dwarf": lambda image: flipped(image, image.section(".debug_info").at + 20),
    "record": lambda image: flipped(image, image.section(".m2dundo").at + 100),
    "appended": lambda image: image.data + b"more",
    "signed": lambda image: pe.signed(image.data),
}


@pytest.mark.parametrize("edit", EDITS)
def test_later_edit_is_never_thrown_away(desk, edit):
    image = desk.pair()
    desk.ok("app.exe")
    image.write_bytes(EDITS[edit](pe.Image(image.read_bytes())))
    saying = ["signed since", "--drop-signature"] if edit == "signed" else "edited since"
    desk.refuses("strip", "app.exe", saying=saying)
    desk.refuses("app.exe", saying=saying)


def test_image_signed_after_conversion_converts_with_consent(desk):
    image = desk.pair()
    desk.ok("app.exe")
    converted = image.read_bytes()
    image.write_bytes(pe.signed(converted))
    desk.ok("app.exe", "--drop-signature")
    assert image.read_bytes() == converted


def test_strip_needs_a_converted_image(desk):
    desk.pair()
    desk.refuses("strip", "app.exe", saying="not converted")


def test_image_signed_after_conversion_strips_with_consent(desk):
    image = desk.pair()
    original = image.read_bytes()
    desk.ok("app.exe")
    image.write_bytes(pe.signed(image.read_bytes()))
    desk.ok("strip", "app.exe", "--drop-signature")
    assert image.read_bytes() == original


def test_header_that_the_jcl_has_overfilled(desk):
    image = desk.pair(adjust=lambda blueprint: setattr(blueprint, "pe_at", 0x280))
    linked = pe.Image(image.read_bytes())
    image.write_bytes(original := pe.patched(linked.data, linked.pe_at + 84, b"\0\4\0\0"))
    assert "wrong  image: Windows" not in desk.run("verify", "app.exe").stdout
    desk.ok("app.exe")
    assert readers.symbolizer(image, [0x1194]) == [("Orders.TOrder.Total", "Orders.pas:31")]
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original


def test_record_from_a_newer_release(desk):
    desk.pair()
    desk.ok("app.exe")
    desk.edit("app.exe", b"map2dwarf\0\0\0\2", b"map2dwarf\0\0\0\x63")
    desk.refuses("strip", "app.exe", saying=["version 99", "Upgrade"])


@pytest.mark.parametrize("version", [1])
def test_every_released_record_version_restores(desk, version):
    image = desk.put("app.exe", (FIXTURES / f"undo/v{version}-converted.bin").read_bytes())
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == (FIXTURES / f"undo/v{version}-original.bin").read_bytes()


def test_files_of_version_1_verify_and_convert_again(desk):
    image = desk.pair()
    original = image.read_bytes()
    for extension in ("exe", "debug", "pdb"):
        desk.put(f"app.{extension}", (FIXTURES / f"undo/v1-split-{extension}.bin").read_bytes())
    assert desk.ok("verify", "app.exe").stdout.count("agrees with the") == 2
    assert desk.lookup("app.exe", [0x1194]) == [("Orders.TOrder.Total", "Orders.pas:31")]

    (desk / "app.debug").unlink()
    desk.ok("app.exe", "--read-only", "--split")
    assert "Line 31" in readers.gdb_says(image, "info line *0x401194")
    (desk / "app.pdb").rename(desk / "away")
    assert "wrong  PDB" in desk.run("verify", "app.exe").stdout
    (desk / "away").rename(desk / "app.pdb")

    # It also counts as an earlier result, when the program has been built again.
    desk.pair(image="new/app.exe", adjust=lambda blueprint: blueprint.add(".more", b"changed"))
    for name in ("exe", "debug", "pdb"):
        desk.put(f"out/app.{name}", (desk / f"app.{name}").read_bytes())
    desk.ok("new/app.exe", "-o", "out/app.exe", "--split", "--pdb")

    desk.ok("app.exe", "--split", "--pdb")
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original

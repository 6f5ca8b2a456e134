"""The JCL's debug data, beside an image or inside it."""

import pytest
from support import jcl, pe, readers

WANTED = {0x1010: ("System.Move", "-"), 0x107F: ("System.@Halt0", "-"), 0x1090: ("-", "-"),
          0x1100: ("Orders.TOrder.Add", "Orders.pas:21"),
          0x1174: ("Orders.TOrder.Total", "Orders.pas:30"),
          0x1194: ("Orders.TOrder.Total", "Orders.pas:31"), 0x2000: ("Shop.Shop", "Shop.dpr:8")}


def without_map(desk, **options):
    image = desk.pair(**options)
    (desk / "app.map").unlink()
    return image


@pytest.mark.parametrize("words", [["app.exe"], ["APP.JDBG"], ["app.exe", "-f", "APP.JDBG"], ["."]])
def test_file_beside_the_image(desk, words):
    image = without_map(desk)
    desk.put("APP.JDBG", jcl.for_demo())
    assert "APP.JDBG: note: read as JCL" in desk.ok("-v", *words).stderr
    assert readers.gdb(image, WANTED) == list(WANTED.values())


@pytest.mark.parametrize("words", [["app.exe"], ["app.exe", "-f", "app.exe"], ["."]])
def test_section_of_the_image(desk, words):
    data = jcl.for_demo(has_checksum=False)
    image = without_map(desk, adjust=lambda blueprint: blueprint.add("JCLDEBUG", data))
    desk.ok(*words)
    converted = image.read_bytes()
    assert readers.gdb(image, WANTED) == list(WANTED.values())
    assert pe.Image(converted).section("JCLDEBUG").data.startswith(data)
    desk.ok(*words)
    assert image.read_bytes() == converted
    desk.ok(*words, "--pdb", "--no-dwarf")
    assert readers.symbolizer(image, [0x1194]) == [WANTED[0x1194]]


def test_map_comes_first_unless_it_is_stale(desk):
    desk.pair()
    desk.put("app.jdbg", jcl.for_demo())
    said = desk.ok("-v", "app.exe").stderr
    assert "app.map: note: read as" in said and "jdbg" not in said
    desk.edit("app.map", b"00000200H", b"00000300H")
    said = desk.ok("-v", "app.exe").stderr
    assert "app.jdbg: note: read as" in said and "warning: passed over: this does not match" in said
    desk.refuses("app.map", saying="does not match")


@pytest.mark.parametrize("shift, difference", [(4, "entry point"), (0x8000, "outside the image")])
def test_data_of_another_build(desk, shift, difference):
    without_map(desk)
    desk.put("app.jdbg", jcl.build([(0x1000, "A")], [], [(0x1000 + shift, "A", "Run")], []))
    desk.refuses("app.exe", saying=["does not match", difference])


@pytest.mark.parametrize("damage", [
    lambda: jcl.for_demo()[:-8], lambda: jcl.for_demo()[:20],
    lambda: jcl.for_demo(has_checksum=False)[:60], lambda: jcl.for_demo(has_checksum=False)[:-16],
    lambda: pe.patched(jcl.for_demo(), 70, b"\x55"),
    lambda: pe.patched(jcl.for_demo(has_checksum=False), 4, b"\2"),
])
def test_damaged_data(desk, damage):
    without_map(desk)
    desk.put("app.jdbg", damage())
    desk.refuses("app.exe", saying="damaged")

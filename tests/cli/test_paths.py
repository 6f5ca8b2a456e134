"""Finding the image and its map, and where the result goes."""

import re

import pytest
from support import readers
from support.tools import ROOT

TOTAL = [("Orders.TOrder.Total", "Orders.pas:31")]


@pytest.mark.parametrize("image, source", [("app.exe", "app.map"), ("App.DLL", "APP.MAP"),
                                           ("my.lib.bpl", "My.Lib.map"), ("a.exe", "a.exe.map"),
                                           ("größe ü.exe", "größe ü.map")])
@pytest.mark.parametrize("named", ["image", "map"])
def test_either_file_finds_the_other(desk, image, source, named):
    desk.pair(image="sub/x.exe").rename(desk / "sub" / image)
    (desk / "sub/x.map").rename(desk / "sub" / source)
    desk.ok("sub/" + (image if named == "image" else source))
    assert readers.symbolizer(desk / "sub" / image, [0x1194]) == TOTAL


def test_missing_partner(desk):
    desk.pair().rename(desk / "other.exe")
    desk.refuses("other.exe", saying=["other.map", "--from"])
    desk.refuses("app.map", saying="no PE image")


def test_map_with_two_images_is_not_guessed_at(desk):
    desk.pair()
    desk.pair(image="app.dll")
    desk.refuses("app.map", saying=["app.dll", "app.exe"])


@pytest.mark.linux
def test_maps_that_differ_only_in_case(desk):
    desk.pair()
    desk.put("APP.map", "not this one")
    desk.ok("app.exe")
    (desk / "app.map").rename(desk / "App.map")
    desk.refuses("app.exe", saying="only in letter case")


def test_output_leaves_the_input_alone(desk):
    image = desk.pair()
    original = image.read_bytes()
    desk.ok("app.exe", "-o", "out.exe")
    desk.ok("strip", "out.exe", "-o", "back.exe")
    assert image.read_bytes() == original == (desk / "back.exe").read_bytes()
    desk.ok("app.exe", "-o", "app.exe")
    assert image.read_bytes() == (desk / "out.exe").read_bytes()
    desk.refuses("app.exe", "-o", "gone/out.exe", saying="cannot create")


def test_help_and_version(desk):
    header = (ROOT / "include/map2dwarf.h").read_text()
    assert desk.ok("--version").stdout == "map2dwarf %s\n" % re.search('VERSION "(.*)"', header)[1]
    assert "--keep-overlay" in desk.ok("--help").stdout
    own = desk.ok("lookup", "--help").stdout
    assert own.startswith("Usage: map2dwarf lookup") and "--rva" in own and "--pdb" not in own

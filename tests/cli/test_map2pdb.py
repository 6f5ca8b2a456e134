"""map2pdb's command line."""

import shutil

import pytest
from support import pdb_file, pe, readers
from support.desk import COMMAND
from support.pdb_file import Pdb
from support.tools import llvm, output

TOTAL = [("Orders.TOrder.Total", "Orders.pas:31")]


def public_names(path):
    return [name.decode() for *_, name in Pdb(path).address_map()]


def test_bind_gives_the_same_files_as_the_native_options(desk):
    desk.pair(image="a/app.exe")
    image = desk.pair(image="b/app.exe")
    desk.ok("a/app.exe", "--pdb-path", "b/app.pdb", "--no-dwarf")
    desk.ok("map2pdb", "-BIND", "-format:Map", "b/app.map")
    assert readers.symbolizer(image, [0x1194]) == TOTAL
    assert all((desk / "a" / name).read_bytes() == (desk / "b" / name).read_bytes()
               for name in ("app.exe", "app.pdb"))


def test_without_bind_the_image_is_left_alone_and_not_needed(desk):
    image = desk.pair()
    original = image.read_bytes()
    assert "no image is bound" in desk.ok("map2pdb", "app.map").stderr
    assert image.read_bytes() == original
    with_image = Pdb(desk / "app.pdb").address_map()
    image.unlink()
    desk.ok("map2pdb", "app.map", "-pdb:alone.pdb")
    assert Pdb(desk / "alone.pdb").address_map() == with_image and len(with_image) == 6
    assert "Orders.pas" in pdb_file.dump(desk / "alone.pdb", "--all")
    desk.refuses("map2pdb", "app.map", "-bind", saying="no PE image")


def test_switches_with_values(desk):
    desk.pair().rename(desk / "pack.bpl")
    done = desk.ok("map2pdb", "-v", "-bind:pack.bpl", "-include:s*;0001", "-exclude:system*",
                   "-blocksize:8192", "-debug", "-pause", "app.map", stdin="\n")
    assert "dropped" in done.stderr and "Press Enter" in done.stdout
    assert public_names(desk / "app.pdb") == ["Orders.TOrder.Add", "Orders.TOrder.Total",
                                              "Shop.Shop"]
    assert Pdb(desk / "app.pdb").block_size == 8192
    assert readers.symbolizer(desk / "pack.bpl", [0x1194]) == TOTAL


def test_program_named_map2pdb(desk):
    image = desk.pair()
    copy = shutil.copy(COMMAND[-1], desk / "Map2Pdb.exe")
    assert "-bind" in output(*COMMAND[:-1], copy)
    output(*COMMAND[:-1], copy, "-bind", "app.map", cwd=desk.path)
    assert readers.symbolizer(image, [0x1194]) == TOTAL


@pytest.mark.windows
def test_slashes(desk):
    image = desk.pair()
    desk.ok("map2pdb", "/bind", "/pdb:x.pdb", "app.map")
    assert readers.symbolizer(image, [0x1194]) == TOTAL


def test_yaml_comes_from_llvm(desk):
    desk.pair()
    desk.refuses("map2pdb", "-yaml", "app.map", saying="llvm-pdbutil pdb2yaml", status=2)
    desk.ok("map2pdb", "app.map")
    yaml = output(llvm("llvm-pdbutil"), "pdb2yaml", "--all", desk / "app.pdb")
    assert "Orders.TOrder.Total" in yaml and "LineStart:       31" in yaml


@pytest.mark.parametrize("word",
                         ["-blocksize:1000", "-blocksize:x", "-format:elf", "b.map"])
def test_wrong_usage(desk, word):
    desk.pair()
    desk.refuses("map2pdb", "app.map", word, saying="error", status=2)


def test_unknown_switches_are_ignored(desk):
    image = desk.pair()
    assert "-what is ignored" in desk.ok("map2pdb", "-what", "-bind", "app.map").stderr
    assert readers.symbolizer(image, [0x1194]) == TOTAL


def test_path_of_the_pdb_is_stored_as_given(desk):
    image = desk.pair()
    (desk / "symbols").mkdir()
    desk.ok("map2pdb", "-bind", "-pdb:symbols/shop.pdb", "app.map")
    assert pe.Image(image.read_bytes()).codeview()[2] == "symbols/shop.pdb"

"""Real builds by the Free Pascal compiler."""

import re

import pytest
from support import pascal, pe, readers
from support.tools import run

pytestmark = [pytest.mark.wine, pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])]

NAMES = {"sample.twice", "shapes.secret", "shapes.tshape.doubled", "shapes.tshape.create",
         "shapes.tshape.area(longint)", "shapes.tshape.area(shortstring,boolean)",
         "shapes.tshape.area(longint).square", "shapes.tshape.tcorner.angle", "shapes.operator-",
         "shapes.tvector.operator+", "shapes.initialization", "shapes.finalization",
         "shapes.shapecount", "shapes.hidden", "sample.box"}


def test_stripped_build_runs_and_has_every_routine_of_its_twin(desk, is64):
    twin = pascal.build(desk / "twin", is64, "-gw3")
    image = pascal.build(desk.path, is64, "-Xm", "-Xs")
    original, before = image.read_bytes(), run("wine", image)
    said = desk.ok("sample.exe").stderr
    assert said.count("no line numbers") == 1 and "-gw3" in said
    after = run("wine", image)
    assert (after.returncode, after.stdout) == (before.returncode, "512 16 180\nshapes: 101\n")
    pe.assert_loadable(original, image.read_bytes())

    names = set(readers.coff_symbols(image).values())
    assert NAMES <= names and not [name for name in names if "_$$_" in name]
    assert [name for name in names if re.fullmatch(r"shapes\.perimeter\.finally_\w+", name)]
    assert [name for name in names if re.fullmatch(r"sample\.tbox<\w+>\.put", name)]
    base, live = pe.Image(original).base, pascal.live_routines(twin)
    found = readers.gdb(image, [address - base + step for address in live for step in (-1, 0)])
    assert len(live) >= 14
    for own, (before_it, _), (name, _) in zip(live.values(), found[::2], found[1::2], strict=True):
        assert name not in ("-", before_it) and ("$" in own or own.lower() in name)


def test_library(desk, is64):
    image = pascal.build(desk.path, is64, "-Xm", "-Xs", program="plug")
    desk.ok("plug.map", "--pdb")
    assert {"plug.measure", "shapes.perimeter"} <= set(readers.coff_symbols(image).values())


def test_map_of_another_build(desk, is64):
    pascal.build(desk / "other", is64, "-Xm", "-Xs", "-O2")
    pascal.build(desk.path, is64, "-Xm", "-Xs")
    desk.refuses("sample.exe", "-f", "other/sample.map", saying="does not match")

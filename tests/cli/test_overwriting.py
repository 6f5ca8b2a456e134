"""What -o and side files may replace: only what can be made again."""

import pytest


def rebuilt(blueprint):
    blueprint.add(".more", b"changed")


@pytest.mark.parametrize("victim", ["text", "program", "converted", "namesake"])
def test_output_spares_other_files(desk, victim):
    desk.pair()
    if victim == "text":
        desk.put("b/app.exe", "unit notes;")
    else:
        desk.pair("demo/shop" if victim == "namesake" else "delphi/lines", "b/app.exe", rebuilt)
    if victim in ("converted", "namesake"):
        desk.ok("b/app.exe")
    if victim == "converted":
        (desk / "b/app.map").unlink()
    desk.refuses("app.exe", "-o", "b/app.exe", saying=["neither a copy", "--force"])
    desk.refuses("app.exe", "-o", "b", "-n", saying="neither a copy")
    desk.ok("app.exe", "-o", "b/app.exe", "--force")


def test_output_replaces_copies_and_earlier_results(desk):
    image = desk.pair()
    desk.put("copy.exe", image.read_bytes())
    desk.put("empty.exe", "")
    for name in ("copy.exe", "empty.exe", "copy.exe"):
        desk.ok("app.exe", "-o", name, "--pdb", "--no-dwarf")
    desk.pair(adjust=rebuilt)
    desk.edit("app.map", b"Orders", b"Basket")
    desk.ok("app.exe", "-o", "copy.exe", "--pdb")
    desk.ok("verify", "copy.exe", "--from", "app.map")


def test_strip_spares_other_files(desk):
    original = desk.pair().read_bytes()
    desk.ok("app.exe")
    desk.refuses("strip", "app.exe", "-o", "app.map", saying="--force")
    for _ in range(2):
        desk.ok("strip", "app.exe", "-o", "back.exe")
    desk.ok("strip", "app.exe", "-o", "app.map", "--force")
    assert (desk / "app.map").read_bytes() == original


def two_images(desk, other):
    for fixture, name in (("demo/shop", "app.exe"), ("delphi/lines", other)):
        desk.pair(fixture, f"bin/{name}")
        next((desk / "bin").glob(f"{name.split('.')[0]}.map")).rename(desk / f"bin/{name}.map")


@pytest.mark.parametrize("other", ["app.ocx", "app.8bf"])
@pytest.mark.parametrize("option", ["--pdb", "--split"])
def test_side_file_of_a_namesake(desk, other, option):
    two_images(desk, other)
    desk.ok(f"bin/{other}", option)
    desk.refuses("bin/app.exe", option, saying=f"{other}, and would be overwritten")


def test_named_side_file_of_any_neighbour(desk):
    two_images(desk, "plugin.dll")
    desk.ok("bin/plugin.dll", "--pdb=all.pdb")
    desk.refuses("bin/app.exe", "--pdb=all.pdb", saying="belongs to")


def test_two_spellings_of_one_folder(desk):
    two_images(desk, "app.dll")
    done = desk.run("bin/app.exe", "./bin/../bin/app.dll", "--pdb", "-j2")
    assert done.returncode == 1 and "is also that of" in done.stderr
    desk.ok("verify", "bin/app.exe")


def test_backup_of_an_earlier_result_holds_nothing_up(desk):
    image = desk.pair()
    desk.ok("app.exe", "--pdb")
    desk.put("app.bak", image.read_bytes())
    desk.pair(adjust=rebuilt)
    desk.ok("app.map", "--pdb")

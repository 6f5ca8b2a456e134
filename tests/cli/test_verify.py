"""The verify command."""

import pytest
from support import pe

pytestmark = pytest.mark.parametrize("fixture", ["demo/shop", "delphi/win64-wide"])


def assert_wrong(desk, *phrases):
    done = desk.run("verify", "app.exe")
    wrong = "".join(row for row in done.stdout.splitlines() if row.startswith("  wrong"))
    assert done.returncode == 1 and all(phrase in wrong for phrase in phrases), done


@pytest.mark.parametrize("options, gdb, windbg", [
    ([], "ok", "note"), (["--pdb"], "ok", "ok"), (["--pdb", "--no-dwarf"], "note", "ok"),
    (["--split"], "ok", "note"), (["--short-names", "--exclude", "Shop,Tool"], "ok", "note")])
def test_good_build(desk, fixture, options, gdb, windbg):
    desk.pair(fixture)
    desk.ok("app.exe", *options)
    (verdict,) = desk.objects("verify", "app.exe")
    states = {row["subject"].split(",")[0]: row["state"] for row in verdict["findings"]}
    assert verdict["ok"] and (states["gdb"], states["WinDbg"], states["map"]) == (gdb, windbg, "ok")
    assert "agrees with the" in desk.ok("verify", "app.exe").stdout


def test_signed_afterwards_and_without_its_map(desk, fixture):
    image = desk.pair(fixture)
    desk.ok("app.exe")
    image.write_bytes(pe.signed(image.read_bytes()))
    (desk / "app.map").unlink()
    assert "edited" not in desk.ok("verify", "app.exe").stdout


def test_no_debug_information(desk, fixture):
    desk.pair(fixture)
    assert_wrong(desk, "no debug information")
    desk.refuses("verify", "app.map", saying="not a PE image")


@pytest.mark.parametrize("options", [[], ["--pdb", "--no-dwarf"]])
@pytest.mark.parametrize("old, new, phrase", [
    (b"00000200H", b"00000240H", "does not match app.exe"),
    (b"rder.Total", b"rder.Sum", "the map has"),
    (b"    31 0001", b"    77 0001", "line 77")])
def test_stale_map(desk, fixture, options, old, new, phrase):
    desk.pair(fixture)
    desk.ok("app.exe", *options)
    if old not in (desk / "app.map").read_bytes():
        old, new = {b"rder.Total": (b".Send", b".Post"), b"    31 0001": (b"    45 0001", new)}[old]
    desk.edit("app.map", old, new)
    assert_wrong(desk, "app.map", phrase)


@pytest.mark.parametrize("option, name, phrase", [("--pdb", "app.pdb", "another build's PDB"),
                                                  ("--split", "app.debug", "CRC")])
def test_side_file_of_another_build(desk, fixture, option, name, phrase):
    desk.pair(fixture)
    desk.ok("app.exe", "-o", "other/", option, "--exclude", "Shop,Tool")
    desk.ok("app.exe", option)
    (desk / "other" / name).replace(desk / name)
    assert_wrong(desk, name, phrase)
    (desk / name).unlink()
    assert_wrong(desk, name, "missing")


def test_broken_loader_rule_and_damaged_dwarf(desk, fixture):
    image = desk.pair(fixture)
    desk.ok("app.exe")
    converted = pe.Image(image.read_bytes())
    image.write_bytes(pe.patched(converted.data, converted.pe_at + 82, b"\x10"))
    assert_wrong(desk, "SizeOfImage")
    image.write_bytes(pe.patched(converted.data, converted.section(".debug_line").at, b"\xff" * 3))
    assert_wrong(desk, "DWARF is damaged")

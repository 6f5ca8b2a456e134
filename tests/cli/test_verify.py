"""The verify command."""

import re

import pytest

from support import pe, readers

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


def findings(desk, *words):
    (verdict,) = desk.objects("verify", "app.exe", *words)
    return {row["subject"].split(",")[0]: row for row in verdict["findings"]}


def test_small_unit_that_was_excluded(desk, fixture):
    desk.pair(fixture)
    text = (desk / "app.map").read_text()
    first = re.search(r"^ 0001:0+ (\w+)( .*M=)(\S+)(.*)", text, re.M)
    rows = [(0, 8, first[3]), (8, 8, "Tiny"), (16, int(first[1], 16) - 16, first[3])]
    text = text.replace(first[0], "\n".join(
        f" 0001:{at:08X} {size:08X}{first[2]}{unit}{first[4]}" for at, size, unit in rows))
    desk.put("app.map", text.replace("by Value", "by Value\n 0001:00000008 Tiny.Run"))
    desk.ok("app.exe", "--exclude", "Tiny")
    assert "1 are left out" in desk.ok("verify", "app.exe").stdout


@pytest.mark.parametrize("options", [[], ["--short-names", "--exclude", "System"]])
def test_debug_file_that_was_written_again(desk, fixture, options):
    image = desk.pair(fixture)
    desk.ok("app.exe", "--split")
    lost = (desk / "app.debug").read_bytes()
    (desk / "app.debug").unlink()
    desk.ok("app.exe", "--split", "--read-only", *options)
    assert findings(desk)["DWARF"]["state"] == "ok"
    said = readers.gdb_says(image, "info functions")
    assert "File " in said and "CRC" not in said
    assert options or (desk / "app.debug").read_bytes() == lost


def test_verdicts_say_what_they_rest_on(desk, fixture):
    desk.pair(fixture)
    desk.ok("app.exe")
    found = findings(desk)
    assert [found[subject]["basis"] for subject in ("image", "gdb", "WinDbg")] == \
        ["checked", "tested", "expected"]
    assert "can crash" in found["Wine's dbghelp"]["text"]
    desk.ok("app.exe", "--pdb")
    assert findings(desk)["Wine's dbghelp"]["state"] == "ok"
    desk.ok("app.exe", "--pdb", "--include", "Shop,Tool")
    assert "names for only" in findings(desk)["WinDbg"]["text"]

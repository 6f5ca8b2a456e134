"""Converted programs still run. Wine is laxer than Windows, so Windows' rules are checked too."""

import pytest
from support import linked, pe, readers
from support.tools import llvm, output, run

pytestmark = [pytest.mark.wine, pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])]


def behaviour(desk, name):
    done = run("wine", name, cwd=desk.path)
    return done.returncode, done.stdout


def test_program_and_its_dll(desk, is64):
    routines = linked.link_host(desk.path, is64)
    originals = {name: (desk / name).read_bytes() for name in ("host.exe", "plugin.dll")}
    for name, original in originals.items():
        desk.ok(name)
        pe.assert_loadable(original, (desk / name).read_bytes())
    assert behaviour(desk, "host.exe") == (43, "one 7\ntwo 14\nthree 21\n")
    for reader in (readers.symbolizer, readers.dbghelp):
        assert reader(desk / "host.exe", [routines["host_step"] + 3])[0][0] == "App.host_step"


def test_image_with_delphis_geometry(desk, is64):
    desk.pair("delphi/win64" if is64 else "demo/shop")
    desk.ok("app.exe")
    assert behaviour(desk, "app.exe") == (42, "")


def test_existing_symbol_table_is_kept(desk, is64):
    routines = linked.link_host(desk.path, is64, keeps="symbols")
    original = (desk / "host.exe").read_bytes()
    before = set(output(llvm("llvm-nm"), "-a", desk / "host.exe").splitlines())
    for options in (["--pdb", "--no-dwarf"], []):
        desk.ok("host.exe", *options)
        assert before <= set(output(llvm("llvm-nm"), "-a", desk / "host.exe").splitlines())
        pe.assert_loadable(original, (desk / "host.exe").read_bytes())
    assert readers.gdb(desk / "host.exe", [routines["host_step"]])[0][0] == "App.host_step"
    assert behaviour(desk, "host.exe")[0] == 43
    desk.ok("strip", "host.exe")
    assert (desk / "host.exe").read_bytes() == original


def test_map_from_gnu_ld_itself(desk, is64):
    routines = linked.link_host(desk.path, is64, f"-Wl,-Map={desk / 'ld.map'}")
    desk.ok("host.exe", "--from", "ld.map")
    assert readers.gdb(desk / "host.exe", [routines["host_step"] + 3])[0][0] == "host_step"

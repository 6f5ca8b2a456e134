"""From a release to a crash report: sources in other folders, and symbols that are kept apart."""

import re

import pytest
from support import jcl, pascal, pe, readers, td32
from support.tools import llvm, output, run

TOTAL = [("Orders.TOrder.Total", "Orders.pas:31")]


def move(desk, old, new):
    desk.put(new, (desk / old).read_bytes())
    (desk / old).unlink()


def built(desk, image, map_path, fixture="demo/shop", routine=b"TOrder.Total"):
    desk.pair(fixture, "linked/x.exe")
    desk.put("linked/x.map", (desk / "linked/x.map").read_bytes().replace(b"TOrder.Total", routine))
    move(desk, "linked/x.exe", image)
    move(desk, "linked/x.map", map_path)


def below(desk, folder):
    return sorted(name[len(folder) + 1:] for name in desk.files() if name.startswith(folder + "/"))


def frames_of(text):
    return re.findall(r"^  \$\w+ \[crash\.([\w.]+)\+0x\w+ crash\.pas:(\d+)\]$", text.lower(), re.M)


@pytest.mark.wine
@pytest.mark.parametrize("is64", [False, True])
def test_walk_through(desk, is64):
    """docs/crashes.md, step by step."""
    pascal.build(desk / "linked", is64, "-gw2", "-Xm", program="crash")
    move(desk, "linked/crash.exe", "release/crash.exe")
    move(desk, "linked/crash.map", "maps/crash.map")
    desk.ok("release", "--from", "maps", "--pdb", "--split", "--symbols-dir", "symbols",
            "--symbol-store", "store", "--drop-debug-data", "-o", "ship")
    assert below(desk, "ship") == ["crash.exe"]
    assert below(desk, "symbols") == ["crash.debug", "crash.pdb"]
    assert b"checkout" not in (desk / "ship/crash.exe").read_bytes().lower()
    desk.ok("verify", "ship", "--from", "maps", "--symbol-store", "store")

    report = run("wine", desk / "ship/crash.exe").stdout + run("wine",
                                                               desk / "ship/crash.exe").stderr
    assert "Runtime error 216" in report and "[" not in report
    for words in (["--symbol-store", "store"], ["ship", "symbols"], ["store"]):
        named = desk.ok("symbolize", *words, stdin=report).stdout
        assert frames_of(named) == [("torder.add", "15"), ("checkout", "22"), ("main", "27")]
        assert re.sub(r" \[.*\]", "", named) == report
    done = run("wine", desk / "ship/crash.exe", "error")
    named = desk.ok("symbolize", "store", stdin=done.stdout + done.stderr).stdout
    assert frames_of(named) == [("checkout", "21"), ("main", "27")]
    assert "Line 15 of" in output(
        "gdb-multiarch", "-batch", "-ex", "set debug-file-directory store", "-ex",
        "file ship/crash.exe", "-ex", "info line crash.pas:15", cwd=desk.path)


@pytest.mark.wine
@pytest.mark.parametrize("is64", [False, True])
def test_minidump_of_a_signed_image(desk, is64):
    image = pascal.build(desk / "ship", is64, "-Xs", "-Xm", program="crash")
    image.write_bytes(shipped := pe.signed(image.read_bytes()))
    desk.ok("ship/crash.exe", "--read-only", "--split", "--symbols-dir", "symbols")
    run("wine", image, "dump", cwd=desk.path)
    stack = output(llvm("lldb"), "-b", image, "-c", "crash.dmp", "-o",
                   "target symbols add -s crash.exe symbols/crash.debug", "-o", "bt", cwd=desk.path)
    assert re.findall(r"`(crash\.[\w.]+)", stack)[:2] == ["crash.torder.add", "crash.checkout"]
    assert image.read_bytes() == shipped


def test_release_in_one_command(desk):
    built(desk, "release/Win32/app.exe", "maps/x/APP.MAP")
    built(desk, "release/Win64/app.exe", "maps/y/app.map", "delphi/win64")
    built(desk, "release/vendor.dll", "elsewhere/vendor.map")
    done = desk.ok("release", "--from", "maps", "--pdb", "--split", "--symbols-dir", "symbols",
                   "--symbol-store", "store")
    assert done.stderr == "" and done.stdout.replace("\\", "/").splitlines()[-2:] == [
        "release/vendor.dll: skipped, since it has no debug source",
        "2 converted, 1 skipped, 0 failed"]
    assert below(desk, "release") == ["Win32/app.exe", "Win64/app.exe", "vendor.dll"]
    assert below(desk, "symbols") == [f"Win{bits}/app.{kind}" for bits in (32, 64)
                                      for kind in ("debug", "pdb")]
    image = "release/Win32/app.exe"
    desk.refuses("lookup", image, "401194", saying=["missing", "--symbol-store"])
    for words in (["--symbol-store", "store"], ["--from", "symbols"], ["--from", "maps"]):
        assert desk.lookup(image, [0x1194], *words) == TOTAL
    assert ".build-id" in desk.objects("info", image, "--symbol-store", "store")[0]["read_from"]
    assert "agrees with the PDB" in desk.ok("verify", "release/Win32", "--from", "maps",
                                            "--symbol-store", "store").stdout


def test_store_has_the_right_pdb_where_a_stale_one_lies_beside_the_image(desk):
    desk.pair()
    desk.ok("app.exe", "--no-dwarf", "--symbol-store", "store", "-o", "old.exe", "--pdb=app.pdb")
    desk.edit("app.map", b"TOrder.Total", b"TOrder.Other")
    desk.ok("app.exe", "--no-dwarf", "--symbol-store", "store", "--force")
    assert desk.lookup("old.exe", [0x1194], "--symbol-store", "store") == TOTAL


def test_debug_file_of_an_image_that_cannot_be_edited_is_found_again(desk):
    built(desk, "app.exe", "maps/app.map")
    for _ in range(2):
        assert "warning" not in desk.ok("app.exe", "--from", "maps", "--read-only", "--split",
                                        "--symbols-dir", "s", "--symbol-store", "store").stderr
    for words in (["--symbol-store", "store"], ["--from", "s"]):
        assert desk.lookup("app.exe", [0x1194], *words) == TOTAL


def test_maps_that_all_fit(desk):
    built(desk, "out/Release/app.exe", "maps/Debug/app.map", routine=b"TOrder.Other")
    built(desk, "out/Release/app.exe", "maps/Release/app.map")
    desk.ok("out", "--from", "maps", "-o", "by-folder")
    assert readers.symbolizer(desk / "by-folder/Release/app.exe", [0x1194]) == TOTAL
    move(desk, "out/Release/app.exe", "app.exe")
    desk.refuses("app.exe", "--from", "maps", saying=["ambiguous", "Debug", "Release"])
    desk.ok("app.exe", "--from", "maps/Release", "--from", "maps/Debug", "-o", "by-order.exe")
    assert readers.symbolizer(desk / "by-order.exe", [0x1194]) == TOTAL
    desk.put("maps/Debug/app.map", (desk / "maps/Release/app.map").read_text() + "\n")
    desk.ok("app.exe", "--from", "maps")


def test_no_map_of_that_name_fits(desk):
    built(desk, "other.exe", "maps/a/app.map", "delphi/win64")
    built(desk, "other.exe", "maps/b/app.map", "delphi/delphi7")
    built(desk, "release/app.exe", "elsewhere/app.map")
    desk.refuses("release", "--from", "maps", saying="does not match")


def test_images_whose_symbols_would_meet(desk):
    built(desk, "a/app.exe", "maps/a/app.map")
    built(desk, "b/app.exe", "maps/b/app.map", "delphi/win64")
    done = desk.run("a", "b", "--from", "maps", "--pdb", "--symbols-dir", "symbols")
    assert done.returncode == 1 and "is also that of" in done.stderr
    desk.ok("verify", "a", "--from", "symbols")
    desk.refuses("a", "--symbols-dir", "symbols", saying="no side file", status=2)


def test_lookup_falls_back_on_the_map(desk):
    desk.pair()
    done = desk.ok("lookup", "app.exe", "401194")
    assert "Orders.pas:31" in done.stdout and "app.map is read instead" in done.stderr


def with_td32(desk):
    data, blueprint = td32.shop()
    blueprint.add_debug_data(0, data, stores_count=True)
    return desk.put("app.exe", blueprint.build()), 0x1050


def with_jcl_data(desk):
    def add_data(blueprint):
        blueprint.add("JCLDEBUG", jcl.for_demo())
        blueprint.add(".later", b"stays at its address")
    return desk.pair(adjust=add_data), 0x1194


@pytest.mark.parametrize("flags", [["--split"], ["--pdb", "--no-dwarf"], []])
@pytest.mark.parametrize("make, kind", [(with_td32, "TD32"), (with_jcl_data, "JCL")])
def test_dropping_debug_data(desk, make, kind, flags):
    image, rva = make(desk)
    original = pe.Image(image.read_bytes())
    said = desk.ok("app.exe", "--split", "-o", "kept.exe").stderr
    assert kind in said and "--drop-debug-data" in said
    for _ in range(2):
        said = desk.ok("app.exe", *flags, "--drop-debug-data", "-o", "out.exe").stderr
    assert ("at run time" in said) == (kind == "JCL")
    assert readers.symbolizer(desk / "out.exe", [rva])[0][0].endswith((".Add", ".Total"))
    assert kind not in desk.objects("info", "out.exe")[0]["debug_information"]
    result = pe.Image((desk / "out.exe").read_bytes())
    assert flags == [] or b"TOrder" not in result.data
    for section in original.sections:
        if section.name not in (".debug", "JCLDEBUG"):
            assert result.read(section.rva, section.size) == \
                original.read(section.rva, section.size)
    desk.ok("verify", "out.exe")
    desk.refuses("strip", "out.exe", saying="cannot be restored")


@pytest.mark.wine
@pytest.mark.parametrize("debug_flag", ["-gw2", "-gs"])
def test_release_of_free_pascal_programs_with_no_maps(desk, debug_flag):
    pascal.build(desk / "linked", False, debug_flag, program="crash")
    move(desk, "linked/crash.exe", "release/crash.exe")
    assert "0 converted, 1 skipped" in desk.ok("release").stdout
    said = desk.ok("release", "--split", "--symbols-dir", "symbols", "--drop-debug-data", "-o",
                   "ship").stdout
    assert "1 converted" in said and b"crash.pas" not in (desk / "ship/crash.exe").read_bytes()
    assert "crash.pas" in output(llvm("llvm-dwarfdump"), desk / "symbols/crash.debug")


@pytest.mark.wine
def test_image_that_was_never_converted_gets_the_names_of_a_conversion(desk):
    """Its DWARF lacks the run-time library, and its COFF symbols lack the lines."""
    image = pascal.build(desk / "linked", False, "-gw2", "-Xm", "-Xs-", program="crash")
    move(desk, "linked/crash.map", "maps/crash.map")
    desk.ok("linked/crash.exe", "--from", "maps", "-o", "converted.exe")
    code = pe.Image(image.read_bytes()).sections[0]
    rvas = range(code.rva, code.rva + code.size, 257)
    text = "".join(f"crash+0x{rva:x}\n" for rva in rvas)
    named = desk.ok("symbolize", "linked", "--from", "maps", stdin=text).stdout.lower()
    # In padding, LLVM falls back on the compiler's label for the end of a unit.
    wanted = ["??" if name.startswith("DEBUGEND_") else name.lower()
              for name, _ in readers.symbolizer(desk / "converted.exe", rvas)]
    assert [(re.findall(r"\[(.*)\+0x", row) or ["??"])[0] for row in named.splitlines()] == wanted
    assert "crash.pas:" in named and "[system." in named


def test_dropping_never_touches_the_only_copy(desk):
    with_td32(desk)
    desk.refuses("app.exe", "--drop-debug-data", saying="-o", status=2)
    desk.refuses("app.exe", "--drop-debug-data", "-o", "./app.exe", saying="the image itself")
    desk.refuses(".", "--drop-debug-data", "-o", ".", saying="the image itself")

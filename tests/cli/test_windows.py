"""What is particular to the Windows program. Wine stands in for Windows here."""

import concurrent.futures
import contextlib
import re
import subprocess
import time

import pytest
from support import linked, readers
from support.desk import COMMAND
from support.expected import Expected, fixtures
from support.tools import BUILD, ROOT, llvm, mingw, output, run

pytestmark = pytest.mark.windows
HOLD = ROOT / "tests/programs/hold.c"


def test_needs_only_system_dlls():
    imports = re.findall(r"Name: (\S+)", output(llvm("llvm-readobj"), "--coff-imports", COMMAND[1]))
    assert imports and {name.lower() for name in imports} <= {
        "kernel32.dll", "msvcrt.dll", "advapi32.dll", "crypt32.dll"}


def test_has_a_version_resource_and_a_manifest(desk):
    data = open(COMMAND[1], "rb").read()
    version = desk.ok("--version").stdout.split()[1]
    assert f"FileVersion\0\0{version}\0".encode("utf-16-le") in data
    assert b"asInvoker" in data and b"longPathAware" in data


@pytest.mark.parametrize("fixture", fixtures("delphi", "fpc", "cpp"))
def test_writes_the_same_bytes_as_the_linux_build(desk, fixture):
    desk.pair(fixture)
    options = ["app.exe", "--pdb", *Expected(fixture).options, "-o"]
    desk.ok(*options, "windows/")
    output(BUILD / "map2dwarf", *options, "linux/", cwd=desk.path)
    made = [{path.name: path.read_bytes() for path in (desk / system).iterdir()}
            for system in ("windows", "linux")]
    assert made[0] == made[1] != {}


def test_long_unicode_paths(desk):
    folder = "/".join(["プログラム-" + "x" * 60] * 5)
    image = desk.pair(image=folder + "/Größe😀.exe")
    done = desk.ok(folder.replace("/", "\\") + "\\größe😀.EXE")
    assert "😀" in done.stdout and "1 converted" in desk.ok(".", "-o", "out").stdout
    for path in (image, desk / "out" / folder / image.name):
        found = [file for file in path.parent.iterdir() if file.suffix != ".map"]
        assert readers.symbolizer(found[0], [0x1194])[0][0] == "Orders.TOrder.Total"


def test_wildcards_expand_in_paths_but_not_in_patterns(desk):
    for name in ("a1/x.exe", "a2/y.EXE", "a2/z.dll", "b/w.exe"):
        desk.pair(image=name)
    desk.put("Sysadmin.txt", "")
    done = desk.ok("a?\\*.exe", "--exclude", "Sys*")
    assert re.findall(r"^(\S+): 2 units", done.stdout, re.M) == ["a1\\x.exe", "a2\\y.EXE"]
    desk.refuses("*.bpl", saying="*.bpl: error: cannot open")


@contextlib.contextmanager
def holding(desk, *words):
    with subprocess.Popen(["wine", *words], cwd=desk.path, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as holder:
        assert holder.stdout.readline().strip() == b"ready"
        yield


@pytest.mark.parametrize("holder", [["app.exe"], ["hold.exe", "app.exe"]], ids=["runs", "locked"])
def test_image_that_is_in_use(desk, holder):
    linked.link(desk / "app.exe", True, HOLD)
    linked.link(desk / "hold.exe", True, HOLD)
    with holding(desk, *holder):
        desk.refuses("app.exe", saying=["in use", "Close the program"])
        desk.ok("app.exe", "-o", "copy.exe")
    desk.ok("app.exe")


def test_locked_image_keeps_the_pdb_that_it_is_bound_to(desk):
    desk.pair()
    desk.ok("app.exe", "--pdb", "--exclude", "System")
    linked.link(desk / "hold.exe", True, HOLD)
    for locked in ("app.exe", "app.pdb"):
        with holding(desk, "hold.exe", locked):
            desk.refuses("app.exe", "--pdb", saying=[locked, "in use"])


@pytest.mark.parametrize("held", ["app.exe", "app.pdb"])
def test_file_that_a_scanner_holds_for_a_moment(desk, held):
    desk.pair()
    desk.ok("app.exe", "--pdb", "--exclude", "System")
    linked.link(desk / "hold.exe", True, HOLD)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        with holding(desk, "hold.exe", held):
            conversion = pool.submit(desk.ok, "app.exe", "--pdb")
            time.sleep(1)
        conversion.result()
    assert readers.symbolizer(desk / "app.exe", [0x1000])[0][0] == "System.Move"


def test_messages_are_in_the_code_page_of_the_console(desk):
    output(mingw(True, "gcc"), "-municode", ROOT / "tests/programs/in_console.c", "-o",
           desk / "in_console.exe")
    run("wine", "in_console.exe", f'"Z:{COMMAND[1]}" Größe.exe', cwd=desk.path)
    assert (desk / "captured").read_bytes().startswith("Größe.exe: error: ".encode("cp437"))

"""Builds that have the compiler's own DWARF or stabs: all of it is kept, and the rest is added."""

import re

import pytest
from support import linked, pascal, pe, readers, stacks
from support.tools import llvm, mingw, output, run

pytestmark = pytest.mark.wine

BUILDS = [(is64, options) for is64 in (False, True)
          for options in ("-gw2", "-gw3", "-g", "-gw3 -Xg", "-g -Xg", "-gw2 -gl")]
QUESTIONS = ["info scope sample.pas:{line}", "info line sample.pas:{line}", "ptype TSHAPE",
             "info address FPC_RAISEEXCEPTION"]


def gdb_answers(image):
    source = (pascal.FIXTURES / "pascal/sample.pas").read_text().splitlines()
    line = 3 + next(i for i, row in enumerate(source) if "function Twice" in row)
    text = readers.gdb_says(image, *(question.format(line=line) for question in QUESTIONS))
    text = text.replace("Symbol TWICE", "")  # in stabs, another name of the result
    return re.findall(r"Symbol \"?\w+|Line \d+ of|0x[0-9a-f]+\b|\w+ :", text.replace("'", ""))


@pytest.mark.parametrize("is64, options", BUILDS)
@pytest.mark.parametrize("extra", [[], ["--split"]], ids=["", "split"])
def test_free_pascal_build_is_completed(desk, is64, options, extra):
    image = pascal.build(desk.path, is64, *options.split())
    before, shown = desk.files(), gdb_answers(image)
    assert len(shown) > 4
    desk.ok("sample.exe", *extra)
    converted = pe.Image(image.read_bytes())
    pe.assert_loadable(before["sample.exe"], converted.data)
    assert bool(converted.section(".debug_info")) == (not extra and "-Xg" not in options)
    assert {word.lower() for word in shown} <= {word.lower() for word in gdb_answers(image)}
    rvas = linked.code_rvas(image)[::16]
    for reader in (readers.symbolizer, readers.addr2line):
        answers = reader(image, rvas)
        # Behind a debuglink, these readers prefer the mangled name in the image's own symbols.
        mangled = {"SYSTEM$_$TOBJECT_$__$$_CREATE$$TOBJECT"} if extra else set()
        assert ({"system.tobject.create"} | mangled) & {name for name, _ in answers}
        assert len({place for _, place in answers if "shapes.pas" in place}) > 5
    assert run("wine", image).stdout == "512 16 180\nshapes: 101\n"
    assert "will find routines, files and lines" in desk.ok("verify", "sample.exe").stdout
    desk.ok("strip", "sample.exe")
    assert desk.files().items() >= before.items()


@pytest.mark.parametrize("options", ["-gw3", "-g"])
def test_wines_dbghelp_finds_free_pascals_lines(desk, options):
    image = pascal.build(desk.path, False, options)
    desk.ok("sample.exe", "--pdb-path", "absent.pdb")
    (desk / "sample.pdb").unlink()
    rvas = linked.code_rvas(image)[::16]
    assert len({place for _, place in readers.dbghelp(image, rvas) if "shapes.pas" in place}) > 5


def test_stabs_do_not_hide_the_pdb_from_wines_dbghelp(desk):
    image = pascal.build(desk.path, False, "-g")
    desk.ok("sample.exe", "--pdb", "--no-dwarf")
    rvas = linked.code_rvas(image)[::16]
    assert len({place for _, place in readers.dbghelp(image, rvas) if "shapes.pas" in place}) > 5
    assert "line 16 of" in map(str.lower, gdb_answers(image))


@pytest.mark.parametrize("options", ["-gw2", "-g"])
def test_program_still_prints_its_own_backtrace(desk, options):
    desk.put("app.pas", "program App; var P: PLongint;\nprocedure Crash;\nbegin\nP^ := 1\nend;\n"
                        "begin Crash end.")
    image = pascal.build(desk.path, False, options, "-gl", program=desk / "app")
    said = run("wine", image).stderr
    desk.ok("app.exe")
    assert "line 4 of" in said and run("wine", image).stderr.splitlines()[:2] == \
        said.splitlines()[:2]


def test_units_with_dwarf_and_units_with_stabs_both_keep_their_lines(desk):
    pascal.build(desk.path, False, "-gw2")
    image = pascal.build(desk.path, False, "-g", "-B-")
    assert all(map(pe.Image(image.read_bytes()).section, (".stab", ".debug_info")))
    desk.ok("sample.exe")
    places = {place for _, place in readers.symbolizer(image, linked.code_rvas(image)[::4])}
    for name in ("sample.pas", "shapes.pas"):
        assert len({place for place in places if name in place}) > 5


def test_stacks_are_right_in_a_debug_build(desk):
    dll = pascal.build(desk.path, False, "-O2", "-gw3", program="stacks")
    steps = stacks.trace(dll)
    desk.ok(dll.name)
    assert [[row[0] for row in callers] for callers in stacks.callers_by_gdb(dll, steps)] == \
        [[row[0] for row in step["callers"]] for step in steps]


def test_stabs_give_what_the_twins_dwarf_does(desk):
    twin = pascal.build(desk / "twin", False, "-gw2")
    image = pascal.build(desk.path, False, "-g")
    rvas = linked.code_rvas(image)
    ours, theirs = desk.lookup("sample.exe", rvas), desk.lookup("twin/sample.exe", rvas)
    places = [(a.rpartition("/")[2], b.rpartition("/")[2])
              for (name, a), (_, b) in zip(ours, theirs) if "-" not in (name, b)]
    assert len(places) > 500 and sum(a == b for a, b in places) > 0.95 * len(places)
    rva = next(rva for rva, (name, _) in zip(rvas, ours) if name.lower() == "sample.twice") + 12
    assert desk.objects("lookup", "--variables", "--rva", "sample.exe",
                        f"{rva:x}")[0]["variables"][0] == \
        desk.objects("lookup", "--variables", "--rva", twin, f"{rva:x}")[0]["variables"][0]


@pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])
def test_mingw_build_keeps_its_dwarf_byte_for_byte(desk, is64):
    routines = linked.link_host(desk.path, is64, "-O2", keeps="dwarf")
    (desk / "host.map").unlink()
    before = pe.Image((desk / "host.exe").read_bytes())
    answers = readers.inlined_chains(desk / "host.exe", [routines["main"] + 8])
    assert "0 converted" not in desk.ok("host.exe").stdout
    after = pe.Image((desk / "host.exe").read_bytes())
    for name in (".debug_info", ".debug_abbrev", ".debug_aranges"):
        size = before.section(name).size
        assert after.section(name).data[:size] == before.section(name).data[:size]
    assert [line for _,
            line in readers.inlined_chains(desk / "host.exe", [routines["main"] + 8])[0]] \
        == [line for _, line in answers[0]]
    assert after.codeview() and run("wine", desk / "host.exe").returncode in (42, 43)


def test_units_without_ranges_get_them(desk):
    """Clang 3, in bcc64, writes no ranges. The attributes are renamed here to the same effect."""
    desk.put("a.c", "int start(void)\n{\n    return 3;\n}\n")
    output(llvm("clang"), "--target=x86_64-w64-mingw32", "-gdwarf-2", "-S", "a.c", cwd=desk.path)
    text = (desk / "a.s").read_text()
    desk.put("a.s",
             re.sub(r"\.byte\s+1([78])(\s+# DW_AT_(low|high)_pc)", r".byte 9\1\2", text, count=2))
    output(llvm("clang"), "--target=x86_64-w64-mingw32", "-c", "a.s", cwd=desk.path)
    output(mingw(True, "ld"), "-e", "start", "a.o", "-o", "a.exe", cwd=desk.path)
    assert readers.symbolizer(desk / "a.exe", [0x1000])[0][1] == "-"
    assert "no address ranges" in desk.run("verify", "a.exe").stdout
    desk.ok("a.exe")
    assert readers.symbolizer(desk / "a.exe", [0x1000])[0][1].endswith("a.c:3")


def test_batch_takes_a_build_whose_debug_file_lies_beside_it(desk):
    pascal.build(desk / "linked", True, "-gw3", "-Xg")
    pascal.build(desk / "within", True, "-gw3")
    assert "1 converted, 1 skipped" in desk.ok(".").stdout
    assert (desk / "linked/sample.debug").exists()

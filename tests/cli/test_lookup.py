"""The lookup and info commands."""

import json
import subprocess

import pytest
from support import jcl, pe, readers
from support.desk import COMMAND, origin
from support.expected import Expected, fixtures

TOTAL = "Orders.TOrder.Total+0x34  Orders.pas:31"


@pytest.mark.parametrize("fixture", fixtures("delphi", "fpc", "cpp"))
def test_every_kind_of_file_gives_the_same_answers(desk, fixture):
    image, expected = desk.pair(fixture), Expected(fixture)
    desk.ok("app.exe", "-o", "out/", "--split", "--pdb", *expected.options)
    desk.ok("app.exe", "-o", "dwarf.exe", *expected.options)
    image.unlink()
    for name in ("app.map", "dwarf.exe", "out/app.exe", "out/app.debug", "out/app.pdb"):
        options = expected.options if name == "app.map" else []
        wanted = Expected(fixture).in_pdb().code if name.endswith(".pdb") else expected.code
        assert desk.lookup(name, wanted, *options) == list(wanted.values()), name


@pytest.mark.parametrize("fixture", ["demo/shop", "delphi/win64-wide"])
@pytest.mark.parametrize("options", [[], ["--pdb", "--no-dwarf"], ["--split"]])
def test_agrees_with_llvm_symbolizer_at_every_byte(desk, fixture, options):
    image = desk.pair(fixture)
    desk.ok("app.exe", *options)
    everywhere = range(0x1000, 0x1200)
    ours = {rva: answer for rva, answer in zip(everywhere, desk.lookup("app.exe", everywhere))
            if answer[0] != "-"}
    theirs = readers.symbolizer(image, ours)
    assert len(ours) >= 0x180 and theirs == list(ours.values())


@pytest.mark.parametrize("words", [["0x401194"], ["401194"], ["$00401194"], ["0001:00000194"],
                                   ["1194", "--rva"], ["0x7ff01194", "--load-address", "7ff00000"]])
@pytest.mark.parametrize("name", ["app.exe", "app.map", "app.pdb"])
def test_forms_of_an_address(desk, name, words):
    desk.pair()
    desk.ok("app.exe", "--pdb")
    assert desk.ok("lookup", name, *words).stdout == f"{words[0]}  {TOTAL}\n"


def test_standard_input_as_people_save_it(desk):
    desk.pair()
    done = desk.run("lookup", "app.map", stdin="\ufeff0x401194\r\n\r\n 401000 \nnonsense\n1")
    assert done.stdout.splitlines() == [f"0x401194  {TOTAL}", "401000  System.Move+0x0  ??:0",
                                        "nonsense  ??  ??:0", "1  ??  ??:0"]
    assert done.returncode == 1 and origin("standard input", 4) + 'error: "nonsense"' in done.stderr


def test_answers_each_line_before_the_next_comes(desk):
    desk.pair()
    with subprocess.Popen([*COMMAND, "lookup", "app.map"], cwd=desk.path, text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for _ in range(2):
            child.stdin.write("401194\n")
            assert child.stdout.readline() == f"401194  {TOTAL}\n"


def test_file_with_no_base(desk):
    image = desk.pair()
    desk.put("app.jdbg", jcl.for_demo())
    assert TOTAL in desk.ok("lookup", "app.jdbg", "401194").stdout
    image.unlink()
    desk.refuses("lookup", "app.jdbg", "401194", saying="--load-address")
    assert TOTAL in desk.ok("lookup", "app.jdbg", "--rva", "1194").stdout


def test_names_stay_text(desk):
    desk.pair()
    desk.edit("app.map", b"TOrder.Total", b'"\\\x1b[2J')
    assert 'Orders."\\\\x1B[2J+0x34' in desk.ok("lookup", "app.map", "401194").stdout
    assert desk.lookup("app.map", [0x1194])[0][0] == 'Orders."\\\x1b[2J'


def test_files_that_give_no_answer(desk):
    desk.pair()
    desk.put("notes.txt", "text")
    (desk / "app.exe").rename(desk / "alone.exe")
    desk.refuses("lookup", "alone.exe", "401194", saying="no debug information")
    desk.refuses("lookup", "app.map", "0009:00000000", saying="segment")
    for command in ("lookup", "info"):
        desk.refuses(command, "notes.txt", saying="not a map")
        desk.refuses(command, "gone.exe", saying="cannot open")


@pytest.mark.parametrize("name", ["app.exe", "app.pdb"])
def test_damaged_files(desk, name):
    image = desk.pair()
    desk.ok("app.exe", "--pdb")
    converted = pe.Image(image.read_bytes())
    image.write_bytes(pe.patched(converted.data, converted.section(".debug_info").at + 4, b"\x63"))
    desk.put("app.pdb", (desk / "app.pdb").read_bytes()[:20000])
    desk.refuses("info", name, saying="damaged")


def test_info(desk):
    image = desk.pair()
    (before,) = desk.objects("info", "app.exe")
    assert (before["debug_information"], before["has_lines"], before["routines"]) == ([], False, 0)
    desk.ok("app.exe", "--split", "--pdb")
    files = desk.objects("info", "app.exe", "app.map", "app.pdb", "app.debug")
    for file in files:
        assert (file["architecture"], file["routines"], file["lines"]) == ("x86", 5, 11)
        assert (file["code_bytes"], file["bytes_with_name"], file["bytes_with_line"]) == (
            0x240, 0x1C0, 0x140)
        assert file["units_without_lines"] == [{"name": "System", "bytes": 0x80}]
    assert files[0]["debug_information"] == ["debuglink", "PDB"] and files[0]["converted"]
    guid = pe.Image(image.read_bytes()).codeview()[0]
    assert {file["build_id"] for file in files} == {
        None, (guid[3::-1] + guid[5:3:-1] + guid[7:5:-1] + guid[8:]).hex().upper() + "1"}
    assert "77.8% with a name, 55.6% with a line" in desk.ok("info", "app.exe").stdout


def test_info_goes_on_after_a_bad_file(desk):
    desk.pair()
    done = desk.run("info", "gone.map", "app.map", "--json")
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and "cannot open" in bad["error"] and good["has_lines"]


@pytest.mark.parametrize("name", ["app.map", "app.exe", "app.pdb"])
def test_offset_past_its_segment(desk, name):
    desk.pair()
    desk.ok("app.exe", "--pdb")
    done = desk.run("lookup", name, "0001:00001000", "0002:00000000")
    assert done.returncode == 1 and "past the end of its segment" in done.stderr
    assert [row.split()[1] for row in done.stdout.splitlines()] == ["??", "Shop.Shop+0x0"]


def test_lone_map_that_records_no_base(desk):
    desk.pair("delphi/delphi7").unlink()
    assert desk.objects("info", "app.map")[0]["base"] is None
    assert "--rva" in desk.run("lookup", "app.map", "401000").stderr
    assert "??+" not in desk.ok("lookup", "app.map", "0001:00000000").stdout


def test_encoding_leaves_utf8_formats_alone(desk):
    desk.pair()
    desk.edit("app.map", b"Total", "Größe".encode("cp1252"))
    desk.ok("app.exe", "--pdb", "--encoding", "cp1252")
    desk.put("lone.jdbg", jcl.build([(0x1000, "Maß")], [], [(0x1000, "Maß", "Größe")], []))
    for name in ("app.exe", "app.pdb"):
        assert desk.lookup(name, [0x1194], "--encoding", "cp1252")[0][0] == "Orders.TOrder.Größe"
    assert desk.lookup("lone.jdbg", [0x1000], "--encoding", "cp1252")[0][0] == "Maß.Größe"
    desk.ok("verify", "app.exe", "--encoding", "cp1252")

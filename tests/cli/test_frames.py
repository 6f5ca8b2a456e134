"""Call stacks on Win32, and what else the machine code tells."""

import re

import pytest
from support import linked, pascal, pe, readers, stacks
from support.tools import ROOT, llvm, mingw, output, run

pytestmark = pytest.mark.wine


def link_idioms(desk):
    """Returns the DLL, and the address of each label."""
    words = ["-shared", "-nostdlib", "-e", "_entry", "-Wl,--image-base=0x20000000",
             "-Wl,--disable-dynamicbase", ROOT / "tests/programs/idioms.s"]
    linked.link(desk / "idioms.dll", False, *words)
    linked.link(desk / "twin/idioms.dll", False, *words, keeps="symbols")
    labels = re.findall(r"^(\w+) [Tt] _?([a-z]\w+)$",
                        output(mingw(False, "nm"), desk / "twin/idioms.dll"), re.M)
    return desk / "idioms.dll", {name: int(address, 16) for address, name in labels}


def wrong_steps(dll, steps):
    """The addresses at which gdb gets a caller wrong, or one of that caller's registers."""
    return {step["registers"][8] for step, callers in zip(steps, stacks.callers_by_gdb(dll, steps))
            if callers != step["callers"]}


@pytest.fixture
def idioms(desk):
    (desk / "twin").mkdir()
    return link_idioms(desk)


def test_every_idiom_unwinds_in_gdb(desk, idioms):
    dll, labels = idioms
    steps = stacks.trace(dll)
    reached = {step["registers"][8] for step in steps}
    assert {name for name, at in labels.items() if at not in reached} <= {
        "entry", "halts", "case_a", "etext", "data_start__"}
    desk.ok("idioms.dll", "--no-frames", "-o", "bare.dll")
    assert not pe.Image((desk / "bare.dll").read_bytes()).section(".debug_frame")
    assert len(wrong_steps(desk / "bare.dll", steps)) > 50
    desk.ok("idioms.dll")
    readers.assert_valid_dwarf(dll)
    vague = set(range(labels["vague_probe"], labels["after_probe"]))
    assert reached - stacks.rules(dll).keys() == reached & vague
    assert not {hex(at) for at in wrong_steps(dll, steps) - vague}


def test_pdb_has_nested_frame_data(desk, idioms):
    _, labels = idioms
    desk.ok("idioms.dll", "--pdb")
    text = output(llvm("llvm-pdbutil"), "dump", "--fpo", desk / "idioms.pdb")
    start = labels["frameless"] - 0x20000000
    rows = re.findall(r"^\s*(\w{8}) \|\s*(\d+) \|.*(true|false) \| (\$T0.*)", text, re.M)
    own = [(int(rva, 16), int(size), is_first, program) for rva, size, is_first, program in rows
           if start <= int(rva, 16) < labels["framed"] - 0x20000000]
    assert [row[2] for row in own] == ["true"] + ["false"] * 9
    assert len({rva + size for rva, size, _, _ in own}) == 1
    assert own[2][3].strip() == ("$T0 $esp 8 + = $eip $T0 ^ = $esp $T0 4 + = "
                                 "$ebx $T0 4 - ^ = $esi $T0 8 - ^ =")


@pytest.mark.parametrize("flags", [[], ["--pdb", "--no-dwarf"], ["--split"]], ids=str)
def test_info_tells_what_has_no_frames(desk, idioms, flags):
    desk.ok("idioms.dll", *flags)
    facts = desk.objects("info", "-v", "idioms.dll")[0]
    assert 0.8 < facts["bytes_with_frames"] / facts["code_bytes"] < 1
    assert "App.probes_stack" in [gap["routine"] for gap in facts["without_frames"]]
    assert re.search(r"no frames +\d+ bytes at App.probes_stack\+0x7",
                     desk.ok("info", "-v", "idioms.dll").stdout)


def test_unlisted_routines_get_names_and_data_does_not(desk, idioms):
    dll, labels = idioms
    desk.ok("idioms.dll")
    rva = labels["unlisted"] - 0x20000000
    names = [name for name, _ in readers.symbolizer(dll, [rva - 1, rva, rva + 12])]
    assert names == ["App.keeps_flags", f"App.unnamed_{rva:X}", f"App.unnamed_{rva:X}"]
    assert desk.lookup("idioms.dll", [rva + 14]) == [("-", "-")]
    desk.ok("verify", "idioms.dll")


@pytest.mark.parametrize("level", ["-O-", "-O1", "-O2", "-O4"])
def test_free_pascal_unwinds_in_gdb(desk, level):
    dll = pascal.build(desk.path, False, level, "-Xm", "-Xs", program="stacks")
    steps = stacks.trace(dll)
    desk.ok(dll.name)
    stacks_right = [[row[0] for row in callers] == [row[0] for row in step["callers"]]
                    for step, callers in zip(steps, stacks.callers_by_gdb(dll, steps))]
    assert len(steps) > 1000 and all(stacks_right)


@pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])
@pytest.mark.linux
def test_elf_frames_are_the_compilers_own(desk, is64):
    linked.link_host(desk.path, is64, "-O2", "-fno-asynchronous-unwind-tables"
                     if not is64 else "-g",
                     keeps="dwarf")
    theirs = stacks.rules(desk / "host.exe")
    output(mingw(is64, "strip"), "-s", desk / "host.exe")
    desk.ok("host.exe", "--elf")
    ours = stacks.rules(desk / "host.elf", "--eh-frame")
    code = output(mingw(is64, "objdump"), "-d", desk / "host.exe")
    instructions = [(int(at, 16), text) for at,
                    text in re.findall(r"^ +(\w+):\t.*\t(.*)", code, re.M)]
    starts = {at for at, text in instructions
              if not re.match("nop|xchg +%ax|cs nop|data16|lea +0x0", text)}
    # GCC's own rule is sometimes wrong at a return.
    theirs.update({at: "RSP+8" for at, text in instructions if is64 and text.startswith("ret")})
    comparable = [at for at in starts & theirs.keys() & ours.keys()
                  if ours[at][:3] == theirs[at][:3]]
    assert len(comparable) > 0.8 * len(starts & theirs.keys()) > 500
    assert not {hex(at): (ours[at], theirs[at]) for at in comparable if ours[at] != theirs[at]}
    assert "GNU_EH_FRAME" in output("eu-readelf", "-l", desk / "host.elf")


@pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])
def test_page_aligned_program_runs_and_strips(desk, is64):
    image = pascal.build(desk.path, is64, "-Xm", "-Xs")
    original, said = image.read_bytes(), run("wine", image).stdout
    desk.ok(image.name, "--page-align")
    sections = pe.Image(image.read_bytes()).sections[:len(pe.Image(original).sections)]
    assert len(sections) > 4 and all(section.at % 4096 == 0 for section in sections)
    assert run("wine", image).stdout == said != ""
    desk.ok("verify", image.name)
    desk.ok("strip", image.name)
    assert image.read_bytes() == original


@pytest.mark.parametrize("is64", [False, True], ids=["32", "64"])
def test_map_from_before_a_routine_moved_is_refused(desk, is64):
    def build(order):
        bodies = "".join(f"function F{i}(N: Longint): Longint; begin "
                         f"{'if N > G then G := G xor (N * 7); ' * (1 + 3 * i % 5)}F{i} := G end;\n"
                         for i in order)
        calls = "".join(f"WriteLn(F{i}(ParamCount));" for i in range(6))
        desk.put("app.pas", f"program App; var G: Longint;\n{bodies}begin {calls} end.")
        pascal.build(desk.path, is64, "-O2", "-Xm", "-Xs", "-CX", program=desk / "app")
        desk.ok("app.exe", "-n")
        return (desk / "app.map").read_bytes()

    stale = build(range(6))
    build([1, 2, 3, 4, 0, 5])
    desk.put("app.map", stale)
    desk.refuses("app.exe", saying=["does not match", "start in the middle"])

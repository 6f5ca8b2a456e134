"""symbolize: each form of text, the choice of a module, and the bytes that must stay."""

import os
import random
import re
import resource
import subprocess

import pytest
from support import jcl, pe
from support.crash_texts import ALL_FORMS, EVENT, FORMS, STAMP, TOTAL, bare
from support.desk import COMMAND


def with_call(blueprint):
    blueprint.timestamp = STAMP
    code = blueprint.sections[0]
    code.data = pe.patched(code.data, 0x18B, b"\xE8\x70\xFE\xFF\xFF")


@pytest.fixture
def app(desk):
    return desk.pair(adjust=with_call)


def symbolize(desk, data, *words):
    """Bytes in and out, since line ends and encodings count here."""
    with open(desk.put("in", data), "rb") as text, open(desk / "out", "wb") as out:
        subprocess.run([*COMMAND, "symbolize", *words], cwd=desk.path, stdin=text, stdout=out,
                       stderr=subprocess.DEVNULL, check=True)
    return (desk / "out").read_bytes()


@pytest.mark.parametrize("form", FORMS)
def test_form(desk, app, form):
    desk.ok("app.exe", "--read-only", "--split")
    done = desk.ok("symbolize", "app.exe", stdin=bare(FORMS[form]))
    assert (done.stdout, done.stderr) == (FORMS[form], "")


@pytest.mark.parametrize("save", [
    lambda text: text.encode("cp1252"), lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(), lambda text: text.encode("utf-16"),
    lambda text: ("\ufeff" + text).encode("utf-16-be") + b"\x1A",
    lambda text: text.replace("\n", " \n\n").encode() + b"\0\x1A\xFF",
    lambda text: re.sub(" (?=at|in|module|offset)", "\xA0", text).encode(),
    *(lambda text, code=code: re.sub("'(.*?)'", "\u2018\\1\u2019", text).encode(code)
      for code in ("utf-8", "utf-16", "cp1252")),
    lambda text: text.replace("app", "\x1B[1;31mapp\x1B[0m").encode()])
def test_text_as_people_save_it(desk, app, save):
    assert symbolize(desk, save(bare(ALL_FORMS)), "app.exe") == save(ALL_FORMS)


def test_second_pass_changes_nothing(desk, app):
    text = FORMS["Free Pascal"] + "\n" + FORMS["event"] + FORMS["VTune"]
    assert desk.ok("symbolize", "app.map", stdin=text).stdout == text


def test_addresses_anywhere_in_a_long_line(desk, app):
    chance = random.Random(1)
    text = "".join(" " * chance.randrange(1, 90) + f"app+0x1194{TOTAL}," for _ in range(9000))
    assert symbolize(desk, bare(text), "app.map") == text.encode()


@pytest.mark.parametrize("flags, path", [
    (["--pdb", "--no-dwarf"], "app.exe"), (["--split"], "app.debug"), (["--pdb"], "app.pdb"),
    (["-n"], "app.map"), (["-n"], "app.exe"), (["--split", "--pdb"], ".")])
def test_each_kind_of_path(desk, app, flags, path):
    desk.ok("app.exe", *flags)
    text = "\n".join(FORMS[form] for form in ("access violation", "event", "Free Pascal"))
    assert desk.ok("symbolize", path, stdin=bare(text)).stdout == text


def test_name_with_blanks(desk):
    desk.pair(image="My Shop-2.exe")
    text = f"at My Shop-2.exe+0x1194{TOTAL}\nMy_Shop_2+0x1194{TOTAL}\n"
    assert desk.ok("symbolize", stdin=bare(text)).stdout == text


def assert_left_alone(desk, text, *words, saying):
    done = desk.ok("symbolize", "-q", *words, stdin=3 * text)
    assert done.stdout == 3 * text
    assert done.stderr.count("warning") == 1 and saying in done.stderr, done


def test_what_is_not_certain_is_left_alone_and_reported_once(desk, app):
    desk.ok("app.exe")
    for text, saying in [
            ("other.dll+0x1194\n", "other.dll is unknown"), ("app.dll+0x1194\n", "is unknown"),
            ("func@0x401194,other.exe\n", "other.exe is unknown"),
            ("  $7BC01194\n  $7BD01194\n", "no known module"),
            (EVENT % ("app.exe", STAMP + 1, ""), "another build"),
            ("at address 00E81194 in module 'app.exe'.\n", "--load-address"),
            ("other.exe 7 1.5: cpu-clock: 401194 [unknown] (//anon)\n", "other.exe is unknown")]:
        assert_left_alone(desk, text, ".", saying=saying)


def test_offset_does_not_belong_to_the_module_of_an_earlier_event(desk, app):
    text = "Faulting module name: app.exe\n" + 20 * "more\n" + "Fault offset: 0x00001194\n"
    assert desk.ok("symbolize", "app.exe", stdin=text).stdout == text


def test_two_builds_are_told_apart_only_by_the_time_stamp(desk):
    desk.pair(image="a/app.exe", adjust=with_call)
    desk.pair(image="b/app.exe")
    desk.edit("b/app.map", b"TOrder.Total", b"TOrder.Other")
    desk.ok("a", "b")
    desk.put("copy/app.exe", (desk / "a/app.exe").read_bytes())
    for text in ("app+0x1194\n", "Runtime error 216 at 00401194\n"):
        assert_left_alone(desk, text, "a", "b", saying="ambiguous")
        assert TOTAL in desk.ok("symbolize", "a", "copy", stdin=text).stdout
    assert desk.ok("symbolize", stdin=bare(FORMS["event"])).stdout == FORMS["event"]


def test_image_that_windows_moves_needs_an_offset_or_its_load_address(desk, app):
    data, pe_at = app.read_bytes(), pe.Image(app.read_bytes()).pe_at
    app.write_bytes(pe.patched(pe.patched(data, pe_at + 22, b"\x02"), pe_at + 94, b"\x40"))
    assert_left_alone(desk, bare(FORMS["fault"]) + "\n", "app.exe", saying="random address")
    text = f"Runtime error 216 at 00A11194{TOTAL}\n{FORMS['with offset']}\n{FORMS['VTune'][:99]}"
    assert desk.ok("symbolize", "app.exe", "--load-address", "A10000",
                   stdin=bare(text)).stdout.splitlines()[:3] == text.splitlines()[:3]


def test_name_cannot_steer_a_terminal(desk, app):
    desk.edit("app.map", b"TOrder.Total", b"T\x1B[2J")
    assert "T\\x1B[2J+0x34" in desk.ok("symbolize", "app.map", stdin="app+0x1194").stdout


@pytest.mark.parametrize("code", [b"", b"\x55\x50\xC3" * 16])
def test_code_section_at_address_zero(desk, code):
    def adjust(blueprint):
        blueprint.add("JCLDEBUG", jcl.for_demo())
        flags = blueprint.sections[0].flags
        blueprint.sections.insert(0, pe.Section(".zero", 0, len(code), flags, code))
    desk.pair(adjust=adjust)
    (desk / "app.map").unlink()
    assert TOTAL in desk.ok("symbolize", "app.exe", stdin="app+0x1194").stdout


def test_paths_that_are_no_modules(desk):
    desk.put("crash.txt", "app+0x1194")
    desk.refuses("symbolize", "crash.txt", saying="standard input")
    desk.refuses("symbolize", "gone.exe", saying="cannot open")
    desk.refuses("symbolize", "--symbol-store", "gone", saying="no such folder")


@pytest.mark.linux
def test_each_line_is_answered_before_the_next_comes(desk, app):
    with subprocess.Popen([*COMMAND, "symbolize", "app.map"], cwd=desk.path, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(2):
            print("app+0x1194", file=process.stdin, flush=True)
            assert process.stdout.readline() == f"app+0x1194{TOTAL}\n"


@pytest.mark.linux
def test_memory_does_not_grow_with_the_text(desk, app):
    """Neither with one endless line, nor with ever new modules and addresses."""
    text = "x" * 24_000_000 + "".join(f"\nm{i}+0x1\n  ${i << 12:08X}" for i in range(200_000))
    limit = 20 << 20

    def set_limit():
        if "ASAN_OPTIONS" not in os.environ and "TSAN_OPTIONS" not in os.environ:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    done = desk.ok("symbolize", "app.map", "-j1", stdin=text, preexec_fn=set_limit)
    assert bare(done.stdout) == text and done.stderr.count("\n") <= 10_001

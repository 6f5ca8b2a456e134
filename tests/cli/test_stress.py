"""Lopsided and oversized inputs, and other programs at work on the same files."""

import os
import resource
import signal
import subprocess
import time

import pytest

from support import pe, readers, synthetic
from support.desk import COMMAND

pytestmark = pytest.mark.linux


@pytest.mark.parametrize("shape", synthetic.LOPSIDED)
def test_lopsided_maps(desk, shape):
    text, rva, answer = synthetic.LOPSIDED[shape](20_000)
    image = synthetic.put_pair(desk, text)
    desk.ok("app.exe", "--pdb")
    assert readers.symbolizer(image, [rva]) == desk.lookup("app.pdb", [rva]) == [answer]
    desk.ok("verify", "app.exe")


def test_conversions_at_once_leave_a_whole_pair(desk):
    image = synthetic.put_routines(desk, [f"R{i}" for i in range(20000)])
    original = image.read_bytes()
    for _ in range(10):
        runs = [subprocess.Popen([*COMMAND, "-q", "app.exe", "--pdb", *words], cwd=desk.path,
                                 stderr=subprocess.DEVNULL)
                for words in ([], ["--no-dwarf"], ["--short-names"])]
        assert {run.wait() for run in runs} in ({0}, {0, 1})
        assert set(desk.files()) == {"app.exe", "app.map", "app.pdb"}
        desk.ok("verify", "app.exe")
        desk.ok("strip", "app.exe")
        assert image.read_bytes() == original


@pytest.mark.parametrize("name", ["app.map", "app.exe"])
def test_input_that_shrinks_while_it_is_read(desk, name):
    image = synthetic.put_routines(desk, [f"R{i}" for i in range(20000)])
    stop = ["strace", "-D", "-o", "trace", "-P", desk / name, "-e",
            "inject=pread64:signal=STOP:when=1"]
    run = subprocess.Popen([*stop, *COMMAND, "-j1", "app.exe"], cwd=desk.path, text=True,
                           stderr=subprocess.PIPE,
                           env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    while run.poll() is None and b"stopped by" not in desk.files().get("trace", b""):
        time.sleep(0.01)
    os.truncate(desk / name, 9000)
    before = image.read_bytes()
    run.send_signal(signal.SIGCONT)
    assert name in run.communicate()[1] and run.returncode == 1
    assert image.read_bytes() == before and len(desk.files()) == 3


def cap_memory():
    """Sanitizers reserve more address space than any cap allows."""
    if not {"ASAN_OPTIONS", "TSAN_OPTIONS"} & os.environ.keys():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("start", [b" Start Length Name Class\n", b"FB09", b"JDBG",
                                   b"\xFF\xFE" + "Start Length Name Class\n".encode("utf-16le"),
                                   b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"])
def test_source_past_the_size_limit(desk, start):
    image = desk.pair()
    before = image.read_bytes()
    os.truncate(desk.put("huge", start), 40 << 30)
    done = desk.run("app.exe", "--from", "huge", preexec_fn=cap_memory)
    (desk / "huge").unlink()
    assert done.returncode == 1 and "huge" in done.stderr and "limit" in done.stderr, done
    assert image.read_bytes() == before


def test_result_that_would_pass_the_formats_limit(desk):
    def fill(blueprint):
        blueprint.add(".huge", b"", pe.BSS).size = 0x76FF0000

    names = [f"R{i}" for i in range(5000)]
    image = synthetic.put_routines(desk, names)
    blueprint = synthetic.stand_in.blueprint((desk / "app.map").read_bytes())
    fill(blueprint)
    blueprint.sections[-1].size -= blueprint.sections[-1].rva
    image.write_bytes(blueprint.build())
    desk.refuses("app.exe", saying="--split")
    desk.ok("app.exe", "--split")
    assert desk.lookup("app.exe", [0x1010]) == [("U.R1", "-")]

"""Folders of release artifacts."""

import json
import os
import pty
import resource
import signal
import subprocess

import pytest
from support import readers
from support.desk import COMMAND


def outcomes(done):
    rows = [json.loads(row) for row in done.stdout.splitlines()]
    return [(row["image"].replace("\\", "/"), row["status"]) for row in rows]


@pytest.fixture
def release(desk):
    desk.pair(image="release/app.exe")
    desk.pair("delphi/win64", "release/plugins/Tool.8bf")
    desk.pair(image="release/plugins/deep/stale.dll")
    desk.edit("release/plugins/deep/stale.map", b"00000200H", b"00000300H")
    desk.put("release/vendor.dll", (desk / "release/app.exe").read_bytes())
    desk.put("release/readme.exe", "not an image")
    return [("release/app.exe", "converted"), ("release/vendor.dll", "skipped"),
            ("release/plugins/Tool.8bf", "converted"), ("release/plugins/deep/stale.dll", "failed")]


def test_one_bad_pair_fails_alone(desk, release):
    before = desk.files()
    done = desk.run("release")
    assert done.returncode == 1 and "does not match" in done.stderr
    assert done.stdout.splitlines()[-1] == "2 converted, 1 skipped, 1 failed"
    changed = {name for name, data in desk.files().items() if before.get(name) != data}
    assert changed == {"release/app.exe", "release/plugins/Tool.8bf"}
    assert readers.symbolizer(desk / "release/plugins/Tool.8bf", [0x1180])[0][0] == "Tool.Tool"
    assert desk.ok("strip", "release").stdout.endswith("2 restored, 2 skipped, 0 failed\n")
    assert desk.files() == before


@pytest.mark.parametrize("jobs", ["1", "8"])
def test_json_has_every_image_in_a_stable_order(desk, release, jobs):
    done = desk.run("release/", "--json", "-j", jobs)
    assert outcomes(done) == release
    first, *_, last = map(json.loads, done.stdout.splitlines())
    assert (first["routines"], first["lines"]) == (5, 11) and first["source"].endswith("app.map")
    assert "does not match" in last["error"] and last["messages"][0]["remedy"]


@pytest.mark.parametrize("output", [[], ["-o", "out/new"]])
def test_dry_run_reports_the_same_and_writes_nothing(desk, release, output):
    before = desk.files()
    dry = desk.run("release", "--json", "--dry-run", *output)
    assert desk.files() == before and not (desk / "out").exists()
    real = desk.run("release", "--json", *output)
    assert (dry.returncode, dry.stdout, dry.stderr) == (1, real.stdout, real.stderr)


def test_output_mirrors_the_tree(desk, release):
    before = desk.files()
    for _ in range(2):
        assert outcomes(desk.run("release", "-o", "release/out", "--json")) == release
    after = desk.files()
    assert set(after) - set(before) == {"release/out/app.exe", "release/out/plugins/Tool.8bf"}
    assert before.items() <= after.items()


def test_image_named_twice_is_converted_once(desk):
    desk.pair()
    assert outcomes(desk.ok("app.exe", "app.map", ".", "--json")) == [("app.exe", "converted")]


def test_outputs_never_collide(desk):
    desk.pair(image="a/app.exe")
    other = desk.pair("delphi/win64", "b/app.exe")
    original = other.read_bytes()
    done = desk.run("a/app.exe", "b/app.exe", "-o", "out", "--json")
    assert [status for _, status in outcomes(done)] == ["converted", "failed"]
    done = desk.run("a/app.exe", "b/app.exe", "-o", "b", "-n")
    assert "overwrite the input" in done.stderr and other.read_bytes() == original


@pytest.mark.linux
def test_links_lead_neither_in_circles_nor_to_double_work(desk):
    desk.pair(image="release/app.exe")
    (desk / "release/again").symlink_to(".")
    (desk / "release/alias.exe").symlink_to("app.exe")
    assert [status for _, status in outcomes(desk.ok("release", "--json"))] == ["converted"]


@pytest.mark.linux
def test_file_names_stay_text(desk):
    desk.pair(image='a"\\\n\x1b[2J\udcff.exe')
    assert json.loads(desk.ok(".", "--json").stdout)["image"] == './a"\\\n\x1b[2J\ufffd.exe'
    assert desk.ok(".").stdout.startswith('./a"\\\\x0A\\x1B[2J\\xFF.exe: ')


def many_pairs(desk, count):
    image, source = desk.pair().read_bytes(), (desk / "app.map").read_bytes()
    for i in range(count):
        desk.put(f"many/{i:04}.exe", image)
        desk.put(f"many/{i:04}.map", source)
    return image


@pytest.mark.linux
def test_thousand_pairs_need_few_open_files(desk):
    many_pairs(desk, 1000)
    done = desk.ok("many", "-o", "out", "-j4",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert done.stdout.endswith("1000 converted, 0 skipped, 0 failed\n")


@pytest.mark.linux
def test_ctrl_c_leaves_each_image_whole(desk):
    original = many_pairs(desk, 1500)
    desk.ok("app.exe")
    names = set(desk.files())
    # Its output is more than a pipe holds, so it cannot finish before the signal.
    with subprocess.Popen([*COMMAND, "many", "--json"], cwd=desk.path, stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        child.stdout.read()
    assert child.returncode == -signal.SIGINT and set(desk.files()) == names
    found = {path.read_bytes() for path in (desk / "many").glob("*.exe")}
    assert found == {original, (desk / "app.exe").read_bytes()}


@pytest.mark.linux
def test_only_a_terminal_gets_a_progress_bar(desk, release):
    assert "[#" not in desk.run("release", "-n").stderr
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "release"], cwd=desk.path, stdout=terminal, stderr=terminal)
    shown = b""
    while b"failed\r\n" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"[###############---------------] 2/4" in shown
    assert shown.endswith(b" \r2 converted, 1 skipped, 1 failed\r\n")

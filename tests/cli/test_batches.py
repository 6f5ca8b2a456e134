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
from support.tools import run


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
    assert shown.endswith(b" \rrelease/vendor.dll: skipped, since it has no debug source\r\n"
                          b"2 converted, 1 skipped, 1 failed\r\n")


@pytest.mark.linux
@pytest.mark.parametrize("closed", [[2], [1], [0, 1, 2]])
def test_closed_streams_reach_no_image(desk, closed):
    original = many_pairs(desk, 200)
    desk.ok("app.exe")
    desk.run("many", "-j8", "-v", preexec_fn=lambda: [os.close(number) for number in closed])
    results = {data for name, data in desk.files().items() if name.endswith(".exe")}
    assert results == {(desk / "app.exe").read_bytes()} != {original}


def test_backups_and_hidden_folders_are_left_alone(desk):
    spared = ["app.bak", "app.exe.ORIG", "app.~exe", ".git/app.exe", "__history/app.exe"]
    for name in ["app.exe", *spared]:
        desk.pair(image=name)
    assert outcomes(desk.ok(".", "--json")) == [("./app.exe", "converted")]
    desk.ok("app.bak")


@pytest.mark.parametrize("size", [2, 70, 0x300])
def test_image_that_is_cut_short_fails(desk, size):
    image = desk.pair()
    image.write_bytes(image.read_bytes()[:size])
    (desk / "app.map").unlink()
    done = desk.run(".", "--json")
    assert (done.returncode, outcomes(done)) == (1, [("./app.exe", "failed")])


@pytest.mark.linux
def test_image_that_may_not_be_read_fails(desk):
    for path in (desk.pair(), desk.put("secret.txt", "no image")):
        path.chmod(0)
    (desk / "app.map").unlink()
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    done = run(*as_user * (os.geteuid() == 0), *COMMAND, ".", "--json", cwd=desk.path)
    assert (done.returncode, outcomes(done)) == (1, [("./app.exe", "failed")])


@pytest.mark.linux
@pytest.mark.parametrize("limit", [6, 8, 10])
def test_lack_of_descriptors_is_never_a_skip(desk, limit):
    original = many_pairs(desk, 24)
    done = desk.run("many", "-j16", "--json", env={"ASAN_OPTIONS": "detect_leaks=0"},
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    left = sum(path.read_bytes() == original for path in (desk / "many").iterdir())
    states = [status for _, status in outcomes(done)]
    assert (done.returncode, states.count("failed"), len(states)) == (int(left > 0), left, 24)


def test_info_and_verify_take_folders(desk, release):
    desk.run("release")
    images = [name for name, _ in release]
    assert [row["file"].replace("\\", "/") for row in desk.objects("info", "release")] == images
    done = desk.run("verify", "release", "--json")
    verdicts = [json.loads(row)["ok"] for row in done.stdout.splitlines()]
    assert (done.returncode, verdicts) == (1, [status == "converted" for _, status in release])


@pytest.mark.linux
def test_info_lists_a_folder_once(desk):
    many_pairs(desk, 20)
    done = run("strace", "-e", "trace=/open", *COMMAND, "info", *(desk / "many").glob("*.map"),
               env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 0 and done.stderr.count("O_DIRECTORY") == 1

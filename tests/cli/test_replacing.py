"""The image is replaced in one step, or not at all."""

import os
import re
import resource
import struct

import pytest
from support.desk import COMMAND
from support.tools import run

pytestmark = pytest.mark.linux


def traced(desk, *strace_words):
    # LeakSanitizer cannot work under a tracer.
    return run("strace", "-f", "-qq", *strace_words, *COMMAND, "app.exe", cwd=desk.path,
               env={"ASAN_OPTIONS": "detect_leaks=0"})


@pytest.mark.parametrize("mode", [0o755, 0o640, 0o444])
def test_mode_is_kept(desk, mode):
    image = desk.pair()
    image.chmod(mode)
    for words in (["app.exe", "-o", "out.exe"], ["app.exe"], ["strip", "app.exe"]):
        desk.ok(*words)
        assert {path.stat().st_mode & 0o7777 for path in (image, desk / "out.exe")} == {mode}


ACL = "system.posix_acl_access"
# The owner and the user 1234 may read and write, and the group may not.
ENTRIES = struct.pack("<I" + "HHi" * 5, 2, 1, 6, -1, 2, 6, 1234, 4, 0, -1, 16, 6, -1, 32, 0, -1)


def test_acl_and_attributes_are_kept(desk):
    image = desk.pair()
    os.setxattr(image, ACL, ENTRIES)
    os.setxattr(image, "user.origin", b"build 7")
    for words in (["app.exe", "--pdb"], ["strip", "app.exe"]):
        desk.ok(*words)
        assert os.getxattr(image, "user.origin") == b"build 7"
        assert os.getxattr(image, ACL) == ENTRIES
    # The umask may narrow the mask, which is the fourth entry.
    assert os.getxattr(desk / "app.pdb", ACL)[:28] == ENTRIES[:28]


def test_no_file_gains_the_default_acl_of_its_folder(desk):
    image = desk.pair()
    image.chmod(0o640)
    os.setxattr(desk.path, "system.posix_acl_default", ENTRIES)
    desk.ok("app.exe", "--pdb")
    assert ACL not in os.listxattr(image) + os.listxattr(desk / "app.pdb")


@pytest.mark.parametrize("options", [[], ["--read-only"], ["-o", "out/"]])
def test_side_files_are_no_more_readable_than_their_image(desk, options):
    image = desk.pair()
    sides = ["--split", "--elf", "--perf-map", "--pdb"]
    if "-o" not in options:
        desk.ok("app.exe", *sides, *options)
    image.chmod(0o700)
    (desk / "app.map").chmod(0o600)
    desk.ok("app.exe", *sides, "--symbol-store", "store", *options)
    assert len(desk.files()) >= 8
    assert {(desk / name).stat().st_mode & 0o077 for name in desk.files()} == {0}


def test_symlink_is_followed(desk):
    image = desk.pair(image="real/app.exe")
    (desk / "link.exe").symlink_to("real/app.exe")
    desk.ok("link.exe")
    assert (desk / "link.exe").is_symlink() and b"Orders.pas" in image.read_bytes()


def test_data_is_synced_before_the_rename(desk):
    desk.pair()
    calls = traced(desk, "-e", "trace=/pwrite|sync|rename").stderr
    assert re.findall(r"(pwrite|fsync|rename)\w*\(", calls)[-3:] == ["pwrite", "fsync", "rename"]


@pytest.mark.parametrize("limit", [100, 2000, 5000])
def test_full_disk(desk, limit):
    desk.pair()
    desk.refuses("app.exe", saying=["cannot write", "disk space"],
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit + 300,) * 2))


@pytest.mark.parametrize("call, nth", [("pwrite64", 1), ("pwrite64", 3), ("fsync", 1)])
def test_kill_leaves_the_old_image_and_nothing_else(desk, call, nth):
    desk.pair()
    before = desk.files()
    assert traced(desk, "-e", f"inject={call}:signal=KILL:when={nth}").returncode != 0
    assert desk.files() == before


@pytest.mark.parametrize("call", ["fsync", "linkat", "/rename"])
def test_failure_in_the_last_steps(desk, call):
    desk.pair()
    before = desk.files()
    done = traced(desk, "-o", "/dev/null", "-e", f"inject={call}:error=EIO")
    assert done.returncode == 1 and "Input/output error" in done.stderr
    assert desk.files() == before


def test_file_system_without_nameless_files(desk):
    image = desk.pair()
    desk.ok("app.exe", "-o", "out.exe")
    names = set(desk.files())
    done = traced(desk, "-e", "trace=/access|open", "-e", "inject=/access:error=ENOENT")
    assert done.returncode == 0 and ".tmp" in done.stderr
    assert image.read_bytes() == (desk / "out.exe").read_bytes() and set(desk.files()) == names

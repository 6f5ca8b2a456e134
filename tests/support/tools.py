"""Runs programs. One that is missing fails the test: nothing is skipped for want of a tool."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
BUILD = ROOT / "build"


def llvm(name):
    """The newest version of an LLVM tool, which Debian installs under numbered names."""
    numbered = [path for folder in os.get_exec_path() for path in Path(folder).glob(f"{name}-*")
                if re.fullmatch(rf"{name}-\d+", path.name)]
    newest = max(numbered, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    return str(newest or shutil.which(name) or name)


def wine_did_not_start(text):
    """Once in thousands of starts, the kernel puts the heap at an address that Wine needs."""
    return "ShellExecuteEx failed: Internal" in text or "failed to map the shared user data" in text


def run(*command, **options):
    done = _run_once(*command, **options)
    is_unstarted = command[0] == "wine" and wine_did_not_start(done.stdout + done.stderr)
    return _run_once(*command, **options) if is_unstarted else done


def _run_once(*command, stdin="", cwd=None, env=None, **options):
    """Output goes through files: Wine's background services would hold a pipe open."""
    environment = {**os.environ, "WINEDEBUG": "-all,err+virtual", "LC_ALL": "C.UTF-8",
                   **(env or {})}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        status = subprocess.run([str(word) for word in command], input=stdin.encode(), stdout=out,
                                stderr=err, cwd=cwd, env=environment, timeout=600,
                                **options).returncode
        texts = []
        for stream in (out, err):
            stream.seek(0)
            texts.append(stream.read().decode(errors="surrogateescape").replace("\r\n", "\n"))
    return subprocess.CompletedProcess(command, status, *texts)


def output(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done
    return done.stdout


def mingw(is64, tool):
    return f"{'x86_64' if is64 else 'i686'}-w64-mingw32-{tool}"

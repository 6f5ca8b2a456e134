"""True call stacks from single-stepping a DLL, and what gdb and LLVM make of our frames."""

import json
import re
import sys

from . import readers
from .tools import BUILD, ROOT, llvm, mingw, output

WALK = """
import json
def register(frame, name):
    value = frame.read_register(name)
    return None if value.is_optimized_out else int(value) & 0xFFFFFFFF
for index, depth in enumerate(%s):
    gdb.execute(f"monitor {index}")
    gdb.execute("maintenance flush register-cache", to_string=True)
    frame, callers = gdb.newest_frame(), []
    try:
        while len(callers) < depth and (frame := frame.older()):
            callers.append([register(frame, name) for name in ("eip", "ebx", "ebp", "esi", "edi")])
    except gdb.error:
        pass
    print("=", json.dumps(callers))
"""


def trace(dll):
    """The steps of programs/step.c."""
    source, tracer = ROOT / "tests/programs/step.c", BUILD / "step.exe"
    if not tracer.exists() or tracer.stat().st_mtime < source.stat().st_mtime:
        output(mingw(False, "gcc"), "-O", source, "-o", tracer)
    text = output("wine", tracer, dll.name, cwd=dll.parent)
    dll.with_name("steps").write_text(text)
    return [json.loads(row) for row in text.splitlines()]


def callers_by_gdb(dll, steps):
    """For each step that `trace` has left beside the DLL, in the form of its "callers"."""
    script = dll.with_name("walk.py")
    script.write_text(WALK % [len(step["callers"]) for step in steps])
    stub = f"{sys.executable} -B {ROOT}/tests/support/gdb_stub.py {dll.with_name('steps')}"
    text = readers.gdb_says(dll, "set stack-cache off", "set trust-readonly-sections on",
                            "set backtrace past-main on", "set backtrace past-entry on",
                            f"target remote | {stub}", f"source {script}")
    rows = [json.loads(row[2:]) for row in text.splitlines() if row.startswith("= ")]
    assert len(rows) == len(steps), text
    return rows


def rules(path, section="--debug-frame"):
    """The rule for the CFA at each address that has one, as LLVM prints it."""
    text, by_address = output(llvm("llvm-dwarfdump"), section, path), {}
    for entry in text.split(" FDE ")[1:]:
        rows = [(int(at, 16), rule) for at,
                rule in re.findall(r"^  0x(\w+): CFA=([^:]*)", entry, re.M)]
        ends = [at for at, _ in rows[1:]] + [int(re.search(r"\.\.\.(\w+)", entry)[1], 16)]
        for (start, rule), end in zip(rows, ends):
            by_address.update(dict.fromkeys(range(start, end), rule))
    return by_address

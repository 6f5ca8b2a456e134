"""Times each source, output and command beside md5sum of its inputs. `make bench` runs this.

A cell has the median time, the median of its ratios to md5sum, and the peak memory."""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import inputs
from support import pe, synthetic
from support.desk import Desk
from support.tools import wine_did_not_start

MAKERS = {"Delphi": inputs.delphi, "Free Pascal": inputs.free_pascal, "JCL": inputs.jcl_data,
          "TD32": inputs.td32_data, "Stabs": inputs.stabs, "Log": inputs.crash_log,
          "Batch": inputs.batch,
          **{shape.capitalize(): inputs.lopsided(shape) for shape in synthetic.LOPSIDED}}
LARGEST_REAL_MB = {"JCL": 20}
COMMANDS = ("strip", "info", "lookup", "verify", "symbolize")
WINE = "/usr/lib/wine/wine64"  # `wine` is a launcher, whose own memory would be measured
LOOKUP_COUNT = 100_000
# The source, what is done, and the files that this reads, of which the first is named.
CASES = [
    *(("Delphi", flags, "app.exe app.map") for flags in (
        "", "--pdb --no-dwarf", "--pdb", "--split", "--elf --read-only", "--perf-map --read-only")),
    ("Free Pascal", "", "app.exe app.map"),
    ("JCL", "", "app.exe app.jdbg"),
    ("TD32", "", "app.exe app.tds"),
    ("TD32", "--pdb --no-dwarf", "app.exe app.tds"),
    ("Stabs", "", "app.exe"),
    ("Log", "symbolize", "app.exe addresses"),
    ("Delphi", "--pdb --read-only", "converted/app.exe"),
    *(("Delphi", command, "converted/app.exe") for command in COMMANDS[:4]),
    ("Delphi", "lookup", "converted/pdb/app.pdb"),
    ("Batch", "", "."),
    *((shape.capitalize(), "", "app.exe app.map") for shape in synthetic.LOPSIDED),
]


def prepare(settings, source, megabytes):
    folder = Desk(settings.build / "bench" / f"{source}-{megabytes}-{settings.seed}")
    if not (folder / "ready").exists():
        folder.put("addresses", "")
        for name, data in MAKERS[source](settings.seed, megabytes * 10**6).items():
            folder.put(name, data)
        chance = random.Random(settings.seed)
        if source == "Delphi":
            (folder / "converted/pdb").mkdir(parents=True, exist_ok=True)
            folder.ok("app.exe", "-o", "converted/app.exe")
            folder.ok("app.exe", "-o", "converted/pdb/app.exe", "--pdb", "--no-dwarf")
            code_size = pe.Image((folder / "app.exe").read_bytes()).sections[0].size
            rvas = [0x1000 + chance.randrange(code_size) for _ in range(LOOKUP_COUNT)]
            folder.put("addresses", "".join(f"{rva:x}\n" for rva in rvas))
        folder.put("ready", "")
    return folder.path


def commands(build, action, path):
    """For the program, the library and the Windows program. None where there is no such thing."""
    output = [] if action in COMMANDS[1:] else ["../out" if path == "." else "../out/app.exe"]
    words = [*action.split(), path, *(["-o", *output] if output else [])]
    words += ["--rva"] if action == "lookup" else []
    return [[build / "map2dwarf", *words], [build / "bench/library", action, path, *output],
            None if "--elf" in action else [WINE, build / "windows/map2dwarf.exe", *words]]


def timed(command, folder):
    """Seconds, and peak memory in MB."""
    out = folder.parent / "out"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    with open(folder / "addresses") as addresses, open(out / "log", "w") as log:
        start = time.perf_counter()
        status = subprocess.call(["/usr/bin/time", "-f%M", *command], cwd=folder, stdin=addresses,
                                 stdout=subprocess.DEVNULL, stderr=log)
        seconds = time.perf_counter() - start
    text = (out / "log").read_text()
    if wine_did_not_start(text):
        return timed(command, folder)
    if status:
        raise SystemExit(f"{command} failed in {folder}:\n{text}")
    return seconds, int(text.split()[-1]) / 1000


def cell(command, folder, read, runs):
    if not command:
        return "-"
    turns = [(timed(["md5sum", *read], folder)[0], *timed(command, folder)) for _ in range(runs)]
    ratio = statistics.median(seconds / reference for reference, seconds, _ in turns)
    seconds = statistics.median(seconds for _, seconds, _ in turns)
    return f"{1000 * seconds:.0f} ms, {ratio:.2f}, {max(peak for *_, peak in turns):.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 20, 200], metavar="MB")
    parser.add_argument("--only", default="", help="a regular expression for the cases to run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5)
    settings = parser.parse_args()
    print("| Case | Read | Linux | Library | Windows, under Wine |\n|---|---|---|---|---|")
    for source, action, names in CASES:
        path = names.split()[0]
        origin = "PDB" if path.endswith(".pdb") else "DWARF" if "/" in path else source
        title = f"{origin} `{action}`" if action else origin
        sizes = {min(size, LARGEST_REAL_MB.get(source, size)) for size in settings.sizes}
        for megabytes in sorted(sizes) if re.search(settings.only, title) else []:
            folder = prepare(settings, source, megabytes)
            read = [*folder.glob("*/*")] if path == "." else [folder / n for n in names.split()]
            cells = [cell(command, folder, read, settings.runs)
                     for command in commands(settings.build, action, path)]
            size = sum(file.stat().st_size for file in read) / 1e6
            print("|", " | ".join([title, f"{size:.0f} MB", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()

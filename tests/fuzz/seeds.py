"""Writes a folder of seeds for each parser. Usage: PYTHONPATH=tests python3 seeds.py FOLDER

A source is a seed by itself, and again behind its image."""

import sys
from pathlib import Path

from support import crash_texts, jcl, linked, pe, stand_in, td32
from support.desk import Desk
from support.tools import FIXTURES, ROOT, mingw, output


def small_image(**geometry):
    return pe.Blueprint([pe.Section(".text", 0x1000, 0x5000, pe.CODE, b"\xC3")], **geometry)


def put_source(folder, parser, name, data, blueprint):
    folder.put(f"{parser}/{name}", data)
    folder.put(f"{parser}/{name}.paired", blueprint.build() + data)


def hollow(blueprint):
    for section in blueprint.sections:
        section.data = section.data[:0x100]
    return blueprint


def main():
    folder = Desk(Path(sys.argv[1]).resolve())
    for path in FIXTURES.glob("*/*.map"):
        text = path.read_bytes()
        put_source(folder, "map", path.stem, text, hollow(stand_in.blueprint(text)))
    folder.put("map/utf16", (FIXTURES / "demo/shop.map").read_text().encode("utf-16"))
    put_source(folder, "jcl", "shop", jcl.for_demo(has_checksum=False), small_image())
    data, blueprint = td32.shop()
    put_source(folder, "td32", "shop", data, hollow(blueprint))
    put_source(folder, "td32", "cxx", b"FB0A" + data[4:], blueprint)
    data, blueprint = td32.win64()
    put_source(folder, "td32", "win64", data, hollow(blueprint))

    for is64 in (False, True):
        blueprint = small_image(is64=is64, has_checksum=is64, pe_at=0x40 if is64 else 0x200)
        blueprint.add_debug_data(2, b"RSDS" + bytes(20) + b"a.pdb\0")
        folder.put(f"pe/{is64}", pe.signed(blueprint.build()) if is64 else blueprint.build())

    for i, flags in enumerate([[], ["--split"], ["--pdb"]]):
        image = folder.pair(image="work/app.exe", adjust=hollow)
        folder.ok(image, *flags)
        folder.put(f"undo/{i}", image.read_bytes())
    for version in (2, 4, 5):
        image = linked.link_inlined(folder / "work/inlined.exe", f"-gdwarf-{version}")
        folder.put(f"dwarf/{version}", image.read_bytes())
    image = linked.link_inlined(folder / "work/stabs.exe", "-gstabs", "-w", is64=False)
    folder.put("stabs/inlined", image.read_bytes())
    # Its COFF symbols are the source, so a change to its code reaches the frame analysis.
    output(mingw(False, "gcc"), "-shared", "-nostdlib", "-e", "_entry",
           ROOT / "tests/programs/idioms.s", "-o", folder / "work/idioms.dll")
    folder.put("frames/idioms", (folder / "work/idioms.dll").read_bytes())
    for name, form in crash_texts.FORMS.items():
        text = crash_texts.bare(form).replace("app", "shop")
        folder.put(f"text/{name}", text)
        folder.put(f"text/{name}.wide", text.encode("utf-16"))
    folder.ok("map2pdb", "-blocksize:512", "work/app.map")
    folder.put("pdb/shop", (folder / "work/app.pdb").read_bytes())


if __name__ == "__main__":
    main()

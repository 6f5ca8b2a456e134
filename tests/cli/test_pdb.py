"""PDBs: what readers find in them, how they are bound, and whose files they may replace."""

import hashlib
import itertools
import re
import struct

import pytest
from support import pdb_file, pe, readers, synthetic
from support.desk import COMMAND
from support.expected import Expected, fixtures
from support.pdb_file import Pdb
from support.tools import run

ONLY_PDB = ["--pdb", "--no-dwarf"]


def assert_bound(image, pdb, stored=None):
    found = Pdb(pdb)
    assert pe.Image(image.read_bytes()).codeview() == (found.guid, found.age, stored or pdb.name)


@pytest.mark.parametrize("fixture", fixtures("delphi", "demo", "fpc", "cpp"))
def test_symbolizer_resolves_addresses(desk, fixture):
    image, expected = desk.pair(fixture), Expected(fixture).in_pdb()
    original = image.read_bytes()
    desk.ok("app.exe", *ONLY_PDB, *expected.options)
    # LLVM mixes up the lines of a routine that has several files, in anyone's PDB.
    expected.code = {rva: fact for rva, fact in expected.code.items() if fact[0] != "Grid.Draw"}
    expected.assert_found(readers.symbolizer, image)
    pe.assert_loadable(original, image.read_bytes())
    converted, pdb = pe.Image(image.read_bytes()), Pdb(desk / "app.pdb")
    assert not converted.symbol_count and not converted.section(".debug_info")
    assert pdb.section_headers == converted.data[converted.table_at:][:40 * len(converted.sections)]
    pdb.assert_exact()
    assert "S_GPROC32" in pdb_file.dump(desk / "app.pdb", "--all")
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original


@pytest.mark.wine
@pytest.mark.parametrize("fixture, variable", [("demo/shop", "Orders.OrderCount"),
                                               ("delphi/win64", "Tool.Client")])
def test_dbghelp_resolves_addresses_and_names(desk, fixture, variable):
    image, expected = desk.pair(fixture), Expected(fixture)
    desk.ok("app.exe", *ONLY_PDB)
    expected.assert_found_by_dbghelp(image)
    assert [expected.data[int(rva, 16)] for rva in readers.dbghelp_says(image, [variable])] \
        == [variable]


def test_routine_with_several_files_has_one_subsection(desk):
    desk.pair("delphi/lines")
    desk.ok("app.exe", *ONLY_PDB)
    text = pdb_file.dump(desk / "app.pdb", "-l")
    blocks = re.findall(r"(?:(\.inc).*\n)? +0001:00000040-00000080.*\n(.*)", text)
    assert [(file, rows.split()) for file, rows in blocks] == [
        ("", ["20", "00000040", "21", "00000048"]), (".inc", ["5", "00000050"]),
        ("", ["24", "00000060", "22", "00000070"])]


def test_dwarf_and_pdb_in_one_edit(desk):
    image = desk.pair(adjust=lambda blueprint: blueprint.add_debug_data(13, b"POGO", ".rdata"))
    assert "; wrote app.pdb" in desk.ok("app.exe", "--pdb").stdout
    assert_bound(image, desk / "app.pdb")
    Expected("demo/shop").assert_found(readers.gdb, image)
    assert (13, b"POGO") in pe.Image(image.read_bytes()).debug_data()
    modules = pdb_file.dump(desk / "app.pdb", "--modules")
    assert [row.split("`")[1] for row in modules.splitlines() if row.strip().startswith("Mod ")] \
        == ["System", "Orders", "Shop", "* Linker *"]


def test_earlier_codeview_record_gives_way_only_to_a_pdb(desk):
    record = b"RSDS" + bytes(range(20)) + b"linker.pdb\0"
    image = desk.pair(adjust=lambda blueprint: blueprint.add_debug_data(2, record, ".rdata"))
    desk.ok("app.exe")
    assert pe.Image(image.read_bytes()).debug_data() == [(2, record)]
    desk.ok("app.exe", "--pdb")
    assert_bound(image, desk / "app.pdb")


def test_paths(desk):
    desk.pair()
    (desk / "out").mkdir()
    desk.ok("app.exe", "-o", "out/new.exe", "--pdb")
    assert_bound(desk / "out/new.exe", desk / "out/new.pdb")
    desk.ok("app.exe", "--pdb=out/other.pdb")
    assert_bound(desk / "app.exe", desk / "out/other.pdb")
    desk.ok("app.exe", "--pdb", "--pdb-path", r"\\server\größe.pdb")
    assert_bound(desk / "app.exe", desk / "app.pdb", r"\\server\größe.pdb")
    for path in ("app.exe", "app.map"):
        desk.refuses("app.exe", f"--pdb={path}", "--force", saying="overwrite the input")
    desk.refuses("app.exe", "-o", "x", "--pdb=./x", saying="two outputs")
    desk.refuses("app.exe", "--no-dwarf", saying="nothing to write", status=2)
    desk.refuses(".", "--pdb=x.pdb", saying="one image", status=2)


def test_is_reproducible_and_its_guid_follows_the_content(desk):
    desk.pair()
    results = []
    for options in ([], [], ["--no-dwarf"], ["--exclude", "System"]):
        desk.ok("app.exe", "--pdb", *options)
        results.append((Pdb(desk / "app.pdb").guid, desk.files()))
    assert results[0] == results[1] and len({guid for guid, _ in results}) == 3


def test_source_files_get_their_checksums(desk):
    desk.pair()
    source = desk.put("src/Orders.pas", "unit Orders;\r\n" * 50)
    desk.ok("app.exe", "--pdb", "--source-dir", "src")
    files = pdb_file.dump(desk / "app.pdb", "--files")
    assert f"(MD5: {hashlib.md5(source.read_bytes()).hexdigest().upper()})" in files
    assert "(None: ) Shop.dpr" in files


def test_excluded_unit_leaves_no_trace(desk):
    desk.pair()
    desk.ok("app.exe", "--pdb", "--exclude", "Orders")
    assert b"Orders" not in (desk / "app.pdb").read_bytes()


def test_names_are_found_through_the_hash_tables(desk):
    # Swapping whole words leaves the hash alone, so these crowd into few buckets.
    crowded = ["xx" + "".join(order) for order in itertools.permutations(
        ["Abcd", "aBCe", "_bcd", "ZZZZ", "b[cd", "Byte"])]
    names = crowded + [f"Größe{i}" for i in range(2000)] + [f"TForm{i}.Do" for i in range(9000)]
    synthetic.put_routines(desk, names)
    desk.ok("app.exe", *ONLY_PDB)
    pdb = Pdb(desk / "app.pdb")
    publics, globals_, addresses = pdb.buckets(True), pdb.buckets(False), pdb.address_map()
    assert max(map(len, publics.values())) >= len(crowded)
    for i, name in enumerate(("U." + name).encode() for name in names):
        asked = name.swapcase() if name.isascii() else name
        assert pdb_file.find_by_name(publics, asked) == (
            0x110E, struct.pack("<IIH", 2, 16 * i, 1), name)
        _, offset, module = struct.unpack("<IIH", pdb_file.find_by_name(globals_, asked)[1])
        procedure = pdb.streams[struct.unpack_from("<H", pdb.parts["modules"], 34)[0]]
        assert module == 1 and procedure.startswith(name + b"\0", offset + 39)
        assert procedure.startswith(b"\2\0\6\0", struct.unpack_from("<I", procedure, offset + 8)[0])
        assert pdb_file.find_by_address(addresses, 1, 16 * i + 15) == name


def test_name_longer_than_a_record(desk):
    image = synthetic.put_routines(desk, ["x" + "ä" * 50000, "Next"])
    desk.ok("app.exe", *ONLY_PDB)
    (long, _), (short, _) = readers.symbolizer(image, [0x1000, 0x1010])
    assert long == "U.x" + "ä" * 32510 and short == "U.Next"


# One block of lines more at each step: past one and two intervals, and a directory of one block.
@pytest.mark.parametrize("block_size, blocks", [(4096, 1024), (4096, 4096), (512, 128), (512, 512),
                                                (512, 1024), (512, 4096)])
@pytest.mark.linux
def test_sizes_on_both_sides_of_a_boundary(desk, block_size, blocks):
    def convert(line_count):
        image = synthetic.put_routines(desk, ["Run"], line_count)
        desk.ok("map2pdb", "-bind", f"-blocksize:{block_size}", "app.map")
        pdb = Pdb(desk / "app.pdb")
        pdb.assert_exact()
        assert readers.symbolizer(image, [0x1000 + line_count - 1]) == [
            ("U.Run", f"U.pas:{1 + (line_count - 1) % 9999}")]
        return pdb

    per_block = block_size // 8
    start = (blocks - 30) * per_block
    start += (blocks - 2 - convert(start).block_count) * per_block
    is_directory = blocks == block_size // 4
    steps = range(-14, 12, 3) if is_directory else range(7)
    seen = [(pdb.block_count, len(pdb.directory_blocks))
            for pdb in (convert(start + step * per_block) for step in steps)]
    if is_directory:
        assert {directory for _, directory in seen} == {1, 2}
    else:
        assert seen[0][0] <= blocks < seen[-1][0]


def test_someone_elses_file_needs_force(desk):
    image = desk.pair()
    desk.put("app.pdb", "precious")
    desk.refuses("app.exe", "--pdb", saying=["did not write", "--force"])
    desk.refuses("app.exe", "--pdb", "--dry-run", saying="did not write")
    desk.ok("app.exe", "--pdb", "--force")
    assert_bound(image, desk / "app.pdb")


def test_images_of_one_name_do_not_take_each_others_pdb(desk):
    desk.pair("delphi/win64", "app.dll")
    (desk / "app.map").rename(desk / "app.dll.map")
    desk.pair()
    assert "1 converted, 0 skipped, 1 failed" in desk.run(".", "--pdb").stdout
    desk.refuses("app.exe", "--pdb", saying="belongs to app.dll")
    assert_bound(desk / "app.dll", desk / "app.pdb")


@pytest.mark.linux
@pytest.mark.parametrize("nth", [1, 2, 3])
@pytest.mark.parametrize("was_bound", [False, True])
def test_failed_rename_leaves_the_pair_as_it_was(desk, nth, was_bound):
    desk.pair()
    if was_bound:
        desk.ok("app.exe", "--pdb", "--exclude", "System")
    before = desk.files()
    done = run("strace", "-f", "-o", "/dev/null", "-e", f"inject=/rename:error=EIO:when={nth}",
               *COMMAND, "app.exe", "--pdb", cwd=desk.path, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 1 and desk.files() == before

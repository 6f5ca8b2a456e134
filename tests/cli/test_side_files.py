"""--split, --elf, --perf-map and --read-only."""

import uuid

import pytest
from support import pe, readers
from support.desk import IS_WINDOWS
from support.expected import Expected
from support.pdb_file import Pdb
from support.tools import output

BOTH = pytest.mark.parametrize("fixture", ["delphi/lines", "delphi/win64-wide"])


@BOTH
def test_readers_follow_the_debuglink(desk, fixture):
    image = desk.pair(fixture)
    original = image.read_bytes()
    desk.ok("app.exe", "--split")
    converted = pe.Image(image.read_bytes())
    pe.assert_loadable(original, converted.data)
    assert not converted.section(".debug_info") and not converted.symbol_count
    assert converted.codeview() == pe.Image((desk / "app.debug").read_bytes()).codeview()
    for reader in (readers.gdb, readers.addr2line, readers.symbolizer):
        Expected(fixture).assert_found(reader, image)
    files = desk.files()
    assert desk.ok(".", "--split").stdout.endswith("1 converted, 0 skipped, 0 failed\n")
    desk.ok("app.map", "--split")
    assert desk.files() == files
    desk.ok("strip", "app.exe")
    assert image.read_bytes() == original


@pytest.mark.linux
@BOTH
@pytest.mark.parametrize("load_address", [0, 0x6A000000])
def test_elf_file(desk, fixture, load_address):
    image = desk.pair(fixture)
    desk.ok("app.exe", "--elf", *(["--load-address", hex(load_address)] if load_address else []))
    converted = pe.Image(image.read_bytes())
    base = load_address or converted.base
    wanted = {base + rva: fact for rva, fact in Expected(fixture).code.items() if fact[0] != "-"}
    assert readers.elf_tool(desk / "app.elf", wanted) == list(wanted.values())
    described = " ".join(output("eu-readelf", "-h", "-n", desk / "app.elf").split())
    assert ("Class: ELF64" if converted.is64 else "Class: ELF32") in described
    assert ("x86-64" if converted.is64 else "80386") in described and "little endian" in described
    assert f"Build ID: {uuid.UUID(bytes_le=converted.codeview()[0]).hex}" in described
    code = converted.sections[0]
    assert (desk / "app.elf").read_bytes()[code.at:][:code.size] == code.data[:code.size]


@pytest.mark.windows
def test_no_elf_on_windows(desk):
    desk.pair()
    desk.refuses("app.exe", "--elf", saying="Linux build", status=2)


def test_perf_map(desk):
    desk.pair()
    desk.ok("app.exe", "--perf-map=perf-1.map", "--load-address", "0x10000000")
    rows = [row.split(" ", 2) for row in (desk / "perf-1.map").read_text().splitlines()]
    assert [(int(at, 16), int(size, 16), name) for at, size, name in rows[2:]] == [
        (0x10001100, 0x60, "Orders.TOrder.Add"), (0x10001160, 0xA0, "Orders.TOrder.Total"),
        (0x10002000, 0x40, "Shop.Shop")]


SIDES = {"--split": "app.debug", "--perf-map": "app.perf-map", "--pdb": "app.pdb",
         **({} if IS_WINDOWS else {"--elf": "app.elf"})}


@pytest.mark.parametrize("option", SIDES)
def test_someone_elses_file_needs_force(desk, option):
    image = desk.pair()
    for content in (b"401000 20 jitted\n", image.read_bytes(), b"\x7fELF" + bytes(99)):
        desk.put(SIDES[option], content)
        desk.refuses("app.exe", option, saying=[SIDES[option], "--force"])
    desk.ok("app.exe", option, "--force")
    desk.ok("app.exe", option)


def test_read_only_works_on_a_signed_release(desk):
    image = desk.pair()
    image.write_bytes(pe.signed(image.read_bytes() + b"overlay"))
    before = desk.files()
    desk.ok("app.exe", "--read-only", *SIDES)
    assert desk.files().items() >= before.items() and len(desk.files()) == 2 + len(SIDES)
    Expected("demo/shop").assert_found(readers.gdb, desk / "app.debug")
    desk.refuses("app.exe", "--read-only", saying="nothing to write", status=2)


def test_read_only_takes_the_id_of_a_converted_image(desk):
    image = desk.pair()
    desk.ok("app.exe")
    image.write_bytes(pe.signed(image.read_bytes()))
    for _ in range(2):
        desk.ok("app.exe", "--read-only", *SIDES)
        assert Pdb(desk / "app.pdb").guid == pe.Image(image.read_bytes()).codeview()[0]
        Expected("demo/shop").assert_found(readers.addr2line, desk / "app.debug")
        (desk / "app.map").unlink(missing_ok=True)

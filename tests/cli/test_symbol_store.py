"""--symbol-store: an archive in which nothing is lost."""

import uuid

import pytest

from support import pe, readers
from support.pdb_file import Pdb


def stored(desk):
    return {name: data for name, data in desk.files().items() if name.startswith("store/")}


def keys_of(desk, image="app.exe"):
    """Where a symbol server looks for the PDB and for the image."""
    header = pe.Image((desk / image).read_bytes())
    guid = uuid.UUID(bytes_le=Pdb(desk / "app.pdb").guid).hex.upper()
    return (f"store/app.pdb/{guid}1/app.pdb",
            f"store/app.exe/{header.number(header.pe_at + 8):08X}{header.size:x}/app.exe")


def stamped(timestamp):
    return lambda blueprint: setattr(blueprint, "timestamp", timestamp)


def test_layout_of_a_symbol_server(desk):
    image = desk.pair(adjust=stamped(0x5F001234))
    for _ in range(2):
        assert desk.ok("app.exe", "--symbol-store", "store").stderr == ""
    pdb_key, image_key = keys_of(desk)
    assert "/5F001234" in image_key
    assert stored(desk) == {pdb_key: (desk / "app.pdb").read_bytes(), image_key: image.read_bytes()}


@pytest.mark.parametrize("timestamp", [0, 0x2A425E19])
def test_releases_whose_time_stamp_means_nothing(desk, timestamp):
    wanted = {}
    for name in (b"TOrder.Add", b"TOrder.Sub"):
        image = desk.pair(adjust=stamped(timestamp))
        original = image.read_bytes()
        desk.edit("app.map", b"TOrder.Add", name)
        assert desk.ok("app.exe", "--symbol-store", "store", "--force").stderr == ""
        wanted.update(zip(keys_of(desk), [(desk / "app.pdb").read_bytes(), image.read_bytes()]))
        desk.ok("strip", "app.exe")
        assert image.read_bytes() == original
    assert stored(desk) == wanted and len(wanted) == 4


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_two_images_with_one_key_are_both_kept(desk, force):
    image = desk.pair(adjust=stamped(0x5F001234))
    desk.ok("app.exe", "--symbol-store", "store")
    before = stored(desk)
    desk.edit("app.map", b"TOrder.Add", b"TOrder.Sub")
    assert "files the new one as" in desk.ok("app.exe", "--symbol-store", "store", *force).stderr
    assert before.items() < stored(desk).items() and image.read_bytes() in stored(desk).values()


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_stored_pdb_is_never_replaced_under_its_id(desk, force):
    desk.pair()
    desk.ok("app.exe", "--symbol-store", "store")
    before = stored(desk)
    done = desk.ok("app.exe", "--read-only", "--symbol-store", "store", "--exclude", "Shop", *force)
    assert "keeps it" in done.stderr and stored(desk) == before


def test_damaged_entry_is_replaced_only_with_consent(desk):
    desk.pair()
    desk.ok("app.exe", "--symbol-store", "store")
    before = stored(desk)
    desk.put(keys_of(desk)[0], "something else")
    desk.refuses("app.exe", "--symbol-store", "store", saying="--force")
    desk.ok("app.exe", "--symbol-store", "store", "--force")
    assert stored(desk) == before


def test_identical_images_in_one_batch(desk):
    for i in range(8):
        image = desk.pair(image=f"in/{i}/app.exe")
    for i in range(10):
        desk.ok("in", "-j8", "--symbol-store", f"store/{i}")
    assert len(stored(desk)) == 20
    assert readers.symbolizer(image, [0x1194])[0][0] == "Orders.TOrder.Total"


def test_no_batch_walks_into_a_store(desk):
    desk.pair()
    for _ in range(2):
        assert len(desk.objects(".", "--symbol-store", "store")) == 1
    before = stored(desk)
    assert len(desk.objects("strip", ".")) == 1 and stored(desk) == before

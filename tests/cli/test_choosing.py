"""--include, --exclude, --source-dir and --short-names."""

import pytest
from support import readers
from support.tools import llvm, output

UNITS = {0x1000: "System", 0x1100: "Orders", 0x2000: "Shop"}


@pytest.mark.parametrize("options, kept", [
    (["--include", "orders"], ["Orders"]),
    (["--include", "S*"], ["System", "Shop"]),
    (["--include", "sh?p; Orders,"], ["Orders", "Shop"]),
    (["--exclude", "*stem", "--exclude", "SHOP"], ["Orders"]),
    (["--include", "0002"], ["Shop"]),
    (["--exclude", "0002"], ["System", "Orders"]),
    (["--include", "[n-p,]rders;S[!y]*"], ["Orders", "Shop"]),
    (["--include", "0001", "--exclude", "Orders"], ["System"]),
])
def test_filters(desk, options, kept):
    image = desk.pair()
    said = desk.ok("app.exe", *options).stderr
    assert "have no line numbers" in said if kept == ["System"] else said == ""
    found = readers.gdb(image, UNITS)
    assert [name.split(".")[0] for name, _ in found if name != "-"] == kept
    assert {name.split(".")[0] for name in readers.coff_symbols(image).values()} == set(kept)
    assert (b"Orders" in image.read_bytes()) == ("Orders" in kept)


def test_segment_numbers_are_the_maps(desk):
    image = desk.pair("delphi/segments")
    desk.ok("app.exe", "--include", "000a")
    assert list(readers.coff_symbols(image).values()) == ["App.App"]


def test_pattern_that_matches_nothing_is_a_warning(desk):
    desk.pair()
    said = desk.ok("app.exe", "-q", "--exclude", "Sys;System;0009").stderr
    assert '"Sys" matches no unit' in said and '"0009" matches no segment' in said
    assert '"System"' not in said
    desk.refuses("app.exe", "--include", "Nothing*", saying="no routine is left")


def test_pattern_need_not_match_in_every_image(desk):
    desk.pair()
    desk.pair("delphi/win64", "tool.exe")
    assert desk.ok(".", "--exclude", "Orders").stderr == ""


def places(image, *rvas):
    return [place.replace("\\", "/") for _, place in readers.symbolizer(image, rvas)]


def test_source_dir_records_full_paths(desk):
    image = desk.pair()
    found = desk.put("src/model/ORDERS.PAS", "".join(f"line {n}\n" for n in range(1, 40)))
    desk.put("src/model/__recovery/Orders.pas", "")
    assert desk.ok("app.exe", "--source-dir", "src", "--source-dir", "src/model").stderr == ""
    orders, shop = places(image, 0x1194, 0x2000)
    assert orders.endswith(f"{found}:31") and shop == "Shop.dpr:8"


@pytest.mark.linux
def test_gdb_opens_the_source_with_no_set_up(desk):
    image = desk.pair()
    desk.put("src/Orders.pas", "".join(f"statement {n}\n" for n in range(1, 40)))
    desk.ok("app.exe", "--source-dir", "src")
    assert "statement 31" in readers.gdb_says(image, "list *0x401194")


def source(text="", line_count=200_000):
    return text + "\n" * line_count


def test_two_files_of_one_name_are_not_guessed_at(desk):
    image = desk.pair("delphi/lines")
    for name in ("src/Grid.pas", "old/Grid.pas", "a/System.Generics.Collections.pas",
                 "b/System.Generics.Collections.pas"):
        desk.put("all/" + name, source(name))
    said = desk.ok("app.exe", "--source-dir", "all").stderr
    assert said.count("warning") == 1 and "System.Generics.Collections.pas is ambiguous" in said
    grid, generic = places(image, 0x1040, 0x1080)
    assert grid.endswith("/src/Grid.pas:20") and generic == "System.Generics.Collections.pas:4100"


@pytest.mark.parametrize("folders, wanted", [
    (["a;b"], "a"), (["b", "a"], "b"), ([';gone; "b" ;a;'], "b"), (["copies"], "copies/2"),
    (["short;b"], "b"), ([".;b"], "b")])
def test_search_path(desk, folders, wanted):
    image = desk.pair()
    for folder, text in [("a", source("a")), ("b", source("b", 31).replace("\n", "\r")),
                         ("copies/1", source()), ("copies/2", source()), ("short", source("", 9))]:
        desk.put(f"{folder}/Orders.pas", text)
    assert desk.ok("app.exe", *(f"--source-dir={folder}" for folder in folders)).stderr == ""
    assert places(image, 0x1194)[0].replace("copies/1", "copies/2").endswith(
        f"/{wanted}/Orders.pas:31")


def test_file_with_too_few_lines_is_not_the_source(desk):
    image = desk.pair()
    desk.put("src/Orders.pas", source("", 20))
    assert "its line 32" in desk.ok("app.exe", "--source-dir", "src").stderr
    assert places(image, 0x1194) == ["Orders.pas:31"]


@pytest.mark.parametrize("maps, wanted", [
    (["c:/BUILD=/home/team/src"], "/home/team/src/core/Orders.pas"),
    (["C:\\bu=X", "C:\\build\\=D:\\src\\", "C:\\build=Y"], "D:\\src\\core\\Orders.pas"),
    (["C:\\build\\core="], "Orders.pas"), (["=D:\\"], "C:\\build\\core\\Orders.pas")])
def test_path_map(desk, maps, wanted):
    desk.pair()
    desk.edit("app.map", b"(Orders.pas)", b"(C:\\build\\core\\Orders.pas)")
    desk.ok("app.exe", "--pdb", *(f"--path-map={each}" for each in maps))
    assert f'"{wanted}"'.replace("\\", "\\\\") in output(llvm("llvm-dwarfdump"), "--debug-line",
                                                         desk / "app.exe")
    assert wanted in output(llvm("llvm-pdbutil"), "dump", "--files", desk / "app.pdb")
    desk.refuses("app.exe", "--path-map", "C:\\build", saying="OLD=NEW", status=2)


def test_path_map_applies_to_what_was_found(desk):
    image = desk.pair()
    desk.put("src/Orders.pas", source())
    desk.ok("app.exe", "--source-dir", "src", "--path-map", "=/lib")
    folder = places(image, 0x1194)[0].removesuffix("/src/Orders.pas:31")
    assert places(image, 0x2000) == ["/lib/Shop.dpr:8"]
    desk.ok("app.exe", "--source-dir", "src", "--path-map", folder + "=/mine")
    assert places(image, 0x1194) == ["/mine/src/Orders.pas:31"]


def test_namesake_in_another_folder_is_not_taken(desk):
    image = desk.pair()
    desk.edit("app.map", b"(Orders.pas)", b"(core\\Util.pas)")
    desk.edit("app.map", b"(Shop.dpr)", b"(ui\\Util.pas)")
    desk.put("src/core/Util.pas", source())
    desk.ok("app.exe", "--source-dir", "src")
    core, ui = places(image, 0x1194, 0x2000)
    assert core.endswith("/src/core/Util.pas:31") and ui == "ui/Util.pas:8"


def test_source_dir_must_exist(desk):
    desk.pair()
    desk.refuses("app.exe", "--source-dir", "gone", saying="no such folder")


@pytest.mark.parametrize("full, short", [
    ("{System.Generics.Collections}TList<Orders.TOrder>.Add", "TList<TOrder>.Add"),
    ("{A.B}TMap<System.string,A.B.TPair<Orders.TOrder.TLine,Vcl.Forms.TForm>>.TKeys.Get",
     "TMap<string,TPair<TOrder.TLine,TForm>>.TKeys.Get"),
    ("TOrder.Each<System.Integer>$ActRec.$0$Body", "TOrder.Each<Integer>.anonymous_0"),
])
def test_short_names(desk, full, short):
    image = desk.pair()
    desk.edit("app.map", b"TOrder.Add", full.encode())
    desk.ok("app.exe", "--short-names")
    assert readers.addr2line(image, [0x1100])[0][0] == "Orders." + short


def test_source_dir_makes_one_file_of_its_spellings(desk):
    desk.pair()
    desk.edit("app.map", b"Shop(Shop.dpr)", b"Shop(ORDERS.PAS)")
    desk.put("src/Orders.pas", source())
    desk.ok("app.exe", "--pdb", "--source-dir", "src")
    names = output(llvm("llvm-pdbutil"), "dump", "--string-table", desk / "app.pdb")
    assert names.count("Orders.pas") == 1


@pytest.mark.parametrize("folder, shipped", [
    ("C:\\Users\\mlopez\\shop\\", "shop\\"), ("d:/documents and settings/mlopez/", ""),
    ("\\\\files\\c$\\Users\\mlopez\\", ""), ("..\\..\\Users\\mlopez\\a\\", "a\\"),
    ("Z:\\home\\mlopez\\", ""), ("/home/mlopez/src/", "src/"), ("/mnt/c/Users/mlopez/", ""),
    ("C:\\shop\\Users\\Forms\\", "C:\\shop\\Users\\Forms\\"), ("Users\\Forms\\", "Users\\Forms\\")])
def test_image_does_not_name_the_developer(desk, folder, shipped):
    image = desk.pair()
    desk.edit("app.map", b"(Orders.pas)", f"({folder}Orders.pas)".encode())
    desk.ok("app.exe", "--pdb", "--split", "-o", "split.exe")
    desk.ok("app.exe")
    assert b"mlopez" not in image.read_bytes() + (desk / "split.exe").read_bytes()
    assert places(image, 0x1194) == [shipped.replace("\\", "/") + "Orders.pas:31"]
    for side_file in ("split.pdb", "split.debug"):
        assert desk.lookup(side_file, [0x1194])[0][1] == f"{folder}Orders.pas:31"

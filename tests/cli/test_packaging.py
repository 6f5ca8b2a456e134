"""Installed copies, release archives, and the recipes for other people's builds."""

import os
import re
import tarfile
import zipfile
from xml.etree import ElementTree

import pytest
from support import readers
from support.desk import Desk
from support.tools import BUILD, ROOT, output, run

pytestmark = pytest.mark.packaging

# A make that runs these tests must not pass its own options on.
ALONE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


def make(folder, *words):
    return output("make", *words, cwd=folder, env=ALONE)


def assert_converted(image):
    assert readers.symbolizer(image, [0x1194]) == [("Orders.TOrder.Total", "Orders.pas:31")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    make(ROOT, "install", f"DESTDIR={stage}", "PREFIX=/opt/m2d")
    return stage / "opt/m2d"


@pytest.fixture(scope="module")
def release():
    return "map2dwarf-" + output(BUILD / "map2dwarf", "--version").split()[1]


def test_example_builds_against_the_installed_library(desk, installed):
    flags = output("pkg-config", "--cflags", "--libs", f"--define-variable=prefix={installed}",
                   "map2dwarf", env={"PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")})
    output("cc", "-std=c11", "-Wall", "-Werror", installed / "share/map2dwarf/example.c",
           *flags.split(), "-o", desk / "example")
    image = desk.pair()
    assert output(desk / "example", image) == f"{image}: 5 routines\n"
    assert_converted(image)


def test_library_exports_only_its_own_names_and_shares_no_state(installed):
    symbols = re.findall(r"^\w+ (\w) (\S+)$", output("nm", installed / "lib/libmap2dwarf.a"), re.M)
    assert {name[:4] for kind, name in symbols if kind.isupper()} == {"m2d_"}
    table = output("readelf", "-sW", installed / "lib/libmap2dwarf.a")
    per_thread = set(re.findall(r" TLS .* (\S+)$", table, re.M))
    assert {name for kind, name in symbols if kind in "bB"} <= per_thread


def test_manual_and_completion_know_every_option(installed):
    program = installed / "bin/map2dwarf"
    options = set(re.findall(r"--[a-z-]+", output(program, "--help")))
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", "-rLL=999n",
               installed / "share/man/man1/map2dwarf.1")
    assert page.stderr == "" and options == set(re.findall(r"--[a-z-]+", page.stdout))

    def complete(word):
        script = f'. "$1"; COMP_WORDS=(x {word}); COMP_CWORD=1; _map2dwarf "$2"; echo $' \
                 '{COMPREPLY[*]}'
        return output("bash", "-c", script, "-",
                      installed / "share/bash-completion/completions/map2dwarf", program).split()

    assert set(complete("--")) == options and complete("stri") == ["strip"]


MAKEFILE = """
MAP2DWARF_IMAGES = bin/a.exe bin/b.dll
include map2dwarf.mk
all: $(MAP2DWARF_IMAGES)
bin/%: linked/%
\tmkdir -p bin && cp $(basename $<).map $< bin/
"""


def test_make_target(desk, installed):
    def converted(*words):
        said = make(desk.path, "-j4", "-I", installed / "include", *words,
                    f"MAP2DWARF={installed}/bin/map2dwarf")
        return sorted(re.findall(r"^bin/(\S+): \d+ unit", said, re.M))

    def make_newer(name):
        for path in desk.path.rglob("*"):
            os.utime(path, (path.stat().st_mtime - 60,) * 2)
        (desk / name).touch()

    desk.put("Makefile", MAKEFILE)
    desk.pair(image="linked/a.exe")
    desk.pair(image="linked/b.dll")
    assert converted("symbols") == ["a.exe", "b.dll"]
    assert_converted(desk / "bin/b.dll")
    assert converted("symbols") == [] == converted("-q", "symbols")
    make_newer("linked/a.exe")
    assert converted() == [] and converted("symbols") == ["a.exe"]
    make_newer("bin/b.map")
    assert converted("symbols") == ["b.dll"]
    make_newer("Makefile")
    for wanted in (["a.exe", "b.dll"], []):
        assert converted("symbols", "MAP2DWARF_FLAGS=--exclude 'System;Shop'") == wanted


PROJECT = """\
<Project ToolsVersion="4.0" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <PropertyGroup>
    <OutputPath>Win32 Debug/app.exe</OutputPath>
    <DCC_UnitSearchPath>gone;../library units/</DCC_UnitSearchPath>
    <BuildDependsOn>Link</BuildDependsOn>
  </PropertyGroup>
  <Import Project="%s"/>
  <Target Name="Link"><Message Text="map setting $(DCC_MapFile) $(ILINK_MapFileType)"/></Target>
  <Target Name="Build" DependsOnTargets="$(BuildDependsOn)"/>
</Project>"""


def test_msbuild_targets_on_a_mock_project(desk, installed):
    def build(*words):
        return run("xbuild", "app.dproj", "/t:Build", *words, cwd=desk.path,
                   env={"PATH": f"{installed}/bin:{os.environ['PATH']}"})

    source = desk.put("library units/Orders.pas", "\n" * 40)
    desk = Desk(desk / "project")
    desk.put("app.dproj", PROJECT % (installed / "share/map2dwarf/map2dwarf.targets"))
    image = desk.pair(image="Win32 Debug/app.exe")
    original = image.read_bytes()
    for setting in ("Map2DwarfEnabled=false", "Platform=Android64", "Platform=Linux64"):
        assert build(f"/p:{setting}").returncode == 0 and image.read_bytes() == original
    assert "map setting 3 DetailedSegments" in build("/p:Platform=Win32").stdout
    assert readers.symbolizer(image, [0x1194])[0][1] == f"{source}:31"
    assert build("/p:Map2DwarfSourceDirs=none").returncode == 0
    assert_converted(image)
    (desk / "Win32 Debug/app.map").unlink()
    assert build().returncode != 0


def test_msbuild_targets_use_nothing_newer_than_msbuild_2():
    project = ElementTree.parse(ROOT / "packaging/map2dwarf.targets").getroot()
    (target,) = project.findall("{*}Target")
    assert set(target.attrib) <= {"Name", "Condition", "DependsOnTargets"}
    assert not target.findall("{*}PropertyGroup") + target.findall("{*}ItemGroup")


def test_tarball_builds_passes_its_tests_and_installs(desk, release):
    make(ROOT, "dist")
    with tarfile.open(BUILD / f"{release}.tar.gz") as archive:
        archive.extractall(desk.path)
    output("sh", "-c", "autoconf && ./configure --prefix=\"$1\"", "-", desk / "usr",
           cwd=desk / release)
    assert "Failures: 0" in make(desk / release, "-j2", "check", "install")
    image = desk.pair()
    output(desk / "usr/bin/map2dwarf", image)
    assert_converted(image)


def test_windows_zip_holds_the_program_and_its_notices(release):
    make(ROOT, "dist-windows")
    folder = zipfile.Path(BUILD / f"{release}-windows.zip", f"{release}-windows/")
    assert (folder / "map2dwarf.exe").read_bytes() == (BUILD / "windows/map2dwarf.exe").read_bytes()
    notices = re.findall(r"`(\S+\.txt)`", (folder / "NOTICES.md").read_text())
    assert sorted(notices) == sorted(path.name for path in (folder / "notices").iterdir()) != []
    assert (folder / "LICENSE").exists() and (folder / "map2dwarf.targets").exists()

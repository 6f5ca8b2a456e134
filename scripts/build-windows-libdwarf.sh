#!/bin/bash
# build-windows-libdwarf.sh FOLDER HOST: builds libdwarf for Windows from Debian's source package, and
# leaves its headers in FOLDER/include, the library in FOLDER/lib and the source in FOLDER/source.
# It needs no root, and leaves the system's package lists alone.
set -euo pipefail
rm -rf "$1"
mkdir -p "$1"/{apt/lists/partial,apt/sources,source,work,include,lib}
cd "$1"

list=/etc/apt/sources.list.d/debian.sources
[[ ! -e $list ]] || sed 's/^Types:.*/Types: deb-src/' "$list" >apt/sources/debian.sources
[[ ! -e /etc/apt/sources.list ]] || sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >apt/sources/main.list
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/sources"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
(cd source && "${apt[@]}" source --download-only dwarfutils >/dev/null)

tar -xf source/*.orig.tar.?z -C work --strip-components=1
cd work
library=libdwarf
[[ ! -d src/lib/libdwarf ]] || library=src/lib/libdwarf
{
    ./configure --host="$2" --disable-libelf --disable-shared --enable-static CFLAGS=-O2 &&
        make -j"$(nproc)" -C "$library"
} >build.log 2>&1 || { tail -n 30 build.log && false; }
cp "$library"/{dwarf,libdwarf}.h ../include
cp "$library/.libs/libdwarf.a" ../lib

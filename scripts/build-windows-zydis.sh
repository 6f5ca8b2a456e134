#!/bin/bash
# build-windows-zydis.sh FOLDER HOST: builds Zydis' decoder for Windows from Debian's source packages,
# and leaves its headers in FOLDER/include and the library in FOLDER/libzydis.a.
# It needs no root, and leaves the system's package lists alone.
set -euo pipefail
rm -rf "$1"
mkdir -p "$1"/{apt/lists/partial,apt/sources,zydis,zycore-c,include}
cd "$1"

# Debian's own list, which mmdebstrap gives a number in front.
for list in /etc/apt/sources.list.d/*{debian,main}.sources; do
    [[ ! -e $list ]] || sed 's/^Types:.*/Types: deb-src/' "$list" >"apt/sources/${list##*/}"
done
[[ ! -e /etc/apt/sources.list ]] || sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >apt/sources/main.list
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/sources"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
for package in zydis zycore-c; do
    "${apt[@]}" source --download-only "$package" >/dev/null
    tar -xf "$package"_*.orig.tar.?z -C "$package" --strip-components=1
    cp -r "$package"/include/* include
done

"$2-gcc" -O2 -c -Iinclude -Izydis/src -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD \
    zydis/src/{Decoder,DecoderData,Register,SharedData,String}.c
"$2-ar" rcs libzydis.a ./*.o

#!/bin/bash
# build-pascal-compilers.sh FOLDER: makes FOLDER/win32 and FOLDER/win64, Free Pascal compilers for
# Windows, from Debian's native compiler and its source. The native one can target Win64 itself;
# Win32 needs a compiler for i386. Each gets the few units that the tests' programs use.
set -euo pipefail
version=3.2.2
source=/usr/share/fpcsrc/$version
native=$(echo /usr/lib/*/fpc/$version)
mkdir -p "$1/work"
cd "$1"
here=$PWD

compile_for_linux() {
    "$native/ppcx64" -n -v0 -Sg -Fu"$native/units/x86_64-linux/rtl" -FE"$here/work" "$@"
}

# make_compiler SYSTEM PROCESSOR PROGRAM
make_compiler() {
    local rtl=$source/rtl includes=() folder unit
    mkdir -p "units-$1"
    cat >"$1" <<EOS
#!/bin/sh
exec "$3" -n -v0 -T$1 -Sgic -Fu"$here/units-$1" "\$@"
EOS
    chmod +x "$1"
    for folder in "$1" win win/wininc inc "$2" objpas; do
        includes+=(-Fi"$rtl/$folder")
    done
    "./$1" -O2 -CX -Ur -FU"units-$1" "${includes[@]}" -Us "$rtl/$1/system.pp"
    for unit in objpas/objpas.pp inc/fpintres.pp "$1"/sysinit{,pas}.pp inc/strings.pp \
        "$1"/windows.pp inc/{exeinfo,lineinfo,lnfodwrf}.pp; do
        [[ ! -e $rtl/$unit ]] || "./$1" -O2 -CX -Ur -FU"units-$1" "${includes[@]}" "$rtl/$unit"
    done
}

# The compiler's messages are a generated file, which the source package lacks.
compile_for_linux "$source/compiler/utils/msg2inc.pp"
(cd work && ./msg2inc "$native/msg/errore.msg" msg msg >/dev/null)
compile_for_linux -di386 -dGDB -Fiwork -o"$here/work/ppc386" -Fi"$source/compiler"{,/i386,/x86} \
    -Fu"$source/compiler/"{i386,x86,systems} "$source/compiler/pp.pas"

make_compiler win64 x86_64 "$native/ppcx64" >win64.log
make_compiler win32 i386 "$here/work/ppc386" >win32.log

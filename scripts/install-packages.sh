#!/bin/bash
# Installs the Debian packages that are missing from the named groups: build, test, windows,
# recipes, measure and lint.
set -euo pipefail

packages_of() {
    case $1 in
    build) echo gcc libstdc++-12-dev libc6-dev make pkg-config libxxhash-dev libmd-dev libzydis-dev libelf-dev zlib1g-dev ;;
    test) echo check python3-pytest llvm-19 binutils-mingw-w64-x86-64 gdb-multiarch strace elfutils \
        gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32 libdwarf-dev ;;
    windows) echo g++-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32 wine wine64 wine32:i386 zip \
        libz-mingw-w64-dev clang-19 lld-19 lldb-19 fp-compiler-3.2.2 fp-units-rtl-3.2.2 fpc-source-3.2.2 ;;
    recipes) echo mono-xbuild autoconf groff-base mmdebstrap ;;
    measure) echo time clang-19 libclang-rt-19-dev ;;
    lint) echo clang-format clang-tidy shellcheck flake8 ;;
    *) echo "unknown group of packages: $1" >&2 && return 2 ;;
    esac
}

if ! command -v apt-get >/dev/null; then
    echo "This installs Debian's packages. Elsewhere, install the equivalents that $0 lists." >&2
    exit 1
fi

missing=()
for group in "$@"; do
    packages=$(packages_of "$group")
    for package in $packages; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}"
[[ ${missing[*]} != *:i386* ]] || "${as_root[@]}" dpkg --add-architecture i386
# One unreachable source of some other software must not stop the installation.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}"

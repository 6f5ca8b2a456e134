#!/bin/bash
# demo.sh PROGRAM FOLDER: converts the bundled example, and asks addr2line before and after.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
program=$(realpath "$1")
mkdir -p "$2"
cd "$2"

show() {
    printf '\n$ %s\n' "$(basename "$1") ${*:2}"
    "$@"
}

cp "$root/fixtures/demo/shop.map" .
PYTHONPATH=$root/tests "${PYTHON:-python3}" -B -m support.stand_in shop.map shop.exe
show x86_64-w64-mingw32-addr2line -pfe shop.exe 0x401194
show "$program" shop.exe
show x86_64-w64-mingw32-addr2line -pfe shop.exe 0x401194

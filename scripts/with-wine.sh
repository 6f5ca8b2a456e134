#!/bin/bash
# Runs a command with a Wine prefix of the project's own, whose services stay up until it ends.
set -euo pipefail
WINEPREFIX=$(cd "$(dirname "$0")/.." && pwd)/build/wine
export WINEPREFIX WINEDEBUG=-all,err+virtual WINEDLLOVERRIDES='mscoree,mshtml='
unset DISPLAY
mkdir -p "$WINEPREFIX"
trap 'wineserver -k; wineserver -w' EXIT
wineserver -p
LC_ALL=C.UTF-8 wineboot >"$WINEPREFIX/boot.log" 2>&1 </dev/null
"$@"

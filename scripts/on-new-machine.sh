#!/bin/bash
# on-new-machine.sh COMMAND: runs a shell command in a copy of this tree, inside a minimal Debian that
# has only `make` and this machine's package sources. So a command that passes needs nothing but what
# it installs, whatever else this machine has. Needs root and mmdebstrap.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

sources=()
for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources; do
    [[ ! -s $list ]] || sources+=("$list")
done
apt-config dump | grep '^Acquire::\(http\|https\|Retries\)' >"$work/apt.conf" || true
# shellcheck disable=SC1091
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mmdebstrap --quiet --variant=apt --include=make,ca-certificates --aptopt="$work/apt.conf" \
    --dpkgopt=force-unsafe-io "$release" "$root" "${sources[@]}"
cp /etc/resolv.conf /etc/hosts "$root/etc"
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs"

mkdir "$root/map2dwarf"
tar -c --exclude=./build --exclude=./.git --exclude=./config.mk . | tar -x -C "$root/map2dwarf"

# The mounts end with their namespace, before the folder is removed.
# shellcheck disable=SC2016
unshare --mount sh -ec '
    mount --rbind /dev "$1/dev"
    mount --rbind /proc "$1/proc"
    exec chroot "$1" env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root WERROR=1 \
        MAKEFLAGS="-j$(nproc)" sh -ec "cd /map2dwarf; $2"' - "$root" "$1"

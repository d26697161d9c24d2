#!/usr/bin/env bash
# install_test.sh BUILD   Installs a build, and uses it from another folder with a cold cache.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first place" >/dev/null
mv "$work/first place" "$work/prefix"
cd "$work"
export YASPS_CACHE=$work/cache

prefix/bin/yasps-sim --version | grep '^back ends: cpu'
prefix/bin/yasps-sim prefix/share/yasps/scenes/chain.yaml --frames 2
test -s output/chain/frame_00002.obj

"$here/installed_headers_test.sh" prefix
cmake -S prefix/share/yasps/examples/mixed_bodies -B example -G Ninja "-DCMAKE_PREFIX_PATH=$work/prefix"
cmake --build example
example/mixed_bodies

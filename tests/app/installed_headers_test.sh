#!/usr/bin/env bash
# installed_headers_test.sh PREFIX   Checks that the installed headers are just those that the installed manual
# and examples name, with what those include, and that each compiles with nothing but the installed tree.
set -euo pipefail
cd "$1/include/yasps"
compiler=("${CXX:-c++}" -std=c++20 -I. -x c++)
header='\b(engine|formats)/[a-z0-9_/]+\.(h|cuh)\b'

mapfile -t named < <(grep -rhoE "$header" ../../share/doc/yasps/docs/api.md ../../share/yasps/examples | sort -u)
needed=$("${compiler[@]}" -MM "${named[@]}" | grep -oE "$header" | sort -u)
installed=$(find . -type f -printf '%P\n' | sort)
diff --label needed --label installed -u <(echo "$needed") <(echo "$installed")

xargs -P "$(nproc)" -I HEADER "${compiler[@]}" -fsyntax-only -include HEADER /dev/null <<<"$installed"

#!/usr/bin/env bash
# usage: same-and-replays.sh c|c++ ARGUMENTS...
# Builds a program that uses race.h with and without tracing. Their serial results must agree, and the
# traced one's races must replay.
set -euo pipefail
suffix=${1#c}
shift
"clang$suffix" "$@" -o plain
"pclang$suffix" -fparallel-trace "$@" -o traced
./plain serial >plain.out
PARTRACE_OPTIONS=keep=failed ./traced serial | diff plain.out -
python3 "$(dirname "$0")/../../tools/replays.py" --records 1 ./traced

#!/bin/sh
# usage: alone.sh FOLDER
# Replays each rank of FOLDER/trace-1 alone, from the payloads that the recording stored, while mpirun is broken.
# Together they must print the recording's lines.
set -eu
for payload in "$1"/trace-1/rank-*.payload; do
  rank=${payload##*-}
  partrace replay --launcher false --rank "${rank%.payload}" "$1/trace-1"
done >"$1/alone.out"
sort "$1/record-1.out" >"$1/sorted.out"
sort "$1/alone.out" | diff "$1/sorted.out" -

#!/bin/sh
# usage: seal.sh OUTPUT KEEP_DEBUG_INFO OBJECT... -- ARCHIVE...
# Links the runtime into one object that shows a program only its ABI and its wrappers, so that nothing in it
# or in the archives can clash with the program's own symbols. Writes the wrappers' dynamic list beside it.
set -eu
output=$1
strip=--strip-debug
[ "$2" = 0 ] || strip=
shift 2
scratch=$output.parts
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT

for file; do
  [ "$file" = -- ] && break
  readelf --syms --wide "$file"
done | awk '($5 == "GLOBAL" || $5 == "WEAK") && $7 != "UND" { print $6, $8 }' | sort -u >"$scratch/symbols"
awk '$1 == "DEFAULT" || $2 ~ /^__partrace_/ { print $2 }' "$scratch/symbols" >"$scratch/kept"
awk 'BEGIN { print "{" } $1 == "DEFAULT" && $2 !~ /^__partrace_/ { print "  " $2 ";" } END { print "};" }' \
  "$scratch/symbols" >"${output%.o}.exports"

for file; do
  shift
  [ "$file" = -- ] || set -- "$@" "$file"
done
ld -r --force-group-allocation -z noexecstack -o "$scratch/whole.o" "$@"
# Debuggers tell the runtime's frames from the program's by the section.
objcopy $strip --rename-section .text=partrace_text --keep-global-symbols="$scratch/kept" "$scratch/whole.o" "$output"
# A breakpoint on the program's `start` must not also stop in ours.
nm --defined-only "$output" | awk '$2 == "t" { print $3, "partrace_" $3 }' | sort -u >"$scratch/renamed"
objcopy --redefine-syms="$scratch/renamed" "$output"

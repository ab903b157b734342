#!/bin/sh
# Usage: status.sh N COMMAND...
# Runs COMMAND and succeeds only if its exit status is N; death by a signal counts as 128 + its number.
expected=$1
shift
"$@"
actual=$?
if [ "$actual" -ne "$expected" ]; then
  echo "status.sh: $1 exited with $actual, not $expected" >&2
  exit 1
fi

#!/bin/bash
# Usage: kill-in.sh PROGRAM ARGUMENT CALL...
# Runs the program, and kills it once its threads are in just these calls, which are given in sorted order.
rm -f partrace/latest
"$1" "$2" &
shift 2
until [ "$(partrace stacks 2>&1 | sed -nE 's/^  threads? [0-9,-]+: (in )?(\w+).*/\2/p' | sort -u | xargs)" = "$*" ]; do
  sleep 0.05
done
kill -9 $!
wait $!
[ $? = 137 ]

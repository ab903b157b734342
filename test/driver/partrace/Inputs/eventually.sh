#!/bin/bash
# Usage: eventually.sh 'COMMAND'
# Waits for a job in the background to reach the state in which the shell command succeeds.
set -o pipefail
while ((SECONDS < 90)); do
  eval "$1" 2>/dev/null && exit
  sleep 0.2
done
eval "$1"

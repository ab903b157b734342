#!/usr/bin/env bash
# Usage: demo.sh FOLDER
# Compiles, records, replays and exports primes.c in FOLDER, with pclang and partrace from PATH.
set -euo pipefail

examples=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
mkdir -p "${1:?usage: demo.sh FOLDER}"
cd "$1"
cp "$examples/primes.c" .

# The ranks share this machine, which may have fewer cores than they have threads.
export OMPI_MCA_btl=self,vader OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
((EUID != 0)) || export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset PARTRACE_OPTIONS

step() { printf '\n== %s\n' "$*"; }

# Shows a command and its output, and leaves that in $output.
run() {
  echo "\$ $*"
  output=$("$@")
  [[ -z $output ]] || echo "$output"
}

fail() {
  echo "demo: $*" >&2
  exit 1
}

step "Compile a program with a data race, in $PWD"
run pclang -fparallel-trace --mpi -O2 -g primes.c -o primes

step "Run it as usual. Each run is recorded, and the answers differ"
run mpirun -n 3 ./primes
recorded=$output
trace=partrace/$(readlink partrace/latest)
for _ in {1..20}; do
  run mpirun -n 3 ./primes
  [[ $output == "$recorded" ]] || break
done
[[ $output != "$recorded" ]] || fail "every run gave the same answer, so a replay would show nothing."

step "Replay the first run. The same threads lose the same updates, every time"
for _ in 1 2; do
  run partrace replay "$trace"
  [[ $output == "$recorded" ]] || fail "the replay differs from its recording, which is a bug in pclang."
done

step "Export its timeline"
run partrace export --format chrome -o primes.json "$trace"
run partrace export --format paraver -o primes.prv "$trace"

step "What to open"
cat <<END
In Perfetto (https://ui.perfetto.dev, "Open trace file"):  $PWD/primes.json
In Paraver:                                                $PWD/primes.prv
Select a slice to see its source line. The race is in count_chunk, in primes.c.

For pclang and partrace:  export PATH=$(printf %q "$(dirname "$(command -v pclang)")"):\$PATH
Then find the race:       partrace check $(printf %q "$PWD/$trace")
Or look at the run:       partrace view $(printf %q "$PWD/$trace")
END

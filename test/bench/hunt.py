#!/usr/bin/env python3
"""Measures how often rare bugs strike in plain runs and under chaos.

pclang comes from PATH. Run it on an idle machine, since load makes plain runs fail too.
"""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

INPUTS = Path(__file__).resolve().parents[1] / "driver/hunt/Inputs"
BUGS = {"rare": ["locked", "pointer", "order", "deadlock"], "overtaking": ["receive", "probe", "waitany"]}
CHAOS_JOBS = 6


def fails(command, scratch, options):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        environment = {**os.environ, "TMPDIR": folder, "PARTRACE_OPTIONS": options}
        bounded = ["timeout", "--kill-after=2", "8", *command]
        return subprocess.run(bounded, cwd=folder, env=environment, capture_output=True, check=False).returncode != 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=int, default=500, metavar="N", help="plain runs of each bug")
    parser.add_argument("--chaos", type=int, default=100, metavar="N", help="runs under chaos")
    options = parser.parse_args()
    print(f"| Bug | Failures in {options.plain} plain runs | In {options.chaos} under chaos |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CHAOS_JOBS) as pool:
        for name, bugs in BUGS.items():
            uses_mpi = name == "overtaking"
            launcher = ["mpirun", "-n", "3"] if uses_mpi else []
            compiler = ["pclang", "-O2", *(["--mpi"] if uses_mpi else []), INPUTS / f"{name}.c", "-o"]
            plain, traced = f"{scratch}/plain", f"{scratch}/traced"
            subprocess.run([*compiler, plain], check=True)
            subprocess.run([*compiler, traced, "-fparallel-trace"], check=True)
            for bug in bugs:
                unaided = sum(fails([*launcher, plain, bug], scratch, "") for _ in range(options.plain))
                seeds = [f"chaos={seed}" for seed in range(options.chaos)]
                found = sum(pool.map(partial(fails, [*launcher, traced, bug], scratch), seeds))
                print(f"| {bug} | {unaided} | {found} |", flush=True)


if __name__ == "__main__":
    main()

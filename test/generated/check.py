#!/usr/bin/env python3
"""Compiles, records and replays the generated programs of a range of seeds.

pclang and partrace come from PATH. A seed that fails keeps its program, traces and outputs in
seed-N in the current folder. The seed also chooses the compiler's flags.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from generate import add_kinds_option, generate

HERE = Path(__file__).resolve().parent
FLAGS = [
    "-O0",
    "-O1",
    "-O2",
    "-O3 -march=native",
    "-O2 -fPIC -mcx16 -fno-builtin",
    "-O2 -flto",
    "-Os -D_FORTIFY_SOURCE=2",
    "-O3 -march=native -ffast-math -flto=thin",
]


def check(seed, arguments):
    """Returns whether the seed's program replays; the tools that it runs print why not."""
    folder = Path(f"seed-{seed}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "program.c").write_text(generate(seed, arguments.kinds))
    flags = FLAGS[seed % len(FLAGS)]
    compiler = ["pclang", "-fparallel-trace", *flags.split(), "-D_GNU_SOURCE", "-fno-strict-aliasing", "-w"]
    commands = [
        [*compiler, "-I", HERE / "Inputs", "program.c", HERE / "Inputs/racy.c", "-latomic", "-o", "program"],
        [sys.executable, HERE.parent / "tools/replays.py", "--records", str(arguments.records), "./program"],
    ]
    passed = all(subprocess.call(command, cwd=folder, stdout=subprocess.DEVNULL) == 0 for command in commands)
    print(f"seed {seed} ({flags}): {'replays' if passed else f'FAILED, see {folder}'}", flush=True)
    if passed:
        shutil.rmtree(folder)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--records", type=int, default=2, metavar="N", help="recordings of each program")
    add_kinds_option(parser)
    arguments = parser.parse_args()
    results = [check(seed, arguments) for seed in range(arguments.first, arguments.last + 1)]
    print(f"{sum(results)} of {len(results)} programs replay")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

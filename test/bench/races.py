#!/usr/bin/env python3
"""Compares a race check with ThreadSanitizer's run of the same kernel, and prints the table of docs/races.md.

pclang and partrace come from PATH. The check is `partrace check --only data-race`, with its replay; memory is the
peak of the largest process. A figure is the median of the rounds' ratios, followed by their range.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from measure import Figure, alternate, geometric_mean, median_seconds, print_table, run, time_ratio
from programs import THREADED, Program

MIB = 1 << 20


def measure_kernel(program, options):
    """Returns the ratios of time and of memory, and the cells that lead to them."""
    program.run("full", options.threads, options.percent)
    recording = program.trace.rename(program.scratch / f"{program.name}.trace")
    runs = alternate(
        {
            "check": partial(run, ["partrace", "check", "--only", "data-race", recording]),
            "tsan": partial(program.run, "tsan", options.threads, options.percent),
        },
        options.rounds,
    )
    peaks = {name: Figure([each.peak_bytes for each in results]).median for name, results in runs.items()}
    ratios = [time_ratio(runs["check"], runs["tsan"]), Figure([peaks["check"] / peaks["tsan"]])]
    return ratios, [program.name, f"{median_seconds(runs['tsan']):.2f}", f"{peaks['tsan'] / MIB:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="*", default=THREADED, metavar="KERNEL")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--percent", type=int, default=100, help="of each kernel's usual work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = [measure_kernel(Program(name, Path(scratch)), options) for name in options.kernels]
    means = [geometric_mean(column) for column in zip(*(ratios for ratios, _ in results), strict=True)]
    print_table(
        "A race check against ThreadSanitizer",
        ["Kernel", "TSan, s", "TSan, MiB", "Check / TSan, time", "Check / TSan, memory"],
        [*([*cells, *ratios] for ratios, cells in results), ["Geometric mean", "", "", *means]],
    )


if __name__ == "__main__":
    main()

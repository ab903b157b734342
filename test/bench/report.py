#!/usr/bin/env python3
"""Measures partrace report on generated traces, for docs/scale.md. partrace and generate-trace come from PATH."""

import argparse
import json
import resource
import tempfile
from pathlib import Path

from measure import print_table, run

CASES = [("one core", [], "1"), ("all cores", [], ""), ("one core, --critical-path", ["--critical-path"], "1")]


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(trace, options, jobs):
    before = cpu_seconds()
    result = run(["partrace", "report", "--json", "--top=10", *options, trace], PARTRACE_JOBS=jobs)
    cpu = cpu_seconds() - before
    millions = json.loads(result.stdout)["summary"]["events"] / 1e6
    figures = [f"{result.seconds:.2f}", f"{cpu:.2f}", f"{millions / cpu:.1f}", f"{result.peak_bytes / 2**20:.0f}"]
    return [f"{millions:.0f}", *figures]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=float, default=1e8, metavar="N", help="of the larger trace")
    parser.add_argument("--ranks", type=int, default=1024, metavar="N")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for events in options.events / 10, options.events:
            trace = Path(scratch, str(events))
            run(["generate-trace", "ranks", options.ranks, events, trace])
            rows += [[name, *measure(trace, *how)] for name, *how in CASES]
    heading = ["Run", "Million events", "Seconds", "CPU seconds", "Million events a CPU second", "Largest process, MiB"]
    print_table(f"partrace report on {options.ranks} ranks", heading, rows)


if __name__ == "__main__":
    main()

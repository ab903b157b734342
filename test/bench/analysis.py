#!/usr/bin/env python3
"""Measures how reading, reporting and exporting scale, and how well clocks are corrected.

The build's bin folder must be on PATH. The largest exports need about 50 bytes of disk for each event, twice.
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from measure import print_table, run

MODEL_TESTS = Path(__file__).resolve().parent.parent / "viewer-export/model/Inputs"
sys.path.append(str(MODEL_TESTS))
import clock_error  # noqa: E402

WORKERS = 1024
SUFFIXES = {"perfetto": "pftrace", "chrome": "json", "paraver": "prv", "paje": "paje", "otf2": "otf2"}


def command_for(job, trace):
    if job == "read":
        return ["read-model", "count", trace]
    if job == "report":
        return ["partrace", "report", trace]
    output = f"out/trace.{SUFFIXES[job]}" if job in ("paraver", "paje", "otf2") else "/dev/null"
    return ["partrace", "export", "--format", job, "-o", output, trace]


def measure_job(job, trace):
    """CPU seconds and peak bytes."""
    Path("out").mkdir()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = run(command_for(job, trace), PARTRACE_JOBS="1").peak_bytes
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    shutil.rmtree("out")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def measure_scale(options):
    rows = []
    for shape in options.shapes:
        run(["generate-trace", shape, WORKERS, options.events / 10, f"{shape}-small"])
        run(["generate-trace", shape, WORKERS, options.events, f"{shape}-large"])
        for job in options.jobs:
            small, _ = measure_job(job, f"{shape}-small")
            large, peak = measure_job(job, f"{shape}-large")
            rows.append([shape, job, f"{options.events / large / 1e6:.1f}", f"{large / small:.1f}", peak >> 20])
    heading = ["1,024", "Job", "Million events a second", "Time against a tenth", "Peak MiB"]
    print_table(f"{options.events:,.0f} events", heading, rows)


def measure_clocks(_):
    run(["pclang", "-fparallel-trace", "--mpi", "-O1", MODEL_TESTS / "talk.c", "-o", "talk"])
    rows = []
    for ranks in (2, 8, 64):
        run(["mpirun", "-n", ranks, "./talk", "reduce", 60, 5000], PARTRACE_OPTIONS=f"dir=recorded-{ranks}")
        run(["generate-trace", "ranks", ranks, ranks * 3100, f"generated-{ranks}"])
        for source, drift in (("recorded", 100), ("generated", 2000)):
            trace = f"{source}-{ranks}"
            result = clock_error.measure(trace, clock_error.parse([trace, f"--drift={drift}"]))
            rows.append([source, ranks, drift, result["mean_ns"], result["worst_ns"], f"{result['mean_share']:.1%}"])
    print_table("Clocks", ["Trace", "Ranks", "Drift, ppm", "Mean error, ns", "Worst, ns", "Share"], sorted(rows))


def main():
    parts = {"scale": measure_scale, "clocks": measure_clocks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--events", type=float, default=1e8)
    parser.add_argument("--shapes", nargs="+", choices=["ranks", "threads"], default=["ranks", "threads"])
    parser.add_argument(
        "--jobs", nargs="+", choices=["read", "report", *SUFFIXES], default=["read", "report", *SUFFIXES]
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        os.chdir(folder)
        for part in [options.part] if options.part else parts:
            parts[part](options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures what recording costs, and prints the tables of docs/performance.md.

pclang and partrace come from PATH. Builds take turns within each round, and a figure is the median of the
rounds' ratios to the plain clang -O2 build, followed by their range. Run it on an idle machine.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import Figure, alternate, geometric_mean, median_seconds, print_table, run, time_ratio
from programs import MPI, REAL, THREADED, Program, built

MB = 1e6
MIB = 1 << 20
THREADS = 2


def measure_program(program, rounds):
    """Returns the figures of one row, by column."""
    log_rates = []

    def record():
        recorded = program.run("full")
        log_rates.append(program.log_bytes() / MB / recorded.seconds / THREADS)
        return recorded

    actions = {"plain": partial(program.run, "plain"), "full": record, "replay": program.replay}
    if program.has_build("sync"):
        actions["sync"] = partial(program.run, "sync")
    runs = alternate(actions, rounds)
    if [each.stdout for each in runs["replay"]] != [each.stdout for each in runs["full"]] and not program.uses_mpi:
        sys.exit(f"{program.name}: a replay printed something else than its recording")
    if not program.real and runs["full"][0].stdout != runs["plain"][0].stdout:
        sys.exit(f"{program.name}: the recorded result is not the plain one")
    row = {
        "Plain, s": Figure([median_seconds(runs["plain"])]),
        "Record": time_ratio(runs["full"], runs["plain"]),
        "Replay / record": time_ratio(runs["replay"], runs["full"]),
        "Log, MB/s a thread": Figure([Figure(log_rates).median]),
    }
    if "sync" in runs:
        row["Sync"] = time_ratio(runs["sync"], runs["plain"])
    if program.has_build("tsan"):
        row["TSan"] = time_ratio([program.run("tsan")], runs["plain"][-1:])
    return row


def real_programs(options):
    programs = [Program(name, options.scratch, options.real) for name in REAL if options.real]
    return [program for program in programs if program.has_build("full")]


def overhead(options):
    """time, replay and log of every program"""
    columns = ["Plain, s", "Record", "Sync", "TSan", "Replay / record", "Log, MB/s a thread"]
    real = real_programs(options)
    groups = {
        "Threaded kernels": options.kernels(THREADED),
        "Threaded programs": [program for program in real if not program.uses_mpi],
        "MPI": options.kernels(MPI) + [program for program in real if program.uses_mpi],
    }
    for title, programs in groups.items():
        rows = {program.name: measure_program(program, options.rounds) for program in programs}
        if len(rows) > 1 and title != "MPI":
            complete = [column for column in columns[1:] if all(column in row for row in rows.values())]
            rows["Geometric mean"] = {name: geometric_mean(row[name] for row in rows.values()) for name in complete}
        if rows:
            cells = [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
            print_table(title, ["Program", *columns], cells)


def recording_ratio(program, rounds, **size):
    runs = alternate({build: partial(program.run, build, **size) for build in ("plain", "full")}, rounds)
    return time_ratio(runs["full"], runs["plain"]), runs


def memory(options):
    """peak resident memory of the threaded programs"""
    rows = []
    for program in options.kernels(THREADED) + real_programs(options):
        if not program.uses_mpi:
            plain, full = (program.run(build, percent=10).peak_bytes / MIB for build in ("plain", "full"))
            rows.append([program.name, f"{plain:.1f}", f"{full:.1f}", f"{(full - 4 * THREADS) / plain:.2f}"])
    print_table("Peak memory", ["Program", "Plain, MiB", "Recorded, MiB", "Ratio, less 4 MiB a thread"], rows)


def crowding(options):
    """four times as many threads as cores"""
    cores = len(os.sched_getaffinity(0))
    rows = []
    for program in options.kernels(THREADED):
        few, many = (recording_ratio(program, options.rounds, threads=n, percent=30)[0] for n in (cores, 4 * cores))
        rows.append([program.name, few, many, f"{many.median / few.median:.2f}"])
    print_table("More threads than cores", ["Program", f"{cores} threads", f"{4 * cores} threads", "Growth"], rows)


def growth(options):
    """ten times the run length, and ten times the threads"""
    rows = []
    for program in options.kernels(["stencil", "tree_code", "task_queue"]):
        for threads, percent in [(THREADS, 15), (THREADS, 150), (10 * THREADS, 15)]:
            ratio, runs = recording_ratio(program, options.rounds, threads=threads, percent=percent)
            extra = (runs["full"][0].peak_bytes - runs["plain"][0].peak_bytes) / MIB
            rows.append(
                [program.name, threads, percent // 15, ratio, f"{program.log_bytes() / MB:.2f}", f"{extra:.1f}"]
            )
    print_table("Growth", ["Program", "Threads", "Length", "Record", "Log, MB", "Extra memory, MiB"], rows)


def handshakes(options):
    """data that all threads read and one rewrites"""
    program = Program("read_rewrite", options.scratch)
    rows = []
    for threads in (2, 16, 64):
        accesses = int(program.run("full", threads).stdout.split()[0])
        events = json.loads(run(["partrace", "dump", "--json", program.trace]).stdout)
        transfers = [event["fields"] for event in events if event["kind"] == "transfer"]
        count = sum(event["handshakes"] for event in transfers)
        rows.append([threads, accesses, count, f"{count / accesses:.1e}", f"{len(transfers) / accesses:.1e}"])
    print_table("Handshakes", ["Threads", "Accesses", "Handshakes", "For each access", "Logged, for each"], rows)


def events(options):
    """a timed function event and its export, beside uftrace"""
    program = Program("calls", options.scratch)
    theirs = options.scratch / "uftrace.data"
    actions = {"plain": partial(program.run, "plain"), "pclang": partial(program.run, "full", options="functions=*")}
    exports = {"pclang": ["partrace", "export", "--format", "chrome", "-o", "-", program.trace]}
    if shutil.which("uftrace"):
        record = ["uftrace", "record", "--no-libcall", "--no-event", "-d", theirs, built(program, "uftrace")]
        actions["uftrace"] = partial(run, record)
        exports["uftrace"] = ["uftrace", "dump", "--chrome", "--no-pager", "-d", theirs]
    runs = alternate(actions, options.rounds)
    count = int(runs["plain"][0].stdout.split()[0])
    sizes = {"pclang": program.log_bytes(), "uftrace": sum(data.stat().st_size for data in theirs.glob("*.dat"))}
    rows = []
    for tool, command in exports.items():
        cost = Figure([(each.seconds - median_seconds(runs["plain"])) / count * 1e9 for each in runs[tool]])
        exported = run(["sh", "-c", 'exec "$@" > /dev/null', "sh", *command])
        rate = count / exported.seconds / 1e6
        rows.append([tool, cost, f"{sizes[tool] / count:.2f}", f"{rate:.1f}", f"{exported.peak_bytes / MIB:.0f}"])
    heading = ["Tool", "ns an event", "Bytes an event", "Export, million events/s", "Export, MiB"]
    print_table(f"{count} function events", heading, rows)


def fixed_costs(options):
    """start and exit, and compile time"""
    program = Program("calls", options.scratch)
    runs = recording_ratio(program, 10 * options.rounds, percent=0.01)[1]
    rows = [["Start and exit, ms more", f"{(median_seconds(runs['full']) - median_seconds(runs['plain'])) * 1e3:.1f}"]]
    ratios = []
    for kernel in options.kernels(THREADED + MPI):
        runs = alternate({build: partial(kernel.compile, build) for build in ("plain", "full")}, options.rounds)
        ratios.append(time_ratio(runs["full"], runs["plain"]))
    rows.append(["Compile and link, geometric mean of the kernels", geometric_mean(ratios)])
    print_table("Fixed costs", ["Measure", "Figure"], rows)


PARTS = {part.__name__: part for part in (overhead, memory, crowding, growth, handshakes, events, fixed_costs)}


def main():
    epilog = "parts:\n" + "\n".join(f"  {name:12} {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART")
    parser.add_argument("--only", nargs="+", choices=THREADED + MPI, default=THREADED + MPI, metavar="KERNEL")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--real", type=lambda path: Path(path).resolve(), metavar="DIR", help="see docs/performance.md")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        options.kernels = lambda names: [Program(name, options.scratch) for name in names if name in options.only]
        for name in options.parts:
            PARTS[name](options)


if __name__ == "__main__":
    main()

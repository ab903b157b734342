"""Runs commands, and reduces paired measurements to ratios."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass

ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMP_TOOL_LIBRARIES": "/usr/lib/llvm-19/lib/libarcher.so",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 report_bugs=0",
}
TIMEOUT_SECONDS = 300


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    stdout: bytes


def run(command, cwd=None, **variables):
    """Runs a command to its end. Exits if it fails."""
    command = [str(word) for word in command]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr, tempfile.NamedTemporaryFile() as peak:
        start = time.perf_counter()
        child = subprocess.Popen(
            # A child of this process would count our own memory as its peak.
            ["time", "--format=%M", f"--output={peak.name}", *command],
            cwd=cwd,
            env=ENVIRONMENT | variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        watchdog = threading.Timer(TIMEOUT_SECONDS, os.killpg, (child.pid, signal.SIGKILL))
        watchdog.start()
        child.wait()
        seconds = time.perf_counter() - start
        watchdog.cancel()
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(command)} ended with {child.returncode}:\n{stderr.read().decode(errors='replace')}")
        return Run(seconds, int(peak.read()) * 1024, stdout.read())


def alternate(actions, rounds):
    """Calls each action once in each round, so that all meet the same noise. Returns their results by name."""
    results = {name: [] for name in actions}
    for _ in range(rounds):
        for name, action in actions.items():
            results[name].append(action())
    return results


@dataclass
class Figure:
    """The values of one measure, one for each round."""

    values: list

    @property
    def median(self):
        return statistics.median(self.values)

    def __str__(self):
        spread = f" ({min(self.values):.2f}-{max(self.values):.2f})" if len(self.values) > 1 else ""
        return f"{self.median:.2f}{spread}"


def time_ratio(runs, baselines):
    """Each run against the baseline of its own round."""
    return Figure([mine.seconds / base.seconds for mine, base in zip(runs, baselines, strict=False)])


def median_seconds(runs):
    return statistics.median(each.seconds for each in runs)


def geometric_mean(figures):
    return f"{statistics.geometric_mean(figure.median for figure in figures):.2f}"


def print_table(title, heading, rows):
    print(f"\n### {title}\n")
    for cells in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

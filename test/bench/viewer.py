#!/usr/bin/env python3
"""Measures partrace view, for docs/viewer.md. partrace, pclang, generate-trace and chromium come from PATH.

Times in the page run from a key press, or from the start of loading, until the chart has drawn the answer.
"""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import ENVIRONMENT, Figure, alternate, print_table, run

sys.path.append(str(Path(__file__).parent.parent / "tools"))
from viewing import Browser, Viewer, wait_for

MIB = 1 << 20
MOVES = "w" * 6 + "dd" + "w" * 6 + "aa" + "w" * 6 + "dd" + "s" * 18

TIME_KEY = """new Promise((resolve) => {
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    resolve(performance.now() - start);
  }).observe(document.querySelector("#lanes"), { attributeFilter: ["data-range"] });
  dispatchEvent(new KeyboardEvent("keydown", { key: "KEY" }));
})"""
LARGEST_REPLY = """Math.max(...performance.getEntriesByType("resource")
  .filter(({ name }) => name.includes("api/chart")).map((entry) => entry.decodedBodySize))"""

# Computes in steps of about 100 us, each with a timed call and a lock, and prints the time after every 1000.
JOB = r"""
#include <partrace.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double sum;
__attribute__((noinline)) static double step(double x) {
  for (int i = 0; i < 40000; i++)
    x = x * 0.999 + 1;
  return x;
}
int main(void) {
  for (int i = 0; i < 50000; i++) {
    double x = step(i);
    pthread_mutex_lock(&lock);
    sum += x;
    pthread_mutex_unlock(&lock);
    if (i % 1000 == 0) {
      struct timespec now;
      partrace_mark("lap");
      clock_gettime(CLOCK_MONOTONIC, &now);
      printf("%f\n", now.tv_sec + now.tv_nsec / 1e9);
      fflush(stdout);
    }
  }
  return sum < 0;
}
"""


def kilobytes(pid, file, key):
    return int(re.search(rf"^{key}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[1])


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def page_megabytes(browser):
    """The peak resident memory of the largest renderer, with the libraries that it shares."""
    found = subprocess.check_output(["pgrep", "-g", str(browser.process.pid), "-f", "type=renderer"], text=True)
    return max(kilobytes(pid, "status", "VmHWM") for pid in found.split()) * 1024 / 1e6


def await_rest(browser):
    """Chromium goes on starting for a second after it first answers, which is no part of the viewer's time."""

    def used():
        members = subprocess.check_output(["pgrep", "-g", str(browser.process.pid)], text=True).split()
        return sum(cpu_seconds(pid) for pid in members)

    def is_at_rest():
        with contextlib.suppress(OSError):
            before = used()
            time.sleep(0.5)
            return 0 <= used() - before < 0.01
        return False

    wait_for(is_at_rest, "Chromium to come to rest")


def measure_moves(browser, name):
    times = []
    for key in MOVES:
        times.append(browser.evaluate(TIME_KEY.replace("KEY", key)))
        browser.settle()
    return {f"Zoom or pan, {name}: median and worst, ms": f"{statistics.median(times):.0f}, {max(times):.0f}"}


@contextlib.contextmanager
def open_page(trace):
    """Starts a browser, then the viewer. Also gives the seconds from the viewer's start to the first picture."""
    with Browser() as browser:
        await_rest(browser)
        start = time.monotonic()
        with Viewer(trace) as viewer:
            browser.send("Page.navigate", url=viewer.url)
            browser.until("document.querySelector('#lanes')?.dataset.range")
            seconds = time.monotonic() - start
            browser.settle()
            yield browser, viewer, seconds
            browser.leave()


def measure_first_picture(trace, rounds):
    times = []
    for _ in range(rounds):
        with open_page(trace) as (_, _, seconds):
            times.append(seconds)
    return f"{statistics.median(times):.2f}, {max(times):.2f}"


def measure_trace(trace, rounds):
    start = time.monotonic()
    with Viewer(trace) as viewer:
        while not viewer.ask("status")["isReady"]:
            time.sleep(0.2)
        seconds = time.monotonic() - start
        events = sum(process["events"] for process in viewer.describe()["processes"])
        row = {
            "Million events": f"{events / 1e6:.0f}",
            "Index, million events a second": f"{events / seconds / 1e6:.1f}",
            "The same, a CPU second": f"{events / cpu_seconds(viewer.process.pid) / 1e6:.1f}",
            "Index, bytes an event": f"{(trace / 'view.index').stat().st_size / events:.1f}",
            "Server while indexing, MiB": f"{kilobytes(viewer.process.pid, 'status', 'VmHWM') * 1024 / MIB:.0f}",
        }
    row["From the next start to the first picture: median and worst, s"] = measure_first_picture(trace, rounds)
    with open_page(trace) as (browser, viewer, _):
        row |= measure_moves(browser, "as it opens")
        browser.click(".row.host")
        row |= measure_moves(browser, "all in one row")
        row["Largest reply, kB"] = f"{browser.evaluate(LARGEST_REPLY) / 1e3:.0f}"
        row["Server afterwards, MiB"] = f"{kilobytes(viewer.process.pid, 'status', 'VmHWM') * 1024 / MIB:.0f}"
        row["Page, MB"] = f"{page_megabytes(browser):.0f}"
    return row


def watch(viewer, job):
    """Asks as the page does. Returns when each lap was first seen."""
    seen, generation = [], 0
    while job.poll() is None:
        status = viewer.ask("status")
        if status["isReady"] and status["generation"] != generation:
            generation = status["generation"]
            response = viewer.call("run", {})
            if response.status == 200:
                laps = int((re.search(r'"name":"lap".*?"count":(\d+)', response.text) or [0, 0])[1])
                viewer.call("chart", {"from": 0, "to": 10**10, "width": 1200, "rows": "a,t0,l1,l2", "arrows": 1})
                seen += [time.monotonic()] * (laps - len(seen))
        time.sleep(0.15)
    return seen


def run_job(scratch, is_watched):
    """Returns the job's seconds, the viewer's share of a core, and how late it showed the latest lap."""
    trace = Path(tempfile.mkdtemp(dir=scratch), "trace")
    environment = ENVIRONMENT | {"PARTRACE_OPTIONS": f"dir={trace}"}
    with subprocess.Popen([scratch / "job"], stdout=subprocess.PIPE, env=environment, text=True) as job:
        first, seen, cpu = job.stdout.readline(), [], 0
        if is_watched:
            with Viewer(trace) as viewer:
                wait_for(lambda: viewer.ask("status")["isReady"], "the index")
                before = cpu_seconds(viewer.process.pid)
                seen = watch(viewer, job)
                cpu = cpu_seconds(viewer.process.pid) - before
        laps = [float(line) for line in [first, *job.stdout]]
    seconds = laps[-1] - laps[0]
    return seconds, cpu / seconds, max((shown - lap for shown, lap in zip(seen, laps, strict=False)), default=0)


def measure_live(scratch, rounds):
    (scratch / "job.c").write_text(JOB)
    run(["pclang", "-fparallel-trace", "-O2", "-pthread", scratch / "job.c", "-o", scratch / "job"])
    runs = alternate({"alone": lambda: run_job(scratch, False), "watched": lambda: run_job(scratch, True)}, rounds)
    ratios = [watched[0] / alone[0] for alone, watched in zip(runs["alone"], runs["watched"], strict=True)]
    shares, lags = ([each[column] for each in runs["watched"]] for column in (1, 2))
    row = [Figure(ratios), Figure([100 * share for share in shares]), Figure(lags)]
    print_table("Following a job", ["Its time, watched / alone", "Server, % of a core", "Worst lag, s"], [row])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=float, default=1e8, metavar="N", help="at least a million")
    parser.add_argument("--threads", type=int, default=1024, metavar="N")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="of the first picture and the live job")
    parser.add_argument(
        "--parts", nargs="+", default=["threads", "ranks", "live"], choices=["threads", "ranks", "live"]
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, columns = Path(name), {}
        os.chdir(scratch)
        for shape in filter(lambda part: part != "live", options.parts):
            run(["generate-trace", shape, options.threads, options.events, scratch / shape])
            columns[f"{options.threads} {shape}"] = measure_trace(scratch / shape, options.rounds)
        if columns:
            rows = [[key, *(column[key] for column in columns.values())] for key in next(iter(columns.values()))]
            print_table("partrace view", ["", *columns], rows)
        if "live" in options.parts:
            measure_live(scratch, options.rounds)


if __name__ == "__main__":
    main()

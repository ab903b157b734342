"""Usage: clock_error.py TRACE [--drift PPM] [--offset NS] [--wander NS] [--ranks-per-host N]

Gives the ranks of a trace from one host bad clocks, and compares the times that partrace then prints with the true
ones. The baseline is a perfect offset taken at start-up, which leaves the drift. Errors are against rank 0's clock.
"""

import argparse
import json
import math
import random
import shutil
import subprocess
import tempfile
from collections import defaultdict


def partrace(*words):
    done = subprocess.run(["partrace", *words], capture_output=True, text=True, check=True, timeout=120)
    assert not done.stderr, done.stderr
    return done.stdout


def read_times(trace):
    """Of each rank's calls."""
    times = defaultdict(list)
    for row in json.loads(
        partrace("sql", "--json", trace, "select rank, start from calls where kind = 'call' order by rank, start")
    ):
        times[row["rank"]].append(row["start"])
    return times


def draw_clocks(hosts, options):
    """Each is an offset, a drift and a wander. The first is true."""
    draw = random.Random(hosts)
    sizes = (options.offset, options.drift, options.wander)
    return [(0, 0, 0)] + [
        tuple(size * draw.uniform(0.5, 1) * draw.choice((-1, 1)) for size in sizes) for _ in range(hosts - 1)
    ]


def measure(trace, options):
    true = read_times(trace)
    duration = json.loads(partrace("info", "--json", trace))["duration_ns"]
    hosts = [rank // options.ranks_per_host for rank in range(len(true))]
    clocks = draw_clocks(hosts[-1] + 1, options)
    folder = tempfile.mkdtemp(dir=".")
    skews = [":".join(map(str, (f"node{host}", *clocks[host]))) for host in hosts]
    subprocess.run(["skew-trace", trace, folder, *skews], check=True, timeout=120)
    seen = read_times(folder)  # warns, and so fails, if a message arrives before it was sent
    info = json.loads(partrace("info", "--json", folder))
    shutil.rmtree(folder)

    origin = seen[0][0] - true[0][0]
    errors, baseline, stretches = [], [], []
    for rank, host in enumerate(hosts):
        _, drift, wander = clocks[host]
        errors += [abs(mine - origin - time) for mine, time in zip(seen[rank], true[rank], strict=True)]
        baseline += [abs(time * drift / 1e6 + wander * math.sin(2 * math.pi * time / duration)) for time in true[rank]]
        stretches.append(abs((seen[rank][-1] - seen[rank][0]) / (true[rank][-1] - true[rank][0]) - 1))
    return {
        "ranks": len(true),
        "mean_ns": round(sum(errors) / len(errors)),
        "worst_ns": max(errors),
        "mean_share": sum(errors) / max(sum(baseline), 1),
        "worst_share": max(errors) / max(*baseline, 1),
        "bound_ns": info.get("clock_bound_ns"),
        "stretch": max(stretches),
    }


def parse(words=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("trace")
    parser.add_argument("--drift", type=float, default=100)
    parser.add_argument("--offset", type=float, default=5e6)
    parser.add_argument("--wander", type=float, default=0)
    parser.add_argument("--ranks-per-host", type=int, default=1)
    return parser.parse_args(words)


if __name__ == "__main__":
    arguments = parse()
    print(measure(arguments.trace, arguments))

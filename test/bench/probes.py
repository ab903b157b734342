#!/usr/bin/env python3
"""Measures what annotations, the monitor and `replay --functions` cost and tell; see docs/refining.md.

pclang and partrace come from PATH. Costs are CPU time, so a busy machine changes them little.
"""

import json
import tempfile
from pathlib import Path

from measure import Figure, print_table, run

ROUNDS = 5
SOURCE = Path(__file__).parent / "kernels/probes.c"
TRUE_SHARES = {"small": 10, "medium": 30, "large": 60}


def measure_round(folder, number):
    """Returns the figures of one round, by name."""
    options = f"dir=costs-{number} functions=timed"
    figures = json.loads(run(["./probes", "costs"], folder, PARTRACE_OPTIONS=options).stdout)
    run(["./probes"], folder, PARTRACE_OPTIONS=f"dir=coarse-{number} functions=step")
    run(
        ["partrace", "replay", f"coarse-{number}", "--functions", ",".join(TRUE_SHARES), "-o", f"fine-{number}"], folder
    )
    rows = run(["partrace", "sql", "--json", f"fine-{number}", "SELECT name, total FROM functions"], folder).stdout
    totals = {row["name"]: row["total"] for row in json.loads(rows)}
    errors = [abs(100 * totals[name] / totals["step"] - share) for name, share in TRUE_SHARES.items()]
    return figures | {"Largest error of an estimated share, percentage points": max(errors)}


def main():
    with tempfile.TemporaryDirectory() as folder:
        run(["pclang", "-fparallel-trace", "-O2", SOURCE, "-o", "probes"], folder)
        rounds = [measure_round(folder, number) for number in range(ROUNDS)]
    rows = [[name, Figure([each[name] for each in rounds])] for name in rounds[0]]
    print_table("Probes", ["Measure", "Median (range)"], rows)


if __name__ == "__main__":
    main()

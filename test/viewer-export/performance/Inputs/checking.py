"""Runs partrace, and compares rows of its JSON."""

import json
import subprocess

TIMES = {"time", "total", "self", "start", "end", "minimum", "maximum", "longest", "useful", "mpi", "recorder"}
TIMES |= {"startup", "synchronisation", "wait_time", "hold_time", "stall_time", "change", "runtime", "duration"}


def partrace(command, *arguments):
    return json.loads(subprocess.run(["partrace", command, "--json", *arguments], check=True, stdout=-1).stdout)


def rows(table, keys):
    """Times become whole microseconds, and a row whose first time is then 0 is dropped."""
    keys = keys.split()
    picked = [tuple(round(row[key] / 1000) if key in TIMES else row[key] for key in keys) for row in table]
    return [row for row in picked if row[0] or keys[0] not in TIMES]


def expect(table, keys, *wanted):
    assert rows(table, keys) == list(wanted), f"{keys}:\n  found  {rows(table, keys)}\n  wanted {list(wanted)}"

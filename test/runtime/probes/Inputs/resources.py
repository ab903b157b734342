"""Checks the resource counters of resources.c against what it did."""

import collections
import sys

from events import read_events

MEBIBYTE = 1 << 20
events = read_events()
samples = collections.defaultdict(list)
for event in events:
    if event["kind"] == "counter":
        samples[event["fields"]["name"]].append((event["time_ns"], event["fields"]["value"]))
last = {name: series[-1][1] for name, series in samples.items()}
print(last)

for name, series in samples.items():
    values = [value for _, value in series]
    assert name == "resident memory" or (values[0] == 0 and values == sorted(values)), (name, values)
assert max(value for _, value in samples["resident memory"]) >= 32 * MEBIBYTE > last["resident memory"]
assert last["minor page faults"] >= 32 * MEBIBYTE // 4096
assert last["voluntary context switches"] >= 20
assert 3 * MEBIBYTE <= last["I/O bytes written"] < 3 * MEBIBYTE + 4096
assert MEBIBYTE <= last["I/O bytes read"] < 2 * MEBIBYTE
assert last["CPU time"] >= float(sys.argv[1]) * 1e9
assert {"major page faults", "involuntary context switches"} <= last.keys()

begin, end = (event["time_ns"] for event in events if event["kind"] == "mark")
assert len([time for time, _ in samples["CPU time"] if begin < time < end]) >= 2

"""Checks a refined trace against its original, and counts the calls of each function.

usage: refined.py OLD NEW [--like TRACE]; with --like, each thread's calls must be exactly those of that trace.
"""

import collections
import sys

from events import read_events


def by_thread(trace):
    threads = collections.defaultdict(list)
    for event in read_events(trace):
        if event.get("thread") is not None:
            threads[event["rank"], event["thread"]].append(event)
    return threads


def without_estimates(events):
    stack = []
    for event in events:
        if event["kind"].endswith("enter"):
            stack.append(event["kind"])
        if (stack.pop() if event["kind"] == "leave" else event["kind"]) != "estimated_enter":
            yield event["time_ns"], event["kind"], event["fields"]


def function_of(event):
    return event["fields"]["function"]["function"] if event["kind"].endswith("enter") else None


def shape(events):
    return [function_of(event) or event["kind"] for event in events if event["kind"] != "polls"]


old, new = by_thread(sys.argv[1]), by_thread(sys.argv[2])
assert old.keys() == new.keys()
for thread, events in new.items():
    assert list(without_estimates(events)) == list(without_estimates(old[thread])), thread
if "--like" in sys.argv:
    for thread, events in by_thread(sys.argv[-1]).items():
        assert shape(events) == shape(new[thread]), (shape(events), shape(new[thread]))
counts = collections.Counter(function_of(event) for events in new.values() for event in events)
for name in sorted(filter(None, counts)):
    print(name, counts[name])

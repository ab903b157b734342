"""Prints each thread's regions, marks and counters on one line, and the threads' names. usage: show.py [TRACE]"""

import collections
import sys

from events import read_events

events = read_events(*sys.argv[1:])
words = collections.defaultdict(list)
for event in events:
    kind, fields = event["kind"], event["fields"]
    name = fields.get("name")
    if kind == "thread_name":
        print(f"thread {fields['thread']} is {fields['name']}")
    elif kind in ("region_begin", "region_end", "mark"):
        words[event["rank"], event["thread"]].append(
            {"region_begin": f"{name}(", "region_end": ")", "mark": name}[kind]
        )
    elif kind == "counter" and event.get("thread") is not None:
        words[event["rank"], event["thread"]].append(f"{name}={fields['value'] * 2 ** fields['exponent']:g}")
for (rank, thread), line in sorted(words.items()):
    print(f"{rank}.{thread}:", *line)

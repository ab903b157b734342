"""Sums up the MPI events that `partrace dump --json` gives on stdin. All ranks make the same collective calls."""

import json
import sys
from collections import defaultdict

open_calls = {}
collectives = defaultdict(list)
members = {}
witnesses = defaultdict(list)
messages = defaultdict(list)

for event in json.load(sys.stdin):
    rank, kind, fields = event["rank"], event["kind"], event["fields"]
    if kind == "begin":
        open_calls[rank] = fields["call"]
    elif kind == "mpi_collective":
        collectives[rank].append((open_calls[rank], fields))
    elif kind == "mpi_communicator":
        assert members.setdefault(fields["communicator"], fields["members"]) == fields["members"]
        witnesses[fields["communicator"]].append(rank)
    elif kind == "mpi_send":
        messages[kind].append(f"{rank}>{fields['peer']}")
    elif kind == "mpi_receive":
        messages[kind].append(f"{fields['peer']}>{rank}")

for calls in zip(*(collectives[rank] for rank in sorted(collectives)), strict=True):
    assert len({(name, fields["communicator"]) for name, fields in calls}) == 1, calls
    sizes = " ".join(f"{fields['sent_bytes']}/{fields['received_bytes']}" for _, fields in calls)
    print(f"{calls[0][0]} {max(fields['root'] for _, fields in calls)}: {sizes}")

assert all(sorted(witnesses[name]) == sorted(ranks) for name, ranks in members.items()), witnesses
print("communicators:", " | ".join(" ".join(map(str, ranks)) for ranks in sorted(members.values())))
assert sorted(messages["mpi_send"]) == sorted(messages["mpi_receive"])
print("messages:", *sorted(messages["mpi_send"]))

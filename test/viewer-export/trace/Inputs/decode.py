"""Usage: decode.py TRACE < DUMP

A reader written from docs/trace-format.md alone. It fails unless it finds the same events in TRACE as DUMP, the
output of `partrace dump --json --environment`, has.
"""

import ctypes
import io
import json
import struct
import sys
from collections import defaultdict
from pathlib import Path

UINT, INT, TEXT, BYTES, LIST, SITE, CALL, TICK, ADDRESS, EDGES = range(10)
SLOT_SIZE = 128 * 1024
CLOSING_STREAM = 0x7FFFFFFF

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
unzstd = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
unzstd.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2


def checksum(data):
    return struct.pack("<I", xxh3(data, len(data)) % 2**32)


def read_chunks(path):
    """Maps each stream to its chunks: the bytes of events, and what the frame header says of them."""
    log = io.BytesIO(path.read_bytes())
    assert log.read(12) == (start := b"PARTRACE\1\0\0\0") and log.read(4) == checksum(start)
    streams = defaultdict(list)
    while header := log.read(48):
        magic, stream, sequence, count, raw_size, packed_size, first, last = struct.unpack_from("<4s5I2Q", header)
        assert magic == b"PTFR" and header[44:] == checksum(header[:44])
        if stream == CLOSING_STREAM:
            return streams
        raw = ctypes.create_string_buffer(raw_size)
        assert unzstd(raw, raw_size, log.read(packed_size), packed_size) == raw_size
        assert sequence == len(streams[stream])
        streams[stream].append((raw.raw, (count, first, last)))
    live = path.with_suffix(".live").read_bytes()
    for offset in range(0, len(live), SLOT_SIZE):
        stream, _, size, sequence = struct.unpack_from("<4I", live, offset)
        if size and sequence == len(streams[stream]):
            streams[stream].append((live[offset + 16 : offset + 16 + size], None))
    return streams


class Chunk(io.BytesIO):
    def __init__(self, data):
        super().__init__(data)
        self.bases = defaultdict(int)

    def varint(self):
        byte = self.read(1)[0]
        return byte if byte < 0x80 else byte - 0x80 + (self.varint() << 7)

    def signed(self):
        number = self.varint()
        return (number >> 1) ^ -(number & 1)

    def delta(self, base):
        self.bases[base] = (self.bases[base] + self.signed()) % 2**64
        return self.bases[base]

    def edge(self):
        lane = self.varint()
        return lane, self.delta(("lane", lane % 16))

    def field(self, kind):
        if kind in (TEXT, BYTES):
            return self.read(self.varint())
        if kind in (LIST, EDGES):
            return [self.signed() if kind == LIST else self.edge() for _ in range(self.varint())]
        if kind in (TICK, ADDRESS):
            return self.delta(kind)
        return self.signed() if kind == INT else self.varint()


def read_events(chunks, kinds):
    """Yields the time, the kind's name, and the fields as {name: (type, value)}."""
    for data, header in chunks:
        chunk, times = Chunk(data), [0]
        while chunk.tell() < len(data):
            name, fields = kinds[chunk.varint()]
            times.append(times[-1] + chunk.varint())
            values = {field: chunk.field(kind) for field, kind in fields.items()}
            if name == "describe_event" and values["kind"] > 1:
                kinds[values["kind"]] = values["name"].decode(), {}
            if name == "describe_field" and values["kind"] > 1:
                kinds[values["kind"]][1][values["name"].decode()] = values["type"]
            yield times[-1], name, {field: (fields[field], value) for field, value in values.items()}
        assert header in (None, (len(times) - 1, times[1], times[-1]))


def is_shown_as(kind, value, shown, definitions):
    if kind == SITE:
        return definitions["site"][value]["line"][1] == shown["line"] if value else shown is None
    if kind == CALL:
        return definitions["describe_call"][value]["name"][1].decode() == shown
    if kind == EDGES:
        return value == [(edge["lane"], edge["position"]) for edge in shown]
    convert = {TEXT: bytes.decode, BYTES: bytes.hex, ADDRESS: hex}.get(kind, lambda same: same)
    return convert(value) == shown


def compare_rank(path, dumped):
    kinds = {
        0: ("describe_event", {"kind": UINT, "name": TEXT, "description": TEXT}),
        1: ("describe_field", {"kind": UINT, "type": UINT, "name": TEXT, "description": TEXT}),
    }
    definitions = defaultdict(dict)
    clock_shifts = set()
    for stream, chunks in sorted(read_chunks(path).items()):
        shown_events = dumped.pop((int(path.stem.removeprefix("rank-")), stream - 1 if stream else None))
        events = list(read_events(chunks, kinds))
        assert len(events) == len(shown_events)
        for index, (time, name, fields) in enumerate(events):
            shown = shown_events[index]
            if name in ("site", "describe_call"):
                definitions[name][fields["site" if name == "site" else "call"][1]] = fields
            if "label" in fields and "name" not in fields:
                shown["fields"].pop("name", None)  # the label's, which dump adds
            assert name == shown["kind"] and list(fields) == list(shown["fields"]), shown
            assert all(is_shown_as(*fields[key], value, definitions) for key, value in shown["fields"].items()), shown
            if stream:
                clock_shifts.add(time - shown["time_ns"])
    assert len(clock_shifts) == 1


def main():
    dumped = defaultdict(list)
    for event in json.load(sys.stdin):
        dumped[event["rank"], event["thread"]].append(event)
    assert dumped
    for path in Path(sys.argv[1]).glob("rank-*.log"):
        compare_rank(path, dumped)
    assert not dumped


if __name__ == "__main__":
    main()

"""Usage: craft.py

Writes small traces that no recording of this release would: from later releases, or with sound checksums around
wrong contents. Each goes into a folder named after its case.
"""

import struct
from pathlib import Path

from decode import CLOSING_STREAM, EDGES, INT, SITE, TEXT, UINT, checksum


def encode(*values):
    """Numbers become varints, and strings texts."""
    out = bytearray()
    for value in values:
        number = len(value) if isinstance(value, str) else value
        while number >= 0x80:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out += bytes([number]) + (value.encode() if isinstance(value, str) else b"")
    return bytes(out)


def describe(kind, name, /, **fields):
    return [encode(0, 0, kind, name, ""), *(encode(1, 0, kind, type_, key, "") for key, type_ in fields.items())]


def frame(stream, events, sequence=0, extra_events=0, times=(0, 0)):
    raw = b"".join(events)
    # A Zstandard frame of one uncompressed block.
    packed = b"\x28\xb5\x2f\xfd\0\x38" + (len(raw) << 3 | 1).to_bytes(3, "little") + raw if raw else b""
    header = struct.pack(
        "<4s5I2QI", b"PTFR", stream, sequence, len(events) + extra_events, len(raw), len(packed), *times, 0
    )
    return header + checksum(header) + packed


def write(case, definitions=(), events=(), version=1, **frame_options):
    header = b"PARTRACE" + struct.pack("<I", version)
    process = [*describe(2, "process"), encode(2, 0), *definitions]
    thread = frame(1, events, **frame_options) if events else b""
    Path(case).mkdir()
    Path(case, "job").write_text("partrace job 0000000000000001\n")
    Path(case, "rank-0.log").write_bytes(
        header + checksum(header) + frame(0, process) + thread + frame(CLOSING_STREAM, [])
    )


def main():
    leave = describe(3, "leave")
    write(
        "later",
        describe(7, "teleport", to=TEXT) + describe(9, "thread_start", colour=TEXT, creator=INT, tid=UINT),
        [encode(9, 0, "red", 1, 42), encode(7, 5, "moon")],
    )
    write("version", version=2)
    write("type", describe(3, "leave", speed=99))
    write("twice", leave + leave)
    write("undescribed", leave, [encode(3, 0), encode(4, 0)])
    write("overlong", describe(3, "note", text=TEXT), [encode(3, 0, "fine"), encode(3, 0, 2**62)])
    write("lane", describe(3, "step", edges=EDGES), [encode(3, 0, 1, 4096, 0)])
    write("sequence", leave, [encode(3, 0)], sequence=1)
    write("count", leave, [encode(3, 0)], extra_events=1)
    write("cycle", [*describe(3, "site", site=UINT, inlined_at=SITE), encode(3, 0, 1, 2), encode(3, 0, 2, 1)])


if __name__ == "__main__":
    main()

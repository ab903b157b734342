"""Export a trace in each format, and compare what the format's own reader finds with `partrace sql`."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import paraver_sql

FILES = {"chrome": ".json", "perfetto": ".pftrace", "paje": ".paje", "otf2": "-otf2", "paraver": ".prv"}
PATH = "critical path"
# The model keeps a thread's events a nanosecond or two apart, and does so again after an import.
DRIFT = 50


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    complaints = re.sub(r"\s*Loading trace .*\s*", "", done.stderr)
    assert (done.returncode, complaints) == (0, ""), (command, done.returncode, done.stderr)
    return done.stdout


def query(trace, text):
    return [tuple(row.values()) for row in json.loads(run("partrace", "sql", "--json", trace, text))]


def findings():
    """States are (rank, name, line, begin, end); messages are (sender, receiver, sent, received, bytes)."""
    return SimpleNamespace(states=[], messages=[], marks=[], residuals=[], path=0)


def read_tables(trace):
    found = findings()
    found.states = query(trace, 'select rank, name, line, start, "end" from calls')
    found.messages = query(trace, "select sender, receiver, send_time, receive_time, sent_bytes from messages")
    found.marks = query(trace, "select rank, time from marks where name = 'done'")
    found.residuals = query(trace, "select rank, value from counters where name = 'residual'")
    return found


def read_perfetto(path):
    line = "coalesce(extract_arg(arg_set_id, 'args.line'), extract_arg(arg_set_id, 'source.line_number'))"
    size = "coalesce(extract_arg(a.arg_set_id, 'args.bytes'), extract_arg(a.arg_set_id, 'debug.bytes'))"
    queries = [
        "create view item as select slice.*, pid - 1 rank from slice join thread_track on thread_track.id = track_id"
        " join thread using (utid) join process using (upid)",
        f"select 'states', rank, name, {line}, ts, ts + dur from item where dur > 0 and category != 'transfer'",
        f"select 'messages', a.rank, b.rank, a.ts, b.ts, {size} from flow join item a on a.id = slice_out"
        " join item b on b.id = slice_in where a.category = 'message'",
        "select 'marks', rank, ts from item where name = 'done'",
        "select 'residuals', pid - 1, value from counter join process_counter_track t on t.id = track_id"
        " join process using (upid) where t.name glob 'residual*'",
        f"select 'path', sum(dur) from slice where name = '{PATH}'",
    ]
    found = findings()
    for row in run(Path(paraver_sql.__file__).with_name("perfetto-sql.js"), path, *queries).splitlines():
        kind, *cells = json.loads(f"[{row.replace('|', ',')}]")
        if kind == "path":
            found.path = cells[0]
        else:
            getattr(found, kind).append(tuple(cells))
    return found


def read_paje(path):
    assert run("pj_dump", "-q", path) == ""
    found = findings()
    for row in (line.split(", ") for line in run("pj_dump", "-l", "9", "-u", path).splitlines()):
        cells = [int(cell.replace(".", "")) if re.fullmatch(r"\d+\.\d{9}", cell) else cell for cell in row]
        ranks = [int(match[1]) for cell in row if (match := re.match(r"rank (\d+)", cell))]
        if row[0] == "State" and row[2] == "Activity" and row[11] != "transfer":
            found.states.append((ranks[0], row[7], int(row[9]), *cells[3:5]))
        elif row[0] == "State" and row[2] == PATH:
            found.path += cells[4] - cells[3]
        elif row[0] == "Link" and row[2] == "message":
            found.messages.append((*ranks, *cells[3:5], int(row[10])))
        elif row[0] == "Event" and row[4] == "done":
            found.marks.append((ranks[0], cells[3]))
        elif row[0] == "Variable" and row[2] == "residual":
            found.residuals.append((ranks[0], float(row[6])))
    return found


def read_otf2(path):
    """Pair messages as readers do: in order of posting, within a communicator, both ranks and a tag."""
    text = run("otf2-print", "-A", "-Werror", f"{path}/traces.otf2")
    assert "INVALID" not in text
    lines = dict(re.findall(r"^REGION +(\d+) .* Begin: (\d+),", text, flags=re.M))
    found, stacks, sends, receives, posts = findings(), defaultdict(list), defaultdict(list), defaultdict(list), {}
    for kind, location, tick, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+)\b(.*(?:\n {20}.*)?)", text, flags=re.M):
        rank, time = int(location) % 2**32, int(tick)
        message = re.search(r"<(\d+)>\), Communicator: .*<(\d+)>, Tag: (\d+), Length: (\d+)", rest)
        request = rank, *re.findall(r"Request: (\d+)", rest)
        if kind == "ENTER":
            name, region = re.search(r'Region: "(.*?)" <(\d+)>', rest).groups()
            site = re.search(r':(\d+)" <', rest)
            stacks[location].append((name, int(site[1] if site else lines[region]), time))
        elif kind == "LEAVE":
            assert f'"{stacks[location][-1][0]}"' in rest
            found.states.append((rank, *stacks[location].pop(), time))
        elif kind in ("MPI_SEND", "MPI_ISEND"):
            sends[rank, int(message[1]), *message.group(2, 3)].append((time, int(message[4])))
        elif kind == "MPI_IRECV_REQUEST":
            posts[request] = time
        elif kind in ("MPI_RECV", "MPI_IRECV"):
            posted = posts.pop(request) if kind == "MPI_IRECV" else time
            receives[int(message[1]), rank, *message.group(2, 3)].append((posted, time, int(message[4])))
        elif kind == "PARAMETER_STRING" and '"done"' in rest:
            found.marks.append((rank, time))
        elif kind == "METRIC" and '"residual"' in rest:
            found.residuals.append((rank, float(re.search(r"DOUBLE; (\S+)\)", rest)[1])))
        elif kind == "METRIC" and f'"{PATH}"' in rest:
            found.path += -time if "DOUBLE; 1)" in rest else time
    assert sends.keys() == receives.keys()
    assert not posts
    assert not any(stacks.values())
    for channel, posted in receives.items():
        for (sent, size), (_, received, received_size) in zip(sends[channel], sorted(posted), strict=True):
            assert size == received_size
            found.messages.append((*channel[:2], sent, received, size))
    found.states = [state for state in found.states if not state[1].startswith("transfer to")]
    return found


def read_paraver(path):
    trace, found = paraver_sql.Trace(Path(path)), findings()
    select = trace.database.execute
    views = Path(path).with_suffix(".views.cfg").read_text()
    shown = set(map(int, re.findall(r"^window_filter_module evt_type 1 (\d+)$", views, flags=re.M)))
    used = {kind for (kind,) in select("select type from event where type >= 77000000")}
    assert {kind for kind in used if kind < 77100000} <= shown <= used
    assert f"NumWindows: {views.count('NEW DISPLAYING WINDOW')}\n" in views
    stacks = defaultdict(list)
    nested = {*paraver_sql.CALL_TYPES, 60000019, 77000010}
    for task, thread, time, kind, value, label in select("select * from event").fetchall():
        if kind in nested and value:
            lines = "select label from event where (task, thread, time) = (?, ?, ?) and type in (60000119, 80000001)"
            line = int(select(lines, (task, thread, time)).fetchone()[0].split()[0])
            stacks[task, thread].append((label.replace("*", "mutex_"), line, time))
        elif kind in nested:
            found.states.append((task - 1, *stacks[task, thread].pop(), time))
        elif label == "done":
            found.marks.append((task - 1, time))
        elif f"\n0 {kind} residual\n" in Path(path).with_suffix(".pcf").read_text():
            found.residuals.append((task - 1, value))
        elif kind == 77090000:
            found.path += -time if value else time
    found.messages = select(
        "select sender - 1, receiver - 1, physical_send, physical_receive, bytes from message where tag < 77000000"
    ).fetchall()
    return found


READERS = {"chrome": read_perfetto, "perfetto": read_perfetto, "paje": read_paje, "otf2": read_otf2}
READERS["paraver"] = read_paraver


def compare(trace, name, wanted, formats, options=()):
    print(f"{name}: {len(wanted.messages)} messages")
    paths = set()
    for kind in formats:
        run("partrace", "export", "--format", kind, "-o", name + FILES[kind], *options, trace)
        found = READERS[kind](name + FILES[kind])
        for table in ("states", "messages", "marks", "residuals"):
            got, expected = Counter(getattr(found, table)), Counter(getattr(wanted, table))
            assert got == expected, (kind, table, got - expected, expected - got)
        paths.add(found.path)
        print(f"{kind}: same")
    assert len(paths) == 1, paths
    assert options or paths.pop() > 0


def compare_cut(trace, whole):
    """Keep two ranks, from the first one's region to the last one's mark, and what is not among the shortest."""
    start = min(state[3] for state in whole.states if state[1].startswith("phase")) - 1
    end = max(time for _, time in whole.marks)
    least = sorted(state[4] - state[3] for state in whole.states)[len(whole.states) // 4]
    options = ["--from", f"{start}ns", "--to", f"{end}ns", "--ranks", "0,2", "--min-duration", f"{least}ns"]
    wanted = findings()
    depths = query(trace, 'select rank, name, line, start, "end", depth from calls')
    shift = 1 - min(state[5] for state in depths)
    for rank, name, line, begin, finish, depth in depths:
        cut = max(begin, start + depth + shift), min(finish, end)
        if rank != 1 and finish - begin >= least and cut[0] < cut[1]:
            wanted.states.append((rank, name, line, *cut))
    wanted.messages = [row for row in whole.messages if 1 not in row[:2] and row[3] <= end]
    wanted.marks = [row for row in whole.marks if row[0] != 1]
    wanted.residuals = [row for row in whole.residuals if row[0] != 1]
    compare(trace, "cut", wanted, ["perfetto", "paje", "otf2"], options)


def compare_round_trip(trace, kind):
    """Each query's last columns are times."""
    run("partrace", "import", "whole" + FILES[kind], "-o", kind)
    calls = "rank, thread, name, kind, role, file, line, function, object, root, sent_bytes, received_bytes"
    for text, times in [
        (f"select {calls}, start, \"end\" from calls where name not like 'transfer%' order by 1, 2, start", 2),
        ("select sender, receiver, tag, sent_bytes, site, receive_site, send_time, receive_time from messages"
         " order by 1, send_time", 2),
        ("select rank, thread, name from threads order by 1, 2", 0),
        ("select rank, thread, kind from links order by 1, 2, 3", 0),
        ("select rank, thread, object from locks order by 1, 2", 0),
        ("select rank, name, time from marks where name = 'done' order by 1", 1),
        ("select rank, name, unit, value, time from counters where name != 'threads' order by 1, 2, time", 1),
    ]:  # fmt: skip
        original = query(trace, text)
        assert original, text
        for before, after in zip(original, query(kind, text), strict=True):
            exact = len(before) - times
            assert before[:exact] == after[:exact], (kind, before, after)
            assert all(abs(a - b) <= DRIFT for a, b in zip(before[exact:], after[exact:], strict=True)), (before, after)
    print(f"{kind}: round trip")


def main(trace):
    whole = read_tables(trace)
    compare(trace, "whole", whole, FILES)
    compare_cut(trace, whole)
    for kind in ("paje", "otf2", "paraver"):
        compare_round_trip(trace, kind)


if __name__ == "__main__":
    main(sys.argv[1])

#!/usr/bin/env python3
"""usage: paraver_sql.py FILE.prv [QUERY...]

Checks a Paraver trace with its .pcf and .row more strictly than Paraver does, loads it into SQLite and prints
each query's rows, with `|` between cells. A query of `-` stands for those on standard input.
"""

import re
import sqlite3
import sys
from collections import Counter
from pathlib import Path

SCHEMA = """
create table state(task, thread, begin, end, state);
create table event(task, thread, time, type, value, label);
create table message(sender, sender_thread, logical_send, physical_send,
                     receiver, receiver_thread, logical_receive, physical_receive, bytes, tag);
create table communicator(id, tasks);
create table row(level, name);
"""
HEADER = re.compile(
    r"#Paraver \(\d\d/\d\d/\d{4} at \d\d:\d\d\):(?P<end>\d+)_ns:(?P<nodes>\d+)\((?P<cpus>\d+(,\d+)*)\)"
    r":1:(?P<tasks>\d+)\((?P<threads>\d+:\d+(,\d+:\d+)*)\),(?P<communicators>\d+)"
)
RECORD = re.compile(r"[123](:-?\d+)+")
# A non-zero value of these types opens something that a 0 must close.
CALL_TYPES = {*range(50000001, 50000006), 61000000, 77000001}
NESTING_TYPES = {*CALL_TYPES, 40000001, 60000019, 60000119, 60000020, 60000120, 77000004}
HOLD_TYPES = range(77100000, 80000000)
CALLER_TYPES = {70000001, 80000001}


class Invalid(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise Invalid(problem)


def read_lines(path):
    text = path.read_bytes().decode()
    require(text.endswith("\n"), f"{path.name} lacks its last newline")
    require(not re.search(r"[\x00-\x09\x0b-\x1f]", text), f"{path.name} has a control character")
    return text.split("\n")[:-1]


def read_labels(path):
    """Return the labelled states, and each labelled type's value labels."""
    states, types, section, values = set(), {}, None, {}
    for line in filter(None, read_lines(path)):
        if line in ("DEFAULT_OPTIONS", "DEFAULT_SEMANTIC", "STATES", "STATES_COLOR", "EVENT_TYPE", "VALUES"):
            require(line != "VALUES" or section == "EVENT_TYPE", "VALUES outside an EVENT_TYPE")
            section = line
            values = {} if line == "EVENT_TYPE" else values
        elif section == "STATES_COLOR":
            require(re.fullmatch(r"\d+ \{\d+,\d+,\d+\}", line), f"bad colour: {line}")
        elif section in ("STATES", "EVENT_TYPE", "VALUES"):
            match = re.fullmatch(r"0 (\d+) (.+)" if section == "EVENT_TYPE" else r"(\d+) (.+)", line)
            require(match and int(match[1]) < 2**31, f"bad label: {line}")
            number = int(match[1])
            require(number not in {"STATES": states, "EVENT_TYPE": types, "VALUES": values}[section], f"twice: {line}")
            if section == "STATES":
                states.add(number)
            elif section == "EVENT_TYPE":
                types[number] = values
            else:
                values[number] = match[2]
        else:
            require(section, f"label outside a section: {line}")
    return states, types


class Trace:
    def __init__(self, path):
        self.database = sqlite3.connect(":memory:")
        self.database.executescript(SCHEMA)
        self.states, self.types = read_labels(path.with_suffix(".pcf"))
        self.last_time = 0
        self.painted = {}
        self.depths = Counter()
        header, *lines = read_lines(path)
        communicators = self.read_header(header)
        self.read_rows(path.with_suffix(".row"))
        self.read_communicators(lines[:communicators])
        require(lines[communicators:], "no records")
        for line in lines[communicators:]:
            try:
                self.read_record(line)
            except Invalid as problem:
                raise Invalid(f"{problem}: {line}") from None
        require(not +self.depths, f"never closed (task, thread, type): {list(+self.depths)}")

    def insert(self, table, *cells):
        self.database.execute(f"insert into {table} values ({','.join('?' * len(cells))})", cells)

    def read_header(self, line):
        header = HEADER.fullmatch(line)
        require(header, f"bad header: {line}")
        tasks = [tuple(map(int, task.split(":"))) for task in header["threads"].split(",")]
        self.end, self.nodes, self.threads = int(header["end"]), int(header["nodes"]), [task[0] for task in tasks]
        require(len(header["cpus"].split(",")) == self.nodes, "wrong number of nodes")
        require(len(tasks) == int(header["tasks"]), "wrong number of tasks")
        require(all(threads > 0 and 0 < node <= self.nodes for threads, node in tasks), "bad task")
        return int(header["communicators"])

    def read_rows(self, path):
        sizes = {"NODE": self.nodes, "TASK": len(self.threads), "THREAD": sum(self.threads)}
        for block in "\n".join(read_lines(path)).split("\n\n"):
            title, *names = block.split("\n")
            level = title.split()[1]
            require(title == f"LEVEL {level} SIZE {len(names)}" and sizes.pop(level) == len(names), f"bad {title}")
            for name in names:
                self.insert("row", level, name)
        require(not sizes, f"no names for {list(sizes)}")

    def read_communicators(self, lines):
        self.communicators = set()
        for line in lines:
            require(re.fullmatch(r"c:1(:\d+){3,}", line), f"bad communicator: {line}")
            number, size, *tasks = map(int, line.split(":")[2:])
            require(number not in self.communicators and size == len(set(tasks)) == len(tasks), f"bad {line}")
            require(all(0 < task <= len(self.threads) for task in tasks), f"unknown task: {line}")
            self.communicators.add(number)
            self.insert("communicator", number, ",".join(map(str, tasks)))

    def check_thread(self, cpu, application, task, thread):
        require((cpu, application) == (0, 1), "bad cpu or application")
        require(0 < task <= len(self.threads) and 0 < thread <= self.threads[task - 1], "unknown thread")
        return task, thread

    def read_record(self, line):
        require(RECORD.fullmatch(line) and line.count(":") >= 7, "bad record")
        kind, *fields = map(int, line.split(":"))
        require(all(abs(field) < 2**63 for field in fields), "number too large")
        thread, time, rest = self.check_thread(*fields[:4]), fields[4], fields[5:]
        require(self.last_time <= time <= self.end, "out of order, or after the end")
        self.last_time = time
        {1: self.read_state, 2: self.read_events, 3: self.read_message}[kind](thread, time, rest)

    def read_state(self, thread, begin, rest):
        require(len(rest) == 2 and rest[1] in self.states, "bad state")
        require(self.painted.get(thread, begin) == begin < rest[0] <= self.end, "gap, overlap or bad end")
        self.painted[thread] = rest[0]
        self.insert("state", *thread, begin, *rest)

    def read_events(self, thread, time, rest):
        require(len(rest) % 2 == 0, "a type without a value")
        pairs = list(zip(rest[::2], rest[1::2], strict=False))
        for kind, value in pairs:
            require(kind in self.types, f"type {kind} has no label")
            labels = self.types[kind]
            require(value in labels or not (labels or kind in CALL_TYPES), f"value {value} has no label")
            require(kind != 50100004 or value == 0 or value in self.communicators, "unknown communicator")
            require(not (kind in CALL_TYPES and value) or dict(pairs).keys() >= CALLER_TYPES, "call without a caller")
            if kind in NESTING_TYPES or kind in HOLD_TYPES:
                self.depths[(*thread, kind)] += 1 if value else -1
                depth = self.depths[(*thread, kind)]
                require(depth >= 0 and (depth <= 1 or kind not in HOLD_TYPES), f"type {kind} is unbalanced")
            self.insert("event", *thread, time, kind, value, labels.get(value))

    def read_message(self, sender, logical_send, rest):
        require(len(rest) == 9, "bad message")
        physical_send, receiver = rest[0], self.check_thread(*rest[1:5])
        logical_receive, physical_receive, size, tag = rest[5:]
        require(logical_send <= physical_send <= physical_receive <= self.end, "received before it was sent")
        require(0 <= logical_receive <= physical_receive and size >= 0, "bad receive")
        times = logical_receive, physical_receive
        self.insert("message", *sender, logical_send, physical_send, *receiver, *times, size, tag)


def main(path, *arguments):
    try:
        database = Trace(Path(path)).database
    except Invalid as problem:
        sys.exit(f"{path}: {problem}")
    for argument in arguments:
        for query in re.split(r";$", sys.stdin.read(), flags=re.M) if argument == "-" else [argument]:
            for row in database.execute(query):
                print(*row, sep="|")


if __name__ == "__main__":
    main(*sys.argv[1:])

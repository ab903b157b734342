"""Writes traces of runs that never took place, whose every time is known. Times are given in microseconds."""

import struct
from pathlib import Path

from craft import describe, encode, frame
from decode import ADDRESS, CALL, CLOSING_STREAM, INT, LIST, SITE, TEXT, UINT, checksum

CALLED = {"site": SITE, "call": CALL, "object": ADDRESS, "argument": UINT}
ENVELOPE = {"communicator": UINT, "peer": INT, "tag": INT, "bytes": UINT, "request": UINT}
KINDS = {
    "process": {"rank": UINT, "ranks": UINT},
    "site": {"site": UINT, "file": TEXT, "line": UINT, "function": TEXT},
    "describe_call": {"call": UINT, "name": TEXT, "role": TEXT},
    "thread_start": {"lane": UINT, "creator": INT},
    "thread_end": {},
    "enter": {"function": SITE},
    "leave": {},
    "begin": CALLED,
    "end": {"result": INT},
    "polls": {"count": UINT},
    "spawn": {"thread": UINT},
    "condition": {"address": UINT},
    "transfer": {"site": SITE, "address": ADDRESS, "is_write": UINT, "wait_time": UINT},
    "mpi_communicator": {"communicator": UINT, "size": UINT, "members": LIST},
    "mpi_send": ENVELOPE,
    "mpi_post": ENVELOPE,
    "mpi_receive": {"request": UINT, "peer": INT, "tag": INT, "bytes": UINT},
    "mpi_sent": {"request": UINT},
    "mpi_collective": {"communicator": UINT, "root": INT},
}
NUMBERS = {name: number for number, name in enumerate(KINDS, 2)}
WORLD = 1


def zigzag(number):
    return number << 1 ^ number >> 63


class Stream:
    def __init__(self):
        self.events, self.times, self.address = [], [], 0

    def add(self, time, kind, /, **fields):
        values = []
        for name, type_ in KINDS[kind].items():
            value = fields.get(name, 0)
            if type_ == ADDRESS:
                value, self.address = value - self.address, value
            if type_ == LIST:
                values += [len(value), *map(zigzag, value)]
            else:
                values.append(zigzag(value) if type_ in (INT, ADDRESS) else value)
        self.events.append(encode(NUMBERS[kind], time * 1000 - sum(self.times[-1:]), *values))
        self.times.append(time * 1000)


class Thread(Stream):
    """Its methods continue from the present, `now`, and return the thread."""

    def __init__(self, rank, start, creator):
        super().__init__()
        self.rank, self.number, self.now, self.functions = rank, len(rank.threads), start, []
        rank.threads.append(self)
        self.add(start, "thread_start", lane=self.number, creator=creator)

    def site(self, line):
        return self.rank.define_site(line, self.functions[-1] if self.functions else "")

    def enter(self, function, line):
        self.functions.append(function)
        self.add(self.now, "enter", function=self.site(line))
        return self

    def until(self, time):
        self.now = time
        return self

    def leave(self):
        self.functions.pop()
        self.add(self.now, "leave")
        return self

    def work(self, function, line, end):
        return self.enter(function, line).until(end).leave()

    def call(self, name, role, line, end=None, first=(), last=(), result=0, **fields):
        """`first` and `last` are the kinds and fields of the events at its begin and at its end."""
        self.add(self.now, "begin", site=self.site(line), call=self.rank.define_call(name, role), **fields)
        for kind, details in first:
            self.add(self.now, kind, **details)
        self.now = end or self.now
        for kind, details in last:
            self.add(self.now, kind, **details)
        self.add(self.now, "end", result=result)
        return self

    def transfer(self, line, address, end, is_write=True):
        wait = (end - self.now) * 1000
        self.add(end, "transfer", site=self.site(line), address=address, is_write=is_write, wait_time=wait)
        return self.until(end)

    def spawn(self, line):
        child = Thread(self.rank, self.now + 1, self.number)
        self.call("pthread_create", "thread_create", line, first=[("spawn", {"thread": child.number})])
        return child

    def finish(self):
        while self.functions:
            self.leave()
        self.add(self.now, "thread_end")

    def half(self, kind, peer, tag=0, size=8):
        """The event that posts a send or a receive, whose number is then `rank.requests`."""
        self.rank.requests += 1
        return kind, {"communicator": WORLD, "peer": peer, "tag": tag, "bytes": size, "request": self.rank.requests}

    def send(self, line, peer, end=None, **message):
        return self.call("MPI_Send", "mpi_send", line, end, [self.half("mpi_send", peer, **message)])

    def receive(self, line, peer, end, **message):
        post = self.half("mpi_post", peer, **message)
        return self.call("MPI_Recv", "mpi_receive", line, end, [post], [("mpi_receive", post[1])])

    def collective(self, name, line, end, root=-1):
        return self.call(name, "mpi_collective", line, end, [("mpi_collective", {"communicator": WORLD, "root": root})])


class Rank(Stream):
    def __init__(self, number, count):
        super().__init__()
        self.threads, self.known, self.requests = [], {}, 0
        for name, fields in KINDS.items():
            self.events += describe(NUMBERS[name], name, **fields)
        self.add(0, "process", rank=number, ranks=count)

    def define(self, kind, key, **fields):
        identity = (kind, *fields.values())
        if identity not in self.known:
            self.known[identity] = 1 + sum(known[0] == kind for known in self.known)
            self.add(0, kind, **fields, **{key: self.known[identity]})
        return self.known[identity]

    def define_site(self, line, function):
        return self.define("site", "site", file="a.c", line=line, function=function)

    def define_call(self, name, role):
        return self.define("describe_call", "call", name=name, role=role)


def start(count=1):
    """The main thread of each rank, at time 0 in main. Several ranks have been through MPI_Init."""
    mains = [Thread(Rank(number, count), 0, -1).enter("main", 1) for number in range(count)]
    world = ("mpi_communicator", {"communicator": WORLD, "size": count, "members": range(count)})
    for main in mains if count > 1 else []:
        main.call("MPI_Init", "mpi_other", 2, first=[world])
    return mains


def write(folder, mains):
    """Ends every thread at its present."""
    Path(folder).mkdir()
    Path(folder, "job").write_text("partrace job 0000000000000001\n")
    header = b"PARTRACE" + struct.pack("<I", 1)
    for number, main in enumerate(mains):
        for thread in main.rank.threads:
            thread.finish()
        streams = enumerate([main.rank, *main.rank.threads])
        frames = [frame(i, each.events, times=(each.times[0], each.times[-1])) for i, each in streams]
        log = b"".join([header, checksum(header), *frames, frame(CLOSING_STREAM, [])])
        Path(folder, f"rank-{number}.log").write_bytes(log)

"""Usage: scenarios.py

Each scenario writes a small trace by script, and checks every figure that the report gives for it.
"""

import json
import subprocess

from checking import expect, partrace
from script import Thread, start, write

WAITS = "time cause line caused_by_line"
LOCK, CONDITION, BARRIER = 0x1000, 0x2000, 0x3000


def report(name, mains):
    write(name, mains)
    result = partrace("report", "--critical-path", name)
    path = result["critical_path"]
    assert sum(row["self"] for row in path["functions"]) == sum(row["time"] for row in path["lines"]) == path["length"]
    assert [row["start"] for row in path["segments"][1:]] == [row["end"] for row in path["segments"][:-1]]
    return result


def expect_route(result, *wanted):
    expect(result["critical_path"]["segments"], "end rank thread after", *wanted)


def marked_ends(*arguments):
    """The times and ranks at which an export's marks of the critical path end."""
    export = subprocess.check_output(["partrace", "export", "--format", "chrome", "-o", "-", *arguments])
    ends = [event for event in json.loads(export)["traceEvents"] if event["ph"] == "e"]
    return sorted((round(end["ts"]), end["pid"] - 1) for end in ends if end["name"] == "critical path")


def profile():
    (main,) = mains = start()
    main.until(10).work("leaf", 10, 30).enter("even", 20).until(35).enter("odd", 30).until(45)
    main.enter("even", 20).until(60).work("leaf", 10, 100).leave().leave().leave()
    main.enter("touch", 40).until(102).transfer(41, 0x9000, 152).until(153).leave()
    result = report("profile", mains)
    leaf = ("leaf", 2, 60, 20, 40)
    flat = [(60, *leaf), (50, "(recorder)", 1, 50, 50, 50), (20, "even", 2, 70, 55, 70)]
    flat += [(10, "main", 1, 103, 103, 103), (10, "odd", 1, 65, 65, 65), (3, "touch", 1, 3, 3, 3)]
    ordered = sorted(result["profile"], key=lambda row: (-round(row["self"], -3), row["name"]))
    expect(ordered, "self name count total minimum maximum", *flat)
    tree = [(103, "main", 0), (70, "even", 1), (65, "odd", 2), (40, "leaf", 3), (15, "even", 3), (20, "leaf", 1)]
    expect(result["call_tree"], "total name depth", *tree, (3, "touch", 1), (50, "(recorder)", 0))
    expect([result["summary"]], "useful recorder communication_efficiency", (103, 50, 1))
    table = partrace("sql", "profile", "SELECT * FROM functions WHERE source = 'a.c:10'")
    expect(table, "name count total minimum maximum", leaf)
    cut = partrace("report", "--from", "20us", "--to", "70us", "--sort", "total", "profile")
    expect(cut["profile"], "total self name", (50, 0, "main"), (40, 20, "even"), (35, 10, "odd"), (20, 20, "leaf"))


def messages():
    first, second, third = mains = start(3)
    first.work("produce", 10, 100).send(11, 1, size=100).work("aside", 12, 150).send(13, 2, end=310, size=4000)
    first.work("finish", 14, 400)
    second.until(20).receive(21, 0, 105, size=100).work("refine", 22, 200).send(23, 2)
    third.until(50).call("MPI_Probe", "mpi_probe", 31, 205).receive(32, 1, 206).work("prepare", 33, 300)
    third.receive(34, 0, 310, size=4000)
    result = report("messages", mains)
    late = sorted(result["waits"], key=lambda row: row["line"])
    expect(late, WAITS, (150, "late receiver", 13, 34), (80, "late sender", 21, 11), (150, "late sender", 31, 23))
    expect(result["communication"], "sender receiver messages bytes", (0, 1, 1, 100), (0, 2, 1, 4000), (1, 2, 1, 8))
    route = [(100, 0, 0, "start"), (200, 1, 0, "late sender"), (300, 2, 0, "late sender"), (400, 0, 0, "late receiver")]
    expect_route(result, *route)
    functions = [(100, "produce"), (95, "refine"), (94, "prepare"), (90, "finish"), (10, "MPI_Send")]
    expect(result["critical_path"]["functions"][:5], "self name", *functions)
    assert marked_ends("messages") == [(100, 0), (200, 1), (300, 2), (400, 0)]
    assert marked_ends("--ranks", "1-2", "--to", "250us", "messages") == [(200, 1), (250, 2)]


def exchange():
    """A wait for several requests is charged once, to the last of them."""
    first, second, third = mains = start(3)
    posts = [first.half("mpi_post", peer) for peer in (1, 2)]
    for post in posts:
        first.call("MPI_Irecv", "mpi_immediate_receive", 10, first=[post])
    first.until(10).call("MPI_Waitall", "mpi_wait", 11, 91, last=[("mpi_receive", post[1]) for post in posts])
    send = first.half("mpi_send", 1)
    first.call("MPI_Isend", "mpi_immediate_send", 12, first=[send]).until(100)
    first.call("MPI_Wait", "mpi_wait", 13, 135, last=[("mpi_sent", send[1])])
    second.until(40).send(20, 0).until(130).receive(21, 0, 133)
    third.until(90).send(30, 0)
    expect(report("exchange", mains)["waits"], WAITS, (80, "late sender", 11, 30), (30, "late receiver", 13, 21))


def polling():
    """Only polls that follow one another closely are a wait."""
    first, second = mains = start(2)
    for line, count, end in (10, 500, 100), (20, 2, 200):
        post = first.half("mpi_post", 1)
        first.call("MPI_Irecv", "mpi_immediate_receive", line, first=[post]).call("MPI_Test", "mpi_wait", line + 1)
        first.until(end).add(end, "polls", count=count)
        first.call("MPI_Test", "mpi_wait", line + 1, end + 1, last=[("mpi_receive", post[1])])
        second.until(end - 10).send(line + 5, 0)
    result = report("polling", mains)
    expect(result["waits"], WAITS, (90, "late sender", 11, 15))
    expect(result["threads"][:1], "mpi", (102,))


def collectives():
    mains = start(3)
    for rank, main in enumerate(mains):
        main.work("first", 10, [100, 40, 10][rank]).collective("MPI_Allreduce", 11, 102)
        main.work("second", 12, [110, 200, 190][rank]).collective("MPI_Bcast", 13, 203, root=1)
        main.work("third", 14, [210, 210, 300][rank]).collective("MPI_Reduce", 15, [302, 211, 301][rank], root=0)
        main.work("fourth", 16, [400, 340, 330][rank]).collective("MPI_Barrier", 17, 401)
        main.work("fifth", 18, [410, 500, 420][rank]).call("MPI_Finalize", "mpi_other", 19, 600 + rank)
    result = report("collectives", mains)
    waits = [(150, "collective", 11, 11), (100, "collective", 13, 13), (90, "collective", 15, 15)]
    waits += [(130, "barrier", 17, 17), (170, "collective", 19, 19)]
    expect(sorted(result["waits"], key=lambda row: row["line"]), WAITS, *waits)
    expect(result["critical_path"]["segments"], "end rank", (100, 0), (200, 1), (300, 2), (400, 0), (500, 1), (602, 2))
    expect(result["threads"], "useful startup", (222, 100), (373, 101), (243, 102))
    (ranks,) = result["efficiency"]
    expect([ranks], "runtime rank", (500, 1))
    assert (
        abs(ranks["load_balance"] - 838 / 3 / 373) < 1e-3 and abs(ranks["communication_efficiency"] - 373 / 500) < 1e-3
    )


def threads():
    (main,) = mains = start()
    holder = main.until(9).spawn(2).enter("holder", 10)
    waiter = main.until(19).spawn(3).enter("waiter", 20)
    holder.call("pthread_mutex_lock", "lock", 11, object=LOCK).work("guarded", 12, 100)
    holder.call("pthread_mutex_unlock", "unlock", 13, object=LOCK).until(120)
    holder.call("pthread_barrier_wait", "barrier", 14, 201, object=BARRIER).work("late", 15, 300)
    holder.call("pthread_barrier_wait", "barrier", 16, 301, object=BARRIER).until(310)
    holder.call("pthread_cond_wait", "condition_wait", 17, 402, [("condition", {"address": CONDITION})], object=1)
    holder.until(500).call("sem_post", "semaphore_post", 18, object=2)
    waiter.until(30).call("pthread_mutex_lock", "lock", 21, 102, object=LOCK).until(110)
    waiter.call("pthread_mutex_unlock", "unlock", 22, object=LOCK).until(200)
    waiter.call("pthread_barrier_wait", "barrier", 23, 202, object=BARRIER).until(250)
    waiter.call("pthread_barrier_wait", "barrier", 24, 302, object=BARRIER).until(400)
    waiter.call("pthread_cond_signal", "condition_signal", 25, object=CONDITION).until(440)
    waiter.call("sem_wait", "semaphore_wait", 26, 501, object=2).until(600)
    main.until(25).call("pthread_join", "thread_join", 4, 601, argument=waiter.number).until(610)
    result = report("threads", mains)
    waits = [(575, "join", 4, 20), (90, "condition", 17, 25), (80, "barrier", 14, 23), (70, "lock", 21, 11)]
    expect(result["waits"], WAITS, *waits, (60, "semaphore", 26, 18), (50, "barrier", 24, 16))
    expect(result["locks"], "wait_time hold_time acquisitions contended line holder_line", (70, 98, 2, 1, 21, 11))
    route = [(9, 0, 0, "start"), (100, 0, 1, "creation"), (200, 0, 2, "lock"), (300, 0, 1, "barrier")]
    route += [(400, 0, 2, "barrier"), (500, 0, 1, "condition"), (600, 0, 2, "semaphore"), (610, 0, 0, "join")]
    expect_route(result, *route)
    lines = sorted(result["critical_path"]["lines"], key=lambda row: (-round(row["time"], -3), row["line"] or 0))
    expect(lines[:3], "time part line", (99, "in body", 15), (99, "in body", 20), (98, "before", 18))
    expect(result["efficiency"], "count", (2,))
    held = partrace("sql", "threads", "SELECT thread, duration, round(wait / 1000.0) AS wait FROM locks")
    expect(held, "duration thread wait", (90, 1, 0), (8, 2, 72))


def small_share():
    """A main thread that hardly works counts only if its work is that of the others."""
    for function, line, count in (("work", 20, 2), ("log", 30, 1)):
        (main,) = mains = start()
        worker = main.spawn(2).work("work", 20, 1000)
        main.work(function, line, 20).call("pthread_join", "thread_join", 3, 1001, argument=worker.number)
        expect(report(function, mains)["efficiency"], "count", (count,))


def tasks():
    (main,) = mains = start()
    helper = Thread(main.rank, 1, 0)
    main.work("serial", 10, 50).call("omp_parallel", "omp_fork", 11, argument=1, result=2)
    main.until(100).call("omp_task", "omp_task_create", 12, argument=2).until(120)
    main.call("omp_taskwait", "omp_task_wait", 13, 201).work("after", 14, 300).call("omp_join", "omp_join", 11, 301)
    main.work("tail", 15, 400).call("pthread_join", "thread_join", 0, 410, argument=1)
    helper.call("omp_idle", "omp_idle", 0, 52, argument=1, result=1).until(60)
    helper.call("omp_join", "omp_join", 11, 103, result=2).work("task_body", 20, 200)
    helper.call("omp_task_end", "omp_task_end", 12, argument=2).call("omp_join", "omp_join", 11, 302)
    helper.call("omp_idle", "omp_idle", 0, 405).until(406)
    result = report("tasks", mains)
    waits = [(103, "idle", None, None), (100, "barrier", 11, 11), (80, "task", 13, 12), (49, "idle", None, 11)]
    expect(result["waits"], WAITS, *waits, (40, "task", 11, 12), (6, "join", None, None))
    route = [(100, 0, 0, "start"), (200, 0, 1, "task"), (405, 0, 0, "task"), (406, 0, 1, "idle"), (410, 0, 0, "join")]
    expect_route(result, *route)


def futex():
    """A wake is logged when it returns, which may be after the thread that it woke has gone on."""
    (main,) = mains = start()
    main.spawn(2).enter("setter", 10).until(52).call("futex_wake", "other", 11, object=LOCK, result=1)
    main.until(10).call("futex_wait", "sleep", 3, 50, object=LOCK).until(60)
    expect(report("futex", mains)["waits"], WAITS, (40, "condition", 3, 11))


def sharing():
    (main,) = mains = start()
    other, third = (main.spawn(2).enter("other", 10) for _ in range(2))
    for time in range(10, 210, 10):
        for turn, thread in enumerate([main, other]):
            thread.until(time + 5 * turn).transfer(11, 0x1000 + 8 * turn, time + 5 * turn + 1)
            thread.transfer(12, 0x2000, thread.now + 1, is_write=False).transfer(12, 0x2000, thread.now + 1)
    for time in range(300, 400, 10):
        main.until(time).transfer(13, 0x3000, time + 1)
        other.until(time + 2).transfer(14, 0x3008, time + 3, is_write=False)
        third.until(time + 4).transfer(14, 0x3008, time + 5, is_write=False)
    variables = report("sharing", mains)["variables"]
    wanted = [("0x2000", "true sharing", 80, 80, 12), ("0x1000", "false sharing", 40, 40, 11)]
    expect(variables, "address verdict transfers stall_time line", *wanted, ("0x3008", "false sharing", 30, 30, 14))


def read_only():
    """Both variables are only read. The first goes to each thread once; the second's neighbour is written twice."""
    (main,) = mains = start()
    readers = [main.spawn(2).enter("reader", 10) for _ in range(5)]
    for turn, reader in enumerate(readers):
        reader.until(10 + turn).transfer(11, 0x1000, 11 + turn, is_write=False)
    for time in (100, 200):
        main.until(time).transfer(12, 0x2000, time + 1)
        for turn, reader in enumerate(readers[:2], time + 2):
            reader.until(turn).transfer(13, 0x2008, turn + 1, is_write=False)
    expect(report("read_only", mains)["variables"], "address verdict", ("0x2008", "false sharing"))


def guarded():
    """The reader of a queue takes the line for `head`, and then reads `tail` without a transfer."""
    (main,) = mains = start()
    reader = main.spawn(2).enter("reader", 10)
    for time in range(10, 110, 10):
        for turn, thread in enumerate([main, reader]):
            thread.until(time + 5 * turn).call("pthread_mutex_lock", "lock", 11, object=LOCK).until(thread.now + 1)
            thread.transfer(12, 0x4000 + 8 * turn, thread.now + 1).call(
                "pthread_mutex_unlock", "unlock", 13, object=LOCK
            )
    expect(report("guarded", mains)["variables"], "verdict transfers", ("unknown", 20))


def comparison():
    for name, end, calls in [("before", 500, 1), ("after", 100, 2)]:
        (main,) = start()
        for call in range(calls):
            main.work("solve", 10 + calls, end * (call + 1))
        write(name, [main.work(name + "_only", 20, main.now + 15 * calls)])
    changes = partrace("report", "--compare", "before", "after")["comparison"]
    wanted = [(-300, "solve", 1, 2), (30, "after_only", 0, 1), (-15, "before_only", 1, 0)]
    expect(changes["functions"], "change name count_before count_after", *wanted)
    expect(changes["measures"][:1], "change measure", (-285, "duration"))


def proposal():
    (main,) = mains = start()
    main.work("ns::f(int, char*)", 10, 1000).work("rare", 20, 1002)
    for _ in range(30):
        main.work("tiny", 30, main.now + 2)
    wanted = ("ns::f(int??char?),main", 2, 31)
    expect([report("proposal", mains)["next"]], "functions kept_calls dropped_calls", wanted)


for scenario in (
    profile,
    threads,
    small_share,
    tasks,
    futex,
    sharing,
    read_only,
    guarded,
    comparison,
    proposal,
    messages,
    exchange,
    polling,
    collectives,
):
    scenario()

"""`partrace replay --attach` on the replays of viewers."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from page_facts import line_of, sql
from viewing import PATIENCE_SECONDS, Viewer, wait_for

SEND_LINE = line_of("ring.c", "SEND")
CRASH_LINE = line_of("crash.c", "CRASH")


def attach_command(thread):
    return ["partrace", "replay", "--attach", str(thread["attachId"]), "--", "-nx"]


def debug(thread, *commands, status=0):
    options = [word for command in commands for word in ("-ex", command)]
    result = subprocess.run(
        [*attach_command(thread), "-batch", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert result.returncode == status, result
    return result.stdout


def expect(text, *patterns):
    assert re.search(".*".join(patterns), text, re.DOTALL), (patterns, text)


@contextlib.contextmanager
def idle_debugger(thread):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(attach_command(thread), text=True, **streams) as gdb:
        assert any("gdb steers" in line for line in gdb.stdout)
        yield gdb


def check_ranks():
    sends = sql("rung", "select * from calls where name = 'MPI_Send' and rank = 1 order by start")
    with Viewer("--replay", "rung") as viewer:
        viewer.describe()
        before = viewer.steer("paused", order="goto", event=sends[1]["event"])["threads"]
        said = debug(before[1], "print step", "print rank", "partrace event", "info inferiors")
        expect(said, f"ring.c:{SEND_LINE}", r"\$1 = 1", r"\$2 = 1", f"last: .* 1.0:{before[1]['events'] - 1} ")
        expect(said, f"process {before[1]['pid']}")
        assert viewer.await_replay("paused")["threads"] == before, "looking moves nothing"

        expect(debug(before[1], f"break {SEND_LINE} if step == 3", "continue", "print step"), r"\$1 = 3")
        after = viewer.await_replay("paused")["threads"]
        assert [thread["pid"] for thread in after] == [thread["pid"] for thread in before]
        assert sends[2]["event_index"] < after[1]["events"] <= sends[3]["event_index"] + 1, "it stays where gdb was"

        expect(debug(after[1], f"partrace goto {sends[0]['event']}", "print step"), "its replay back", r"\$1 = 0")
        assert viewer.await_replay("paused")["threads"] == after, "going back is gdb's own affair"

        with idle_debugger(after[2]) as gdb:
            refusal = viewer.call("steer", {"order": "run"}, "POST")
            assert refusal.status == 409 and "gdb steers" in refusal.text
            expect(debug(after[0], status=64), "another debugger is attached")
            gdb.kill()
        expect(viewer.await_replay("failed")["output"], "gdb has ended without putting rank 2 back")

        after = viewer.steer("paused", order="goto", event=sends[1]["event"])["threads"]
        expect(debug(after[0], "continue"), "exited normally")
        assert viewer.await_replay("ended")["output"].count("sum 3") == 5


def check_threads():
    (lock, *_) = sql("worked", "select * from calls where name = 'pthread_mutex_lock' and thread = 1 order by start")
    (join, *_) = sql("worked", "select * from calls where name = 'pthread_join' order by start")
    with Viewer("--replay", "worked") as viewer:
        viewer.describe()
        viewer.steer("paused", order="goto", event=join["event"])
        worker = viewer.steer("paused", order="goto", event=lock["event"])["threads"][1]
        # Meanwhile the main thread begins to wait for the worker's end, which must not draw the worker on.
        stop = f"break {line_of('workers.c', 'MIX')} if round == 20 && $_thread == 2"
        seen = debug(worker, stop, "continue", "partrace event")
        last = int(re.search(r"last: \S+ 0.1:(\d+)", seen)[1])
        worker = viewer.await_replay("paused")["threads"][1]
        assert last < worker["events"] <= last + 2

        for leaving in ("detach", "quit", "run"):
            expect(debug(worker, "print hash", "call mix(1)", "print hash == $1", leaving), r"\$2 = 0")
            viewer.await_replay("paused")
        expect(debug(worker, "detach", f"attach {worker['pid']}", status=1), "run `partrace replay --attach` again")
        viewer.await_replay("paused")
        assert viewer.steer("ended", order="run")["output"] == Path("worked.out").read_text(), "calls are undone"


def check_crash():
    with Viewer("--replay", "crashed") as viewer:
        viewer.describe()
        (main, _) = viewer.await_replay("paused")["threads"]
        said = debug(main, "continue", "partrace last-write visits")
        expect(said, "not in the program's code")
        expect(said, "SIGSEGV", f"crash.c:{CRASH_LINE}", f"last written .*crash.c:{line_of('crash.c', 'RACE')}")
        viewer.await_replay("paused")
        expect(viewer.steer("ended", order="run")["output"], "replayed to the end")

        (main, _) = viewer.steer("paused", order="goto", event="0.0:0")["threads"]
        debug(main, "kill")
        expect(viewer.await_replay("failed")["output"], "rank 0 has ended under gdb")


def record_deadlock():
    def is_stuck():
        return b"deadlock" in subprocess.run(["partrace", "check", "stuck"], capture_output=True, check=False).stdout

    environment = os.environ | {"PARTRACE_OPTIONS": "dir=stuck"}
    with subprocess.Popen(["./bank"], stdin=subprocess.DEVNULL, env=environment) as job:
        try:
            wait_for(is_stuck, "the deadlock")
        finally:
            job.terminate()


def check_deadlock():
    record_deadlock()
    (sleep, *_) = sql("stuck", "select * from calls where name = 'usleep' and thread = 2 order by start")
    with contextlib.ExitStack() as debuggers:
        with Viewer("--replay", "stuck") as viewer:
            viewer.describe()
            teller = viewer.steer("paused", order="goto", event=sleep["event"])["threads"][2]
            said = debug(teller, "partrace event", "continue", "partrace waits")
            expect(
                said,
                f"last: .* 0.2:{teller['events'] - 1} ",
                "the recording ends here",
                "deadlock: thread 0.1 -> thread 0.2",
            )
            viewer.await_replay("paused")
            gdb = debuggers.enter_context(idle_debugger(teller))
        expect(gdb.stdout.read(), "the viewer has ended")
    assert not Path(f"/proc/{teller['pid']}").exists()


def check_divergence():
    (send, *_) = sql("rung", "select * from calls where name = 'MPI_Send' and rank = 0 order by start")
    with Viewer("--replay", "rung") as viewer:
        viewer.describe()
        first = viewer.steer("paused", order="goto", event=send["event"])["threads"][0]
        expect(debug(first, "set var step = 100", "continue", status=67), "has diverged")
        expect(viewer.await_replay("failed")["output"], "REPLAY DIVERGED in rank 0")


for check in (check_ranks, check_threads, check_crash, check_deadlock, check_divergence):
    check()

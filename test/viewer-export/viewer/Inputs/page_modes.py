"""Following a running job into its deadlock, and steering replays."""

import itertools
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from page_facts import attributes, colour_at, line_of, middle, sql
from viewing import PATIENCE_SECONDS, Viewer, wait_for


def count_of(viewer, name):
    return sum(label["count"] for label in viewer.ask("run")["labels"] if label["name"] == name)


def summarise(run):
    """What a live index and one of the whole trace must agree in."""
    return sorted(
        (label["name"], run["sites"][label["site"]][1], label["count"], label["time"])
        for label in run["labels"]
        if label["name"] in ("audit", "usleep", "pthread_mutex_unlock", "thread creation")
    )


def check_captions(browser):
    boxes = browser.evaluate(
        f"{browser.elements('.node .caption')}.map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 2
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"], (
            a,
            b,
        )


def check_deadlock(browser):
    line = f"bank.c:{line_of('bank.c', 'SECOND LOCK')}"
    browser.expect("#verdict", "Deadlock")
    browser.click("#story .link", "Show the cycle")
    browser.expect("#graph-alarm", f"thread 0.4 waits in pthread_mutex_lock at {line} for thread 0.5, which waits")
    browser.expect(".node.lock.cycle", "accounts[1].lock")
    edges = dict(edge.split(">") for edge in attributes(browser, ".edge.cycle", "data-edge"))
    assert len(edges) == 4 and edges[edges["0.4"]] == "0.5" and edges[edges["0.5"]] == "0.4", edges
    assert "0.0>0.4" in attributes(browser, ".edge.waits:not(.cycle)", "data-edge")
    check_captions(browser)


def follow(browser, viewer, job, audit):
    browser.open(viewer.url)
    browser.expect("#verdict", "Waiting")
    browser.expect("#story", "thread 0.0 in read at bank.c")
    assert browser.texts(".row.thread") == ["thread 0.0", "thread 0.1"]
    audit()
    browser.expect(".row.thread", "thread 0.2")
    wait_for(lambda: count_of(viewer, "audit") == 2, "the second audit")

    browser.expect("#live-status", "as by default")
    browser.type("#live-functions", "aud*")
    browser.click("#live-off")
    browser.expect("#live-status", "Timing: off aud*")
    audit()
    wait_for(lambda: count_of(viewer, "join") == 3, "the third audit")
    assert count_of(viewer, "audit") == 2

    browser.click("#tab-findings")
    browser.expect("#panel-findings", "The checks that ran found nothing")
    job.stdin.close()
    browser.expect("#verdict", "Deadlock")
    browser.click("#check-again")
    browser.expect(".finding .badge", "deadlock")
    assert viewer.ask("findings") == {}, "a check of a running job must not pass for that of the whole"
    check_deadlock(browser)
    assert job.poll() is None
    browser.click('[data-node="0.5"] circle')
    browser.expect("#details", "so far")
    live = viewer.ask("run")
    job.terminate()
    browser.until("document.querySelector('#live').hidden")
    browser.expect("#details", "unfinished")
    assert summarise(live) == summarise(viewer.describe())
    browser.leave()


def check_live(browser):
    environment = os.environ | {"PARTRACE_OPTIONS": "dir=stuck"}
    with subprocess.Popen(["./bank"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as job:

        def audit():
            job.stdin.write(b"\n")
            job.stdin.flush()
            assert job.stdout.readline() == b"audited 200\n"

        try:
            audit()
            with Viewer("stuck") as viewer:
                follow(browser, viewer, job, audit)
        finally:
            job.kill()


def check_stuck_threads(browser):
    """What the other views make of the deadlock that check_live has left."""
    with Viewer("stuck") as viewer:
        browser.open(viewer.url)
        browser.expect("#panel-overview td", "lock accounts[1].lock, held by thread 0.5 since bank.c:")
        browser.click("#tab-findings")
        browser.expect(".finding", "for lock accounts[1].lock, held by thread 5 since bank.c:")
        browser.click("#tab-profile")
        browser.click("#panel-profile button", "Waits")
        browser.expect("#panel-profile .note", "Waits that have not ended are left out")

        pairs = sql(
            "stuck", "select thread, to_thread, count(*) as n from links where kind = 'hand-over' group by 1, 2"
        )
        browser.click("#tab-matrix")
        browser.expect("#panel-matrix td", "0.4 → 0.5")
        rows = [f"0.{pair['thread']} → 0.{pair['to_thread']}\t{pair['n']}" for pair in pairs]
        assert sorted(browser.texts("#panel-matrix tbody tr")) == sorted(rows)
        browser.click("#panel-matrix td", "0.4 → 0.5")
        browser.expect("#selected-name", "pthread_mutex_unlock")
        browser.expect("#details", "hand-over to thread 0.5")

        (sleep, *_) = sql("stuck", "select * from calls where caller = 'pay' and name = 'usleep' order by start")
        browser.open(
            f"{viewer.url}#tab=graph&selected=0.{sleep['thread']}/activity/0/@{sleep['start']}&cursor={middle(sleep)}"
        )
        browser.expect(".node.lock", "counter")
        check_captions(browser)
        assert browser.texts("#details .link") == ["serve", "pay"], "the critical path is no caller"
        browser.leave()


def check_killed_ranks(browser):
    environment = os.environ | {"PARTRACE_OPTIONS": "dir=killed functions=!*"}
    command = [*sys.argv[1:], "-n", "4", "./stuck_ranks"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as job:
        try:
            first_victim = int(job.stdout.readline())
            with Viewer("killed") as viewer:
                browser.open(f"{viewer.url}#tab=graph")
                browser.expect("#live-status", "Timing: no functions")
                browser.expect("#verdict", "Deadlock")
                browser.until("document.querySelectorAll('.edge.waits:not(.cycle)').length === 2")
                browser.leave()
            os.kill(first_victim, signal.SIGTERM)
            job.wait(PATIENCE_SECONDS)
        finally:
            job.terminate()
    with Viewer("killed") as viewer:
        browser.open(f"{viewer.url}#tab=graph")
        browser.expect("#graph-alarm", "Deadlock")
        browser.expect("#graph-time", "4 threads")
        meeting, thread = browser.box(".node.meeting"), browser.box('[data-node="0.0"]')
        assert meeting["left"] > thread["right"] or meeting["right"] < thread["left"], "the cycle is open"
        browser.leave()


def paused_at(browser, event):
    """Returns the process that is paused."""
    browser.expect("#replay-status", f"is at event {event}")
    browser.expect("#details code", f"partrace replay --gdb --stop-at {event} ")
    return int(re.search(r"process (\d+)", browser.text("#replay-status"))[1])


def output(viewer):
    return viewer.ask("status")["replay"]["output"]


def attach_as_offered(browser, call):
    command = [*browser.text("#replay-gdb code").split(), "--", "-nx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as gdb:
        browser.expect("#replay-status", "gdb steers")
        assert attributes(browser, "#replay > button:enabled, #run-to-here:enabled", "id") == []
        said, _ = gdb.communicate("partrace event\n", PATIENCE_SECONDS)
    assert re.search(f"last: .* {call['event']} ", said), said
    browser.expect("#replay-status", "Paused")


def check_replay_of_threads(browser):
    audits = sql("stuck", f"select * from calls where line = {line_of('bank.c', 'AUDIT')} order by start")
    with Viewer("--replay", "stuck") as viewer:
        browser.open(viewer.url)
        check_deadlock(browser)
        stuck = sql("stuck", "select * from calls where thread = 4 and unfinished and kind = 'call'")[0]
        assert colour_at(browser, "t0.4", middle(stuck)) != "lock", "what is yet to be replayed is veiled"
        browser.expect("#replay-status", "Paused")

        def run_to(call):
            browser.type("#search", f"bank.c:{call['line']}")
            browser.press("Escape", "7")
            browser.click("#panel-events tr", call["event"])
            browser.click("#run-to-here")
            return paused_at(browser, call["event"])

        first = run_to(audits[0])
        assert Path(f"/proc/{first}/cmdline").read_bytes() == b"./bank\0"
        assert output(viewer) == ""
        if "attach" in os.environ["FEATURES"].split():
            attach_as_offered(browser, audits[0])
        assert run_to(audits[2]) == first, "going forward keeps the process"
        assert output(viewer) == "audited 200\n" * 2

        index = audits[2]["event_index"]
        browser.click("#replay-step")
        browser.until("document.querySelector('#replay').dataset.phase === 'paused'")
        assert index < viewer.ask("status")["replay"]["threads"][3]["events"] - 1 <= index + 2
        second = run_to(audits[1])
        assert second != first and not Path(f"/proc/{first}").exists(), "going back starts anew"
        assert output(viewer) == "audited 200\n"

        browser.click("#replay-run")
        browser.expect("#replay-status", "reached the end")
        assert output(viewer).startswith("audited 200\n" * 3)
        last = run_to(audits[0])
        browser.leave()
    assert not Path(f"/proc/{last}").exists()


def check_replay_of_ranks(_):
    """The buttons are those of the test before."""
    sleep = sql("rung", "select * from calls where name = 'usleep' and rank = 0 order by start")[2]
    with Viewer("--replay", "rung") as viewer:
        viewer.describe()
        threads = viewer.steer("paused", order="goto", event=sleep["event"])["threads"]
        assert threads[0]["events"] == sleep["event_index"] + 1
        assert len({thread["pid"] for thread in threads}) == 3
        wait_for(lambda: output(viewer) == "step 0: sum 3\nstep 1: sum 3\n", lambda: output(viewer))
        assert viewer.steer("paused", order="pause")["threads"] == threads
        assert viewer.steer("ended", order="run")["output"].count("sum 3") == 5


CHECKS = [check_live, check_stuck_threads, check_killed_ranks, check_replay_of_threads, check_replay_of_ranks]

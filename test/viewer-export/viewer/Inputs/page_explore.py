"""The views, on runs that have ended."""

import itertools
from pathlib import Path

from page_facts import attributes, colour_at, line_of, middle, sql
from viewing import Viewer, wait_for

SHIFT = 8


def calls(name, rank):
    return sql("rung", f"select * from calls where name = '{name}' and rank = {rank} order by start")


def check_first_screen(browser):
    browser.expect("#verdict", "Ended well")
    browser.expect("#story", "3 threads in 3 ranks ran for")
    assert {"Running", "Messages", "Idle", "Critical path"} <= set(browser.texts("#legend button"))
    browser.expect("#panel-overview tr", "MPI_Allreduce")
    assert browser.texts("#untimed .link") == ["tick"], "once, and not for each rank"
    assert colour_at(browser, "t0.0", middle(calls("MPI_Init", 0)[0])) == "startup"


def check_zooming(browser):
    whole = browser.shown_range()
    browser.press("w", "w")
    begin, end = browser.shown_range()
    assert abs((end - begin) - whole[1] / 4) <= 1
    browser.press("d")
    assert abs(browser.shown_range()[0] - begin - (end - begin) / 5) <= 1
    browser.press("0")
    assert browser.shown_range() == whole

    x, y = browser.point("t0.0", whole[1] // 4)
    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-300)
    wait_for(lambda: browser.shown_range() != whole, "the wheel's zoom")
    assert abs(browser.point("t0.0", whole[1] // 4)[0] - x) < 4, "the time under the pointer stays there"
    begin = browser.shown_range()[0]
    browser.drag((x, y), (x - 100, y))
    assert browser.shown_range()[0] > begin
    browser.click("#zoom-fit")

    sleeps = calls("usleep", 2)
    browser.drag(browser.point("t0.0", sleeps[0]["start"]), browser.point("t0.0", sleeps[-1]["end"]), modifiers=SHIFT)
    assert abs(browser.shown_range()[0] - sleeps[0]["start"]) < whole[1] / 500


def check_tree(browser):
    browser.click('.row[data-key="h0"]')
    assert attributes(browser, ".row", "data-key") == ["h0"]
    browser.mouse("mouseMoved", *browser.point("h0", middle(calls("usleep", 2)[2])))
    browser.expect("#tooltip", "Idle")
    browser.click('.row[data-key="h0"]')
    browser.type("#filter", "0,2")
    assert browser.texts(".row.rank") == ["rank 0", "rank 2"]
    browser.type("#filter", "rank 1")
    browser.expect(".row.counter", "step")
    assert browser.texts(".row.rank") == ["rank 1"]
    browser.press("Escape")
    assert browser.evaluate("document.querySelector('#filter').value") == "rank 1", "the box shows what is in force"
    browser.type("#filter", " ")
    browser.press("Escape")


def check_source(browser):
    receive = max(calls("MPI_Recv", 0)[1:], key=lambda call: call["duration"])
    assert colour_at(browser, "t0.0", middle(receive)) == "message"
    browser.click_at(*browser.point("t0.0", middle(receive)))
    browser.expect("#selected-name", "MPI_Recv")
    browser.expect("#details", "peer rank 2 · tag 7 · 400 B")
    browser.expect("#details code", f"partrace replay --gdb --stop-at {receive['event']} ")
    browser.expect(".line.current", "// RECEIVE")
    browser.expect(".line.current .line-time", " ms")
    assert browser.text("#source-path") == str(Path("ring.c").resolve()), "it was compiled through a detour"

    browser.click("#details .link", "message from thread 2.0")
    browser.expect(".line.current", "// SEND")
    browser.click(".line.current")
    browser.expect("#event-count", f"15 events at ring.c:{line_of('ring.c', 'SEND')}")
    sends = [call["event"] for call in sql("rung", "select event from calls where name = 'MPI_Send' order by start")]
    assert browser.texts("#panel-events td:nth-child(2)") == sends
    browser.click("#panel-events tbody tr")
    browser.press("n")
    browser.expect("#details code", f"--stop-at {sends[1]} ")


def check_names_stay_text(browser):
    browser.type("#search", "RÉGION")
    browser.expect("#marked-count", "15 events")
    browser.press("Enter", "Escape")
    browser.expect("#selected-name", "<img src=x onerror=alert(1)> région")
    browser.expect("#panel-events td", "<img src=x")
    browser.expect(".row.thread", "<b>worker</b>")
    browser.expect(".line", "</span><img src=x onerror=")
    assert browser.evaluate("[document.images.length, document.title]") == [1, "ring · partrace"]
    browser.press("Escape")


def check_url(browser):
    browser.press(*["ArrowUp"] * 5)
    browser.click_at(*browser.point("t0.0", sum(browser.shown_range()) // 2))
    browser.press("t", "2")
    browser.until("location.hash.includes('tab=graph')")

    def look():
        theme = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return browser.shown_range(), theme, [browser.texts(part) for part in ("#details", "#graph-time", ".row")]

    before = look()
    assert before[1] == "rgb(14, 18, 24)"
    browser.open(browser.evaluate("location.href"))
    assert look() == before


def check_graph(browser, viewer):
    message = sql("rung", "select * from messages where sender = 0 order by receive_time - send_time desc")[0]
    browser.open(f"{viewer.url}#tab=graph&cursor={message['send_time'] + 1}&from=x&split=-3&label=99999")
    assert {"0.0", "1.0", "2.0"} <= set(attributes(browser, ".node", "data-node"))
    assert "0.0>1.0" in attributes(browser, ".edge.message", "data-edge")
    browser.expect("#graph-time", "in flight")

    def time():
        return float(browser.evaluate("document.querySelector('#graph-stage').dataset.time"))

    edges = sorted(
        itertools.chain(*(c.values() for c in sql("rung", "select start, end from calls where kind = 'call'")))
    )
    browser.click("#graph-step")
    assert time() == next(edge for edge in edges if edge > message["send_time"] + 1)
    browser.click("#graph-back")
    assert time() == max(edge for edge in edges if edge <= message["send_time"] + 1)

    # In a view this narrow, playing never reaches the end, and the page never settles.
    start = message["send_time"]
    browser.evaluate(f"location.hash = 'tab=graph&cursor={start}&from={start}&to={start + 1000}'")
    wait_for(lambda: browser.shown_range() == (start, start + 1000), "the narrow view")
    browser.press("p", settles=False)
    browser.expect("#graph-play", "Pause")
    wait_for(lambda: time() > start + 1, "the cursor to move")
    browser.press("p")
    browser.expect("#graph-play", "Play")

    late = sql("rung", "select * from messages where sender = 2 order by send_time - post_time desc")[0]
    browser.evaluate(f"location.hash = 'tab=graph&cursor={late['send_time'] - 1000}'")
    wait_for(lambda: "0.0>2.0" in attributes(browser, ".edge.waits", "data-edge"), "the receive to wait for its sender")


def check_tables(browser):
    browser.click("#tab-matrix")
    browser.expect("#panel-matrix td", "2 kB")
    assert sorted(browser.texts("#panel-matrix td:first-child")) == ["0 → 1", "1 → 2", "2 → 0"]
    box = browser.box("#matrix")
    cell = (box["height"] - 44) / 3
    browser.click_at(box["x"] + 44 + 2.5 * cell, box["y"] + 44 + 1.5 * cell)
    browser.expect("#details", "thread 1.0")
    browser.expect(".line.current", "// SEND")

    browser.click("#tab-profile")
    browser.click("#panel-profile tr", "usleep")
    longest = sql("rung", "select event from calls where name = 'usleep' order by duration desc")[0]
    browser.expect("#details code", f"--stop-at {longest['event']} ")
    browser.click("#panel-profile button", "Waits")
    browser.click("#panel-profile tr", "late sender, in MPI_Recv")
    browser.expect("#selected-name", "MPI_Recv")
    browser.click("#panel-profile button", "Critical path")
    browser.click("#panel-profile tr", "in MPI_Init")
    browser.expect(".line.current", "MPI_Init")

    browser.press("Escape", "0", "5")
    assert {"resident memory", "cores in use", "step"} <= set(attributes(browser, "#panels canvas", "data-counter"))
    box = browser.box('[data-counter="resident memory"]')
    share = middle(calls("usleep", 2)[2]) / browser.shown_range()[1]
    browser.click_at(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
    browser.expect("#details", "thread")


def check_recording(browser):
    with Viewer("rung") as viewer:
        browser.open(viewer.url)
        for check in check_first_screen, check_zooming, check_tree, check_source, check_names_stay_text, check_url:
            check(browser)
        check_graph(browser, viewer)
        check_tables(browser)
        Path("ring.c").write_text("int changed;\n")
        browser.open(viewer.url)
        browser.expect("#source-warning", "This file has changed")
        Path("ring.c").unlink()
        browser.open(viewer.url)
        browser.expect("#source-warning", "This source file is missing")
        browser.leave()


def check_specification(browser):
    with Viewer("--spec", Path(__file__).with_name("ring.yaml"), "rung") as viewer:
        browser.open(f"{viewer.url}#tab=graph")
        browser.expect("#graph-time", "ring")
        browser.expect("#story", "But it has 1 error")
        browser.expect(".row.rank", "rank 1")
        assert "(" not in browser.text(".row.rank"), "a ring's places are the ranks' own numbers"
        assert len(attributes(browser, ".boxes line", "x1")) == 3
        browser.expect(".row.marks", "departures")
        browser.click_at(*browser.point("0.0/aside/0/loop exchange", middle(calls("MPI_Recv", 0)[2])))
        browser.expect("#details", "iteration 3")
        browser.click("#tab-findings")
        browser.expect(".finding .badge", "loop")
        browser.click(".finding .link", "ring.c")
        browser.expect(".line.current.error", "// SEND")
        browser.leave()


def check_findings(browser):
    with Viewer("crashed") as viewer:
        browser.open(viewer.url)
        browser.expect("#verdict", "Crashed")
        browser.expect("#story", f"SIGSEGV in thread 0 at crash.c:{line_of('crash.c', 'CRASH')}")
        browser.expect(".line.current", "// CRASH")
        browser.click("#tab-findings")
        browser.expect(".advice .command", "partrace replay --gdb")
        browser.click("#check-by-replay")
        browser.expect(".finding .badge", "data-race")
        browser.click(".finding .link", f"crash.c:{line_of('crash.c', 'RACE')}")
        browser.expect(".line.current.error", "// RACE")
        browser.expect("#tab-findings .badge", "1")
        browser.leave()


def check_import(browser):
    with Viewer("imported") as viewer:
        browser.open(viewer.url)
        browser.expect("#verdict", "Imported")
        browser.expect("#legend button", "update #2")
        browser.type("#search", "factor")
        browser.press("Enter")
        browser.expect("#selected-name", "factor")
        assert not browser.texts("#details code"), "it does not replay"
        browser.leave()


CHECKS = [check_specification, check_recording, check_findings, check_import]

"""See ../index.test."""

import base64
import bisect
import itertools
import json
import subprocess
from pathlib import Path

from viewing import Viewer

WIDTH = 200
FULL = 255


def sql(trace, query):
    return json.loads(subprocess.check_output(["partrace", "sql", "--json", trace, query]))


class Coverage:
    """How much time some calls of one thread, which do not overlap, have taken up to any moment."""

    def __init__(self, calls):
        self.calls = sorted(calls)
        self.starts = [start for start, _ in self.calls]
        self.sums = [0, *itertools.accumulate(end - start for start, end in self.calls)]

    def until(self, time):
        count = bisect.bisect(self.starts, time)
        return self.sums[count] - (max(0, self.calls[count - 1][1] - time) if count else 0)


def category_of(run, name):
    return [category["name"] for category in run["categories"]].index(name)


def chart(viewer, begin, end, rows, **more):
    return viewer.ask("chart", from_=begin, to=end, width=WIDTH, rows=rows, **more)


def check_shares(viewer, run):
    """A digest may move time by less than a column, but loses none."""
    calls = sql("threads", "select thread, start, end from calls where name = 'pthread_barrier_wait'")
    threads = [
        Coverage((call["start"], call["end"]) for call in calls if call["thread"] == thread["number"])
        for thread in run["threads"]
    ]
    barrier = category_of(run, "collective")
    sizes = []
    for zoom in range(0, 19, 2):
        span = run["end"] >> zoom
        begin = (run["end"] - span) // 3
        column = span / WIDTH
        edges = [begin + column * i for i in range(WIDTH + 1)]
        reply = chart(viewer, begin, begin + span, "t1")
        sizes.append(len(json.dumps(reply)))

        (row,) = reply["rows"]
        spans = zip(*[iter(row["spans"])] * 3, strict=True)
        wide = Coverage((start, end) for start, end, label in spans if run["labels"][label // 2]["category"] == barrier)
        assert set(wide.calls) <= set(threads[1].calls)
        shares = base64.b64decode(row["shares"].get(str(barrier), "")) or bytes(WIDTH)
        drift = 0
        for share, (left, right) in zip(shares, itertools.pairwise(edges), strict=True):
            true = threads[1].until(right) - threads[1].until(left) - (wide.until(right) - wide.until(left))
            drift += share / FULL - true / column
            assert abs(drift) < 1, (zoom, left, drift)

        if zoom:
            (group,) = chart(viewer, begin, begin + span, "p0")["rows"]
            shares = {int(category): base64.b64decode(text) for category, text in group["shares"].items()}
            true = sum(thread.until(edges[-1]) - thread.until(begin) for thread in threads) / span / len(threads)
            assert abs(sum(shares.get(barrier, b"")) / FULL / WIDTH - true) < 0.005, (zoom, true)
            assert all(abs(sum(cells) - FULL) <= len(shares) for cells in zip(*shares.values(), strict=True))
    assert max(sizes) < 20 * WIDTH, sizes
    assert run["categories"][barrier]["time"] == sum(thread.sums[-1] for thread in threads)
    return threads


def check_search(viewer, run, threads):
    """Pages of results follow each other without a gap, in both directions."""
    starts = sorted(start for thread in threads for start in thread.starts)
    middle = bisect.bisect_left(starts, run["end"] // 2)
    for direction, expected in [("forward", starts[middle:]), ("backward", starts[middle - 1 :: -1])]:
        found, place = [], {"time": run["end"] // 2, "lane": 0}
        for _ in range(3):
            items = viewer.ask("find", find="BARRIER_w", direction=direction, **place)["items"]
            found += [item["begin"] for item in items]
            place = {"time": items[-1]["begin"], "lane": items[-1]["lane"] + 1}
        assert found == expected[:150]

    start, end = threads[1].calls[len(threads[1].calls) // 2]
    item = viewer.ask("item", lane=run["threads"][1]["mainLane"], time=end - 1, reach=0)["item"]
    assert (item["begin"], item["end"]) == (start, end)
    assert viewer.ask("event", event=f"0.1:{item['event']}")["item"] == item
    for text, expected in [("barrier", {FULL}), ("nothing", {0})]:
        (row,) = chart(viewer, run["end"] // 4, run["end"] // 2, "t1", find=text)["rows"]
        assert set(base64.b64decode(row["hits"])) == expected


def check_arrows(viewer):
    run = viewer.describe()
    assert len({process["host"] for process in run["processes"]}) == 2
    rows = ",".join(f"t{thread}" for thread in range(8))
    assert chart(viewer, 0, run["end"], rows, arrows=1)["isCrowded"]
    begin, end = run["end"] // 2, run["end"] // 2 + 500_000
    arrows = zip(*[iter(chart(viewer, begin, end, rows, arrows=1)["arrows"])] * 5, strict=True)
    query = f"select * from messages where receive_time >= {begin} and send_time <= {end}"
    expected = [(m["sender"], m["send_time"], m["receiver"], m["receive_time"]) for m in sql("ranks", query)]
    assert len(expected) > 50 and sorted(arrow[:4] for arrow in arrows) == sorted(expected)


def view_again(expected):
    """Returns whether the kept index was used."""
    before = index.stat().st_mtime_ns
    with Viewer("threads") as viewer:
        run = viewer.describe()
        assert (run, chart(viewer, 0, run["end"], "a,t1")) == expected
    return index.stat().st_mtime_ns == before


with Viewer("ranks") as ranks:
    check_arrows(ranks)
assert not Path("ranks/view.index").exists()

with Viewer("threads") as first:
    description = first.describe()
    check_search(first, description, check_shares(first, description))
    answers = description, chart(first, 0, description["end"], "a,t1")
index = Path("threads/view.index")
assert view_again(answers)
index.write_bytes(index.read_bytes()[:-1000])
assert not view_again(answers), "a damaged index is built anew"
assert [path.name for path in Path("threads").glob("view*")] == ["view.index"]

Path("threads/rank-0.log").write_text("This is no longer a log of any kind.\n")
damaged = subprocess.run(
    ["partrace", "view", "--no-open", "threads"], capture_output=True, text=True, timeout=60, check=False
)
assert damaged.returncode == 65 and "is corrupt" in damaged.stderr, damaged

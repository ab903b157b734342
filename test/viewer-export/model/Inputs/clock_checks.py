"""Usage: clock_checks.py generated|recorded|one-way TRACE...

Holds the errors that clock_error.py measures against their limits.
"""

import sys

from clock_error import measure, parse

LIMIT = 0.15


def check(trace, *words):
    result = measure(trace, parse([trace, *words]))
    print(words, result)
    return result


def generated(traces):
    """Messages take 0.9 us at any size, so the error must not grow with the ranks."""
    for trace in traces:
        result = check(trace, "--drift=2000")
        assert result["worst_share"] < LIMIT and result["worst_ns"] <= result["bound_ns"] < 20000
        assert result["mean_ns"] < 500 and result["stretch"] < 2e-4
    assert check(traces[1], "--drift=2000", "--offset=3.6e12", "--ranks-per-host=2")["worst_share"] < LIMIT
    assert check(traces[1], "--drift=2000", "--wander=20000")["mean_share"] < LIMIT


def recorded(traces):
    """On a busy machine a message takes milliseconds, so the drift is made large in proportion."""
    for trace in traces:
        assert check(trace, "--drift=5000")["mean_share"] < LIMIT


def one_way(traces):
    """Nothing limits how late a clock may be. Measuring fails if a message arrives before it was sent."""
    check(traces[0], "--offset=1e10")


{"generated": generated, "recorded": recorded, "one-way": one_way}[sys.argv[1]](sys.argv[2:])

"""Checks the trace `run` against many small spec files, and compares status and message."""

import subprocess
from pathlib import Path

EVENTS = "events: {put: {mark: push *, as: send}, get: {mark: pop *, as: receive}}\n"
RING = EVENTS + "topology: ring\n"
ENDLESS = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n)"

CASES = [
    ("loop: {}", 64, "s.yaml:1:1: unknown key 'loop'; did you mean 'loops'?"),
    ("topology: {kind: rign}", 64, ":1:18: unknown topology 'rign'; did you mean 'ring'?"),
    ("topology: {kind: ring, arity: 3}", 64, "only a topology of kind tree"),
    ("topology: {edges: [[0, 9]]}", 64, ":1:24: expected one of the topology's 3 ranks"),
    (RING + "loops: {a: put(rihgt)}", 64, ":3:16: unknown neighbour 'rihgt'; did you mean 'right'?"),
    (RING + "loops: {a: get pt}", 64, ":3:16: unknown event 'pt'; did you mean 'put'?"),
    (RING + "loops: {a: (get put}", 64, ":3:12: this bracket is never closed"),
    (RING + "loops: {a: 'get{3,2}'}", 64, "the least count is above the greatest"),
    (RING + "loops: {a: " + "(" * 40 + "}", 64, "at most 32 levels"),
    (RING + "loops: {a: " + "get " * 5000 + "}", 64, "at most 4096 parts"),
    (RING + "loops: {a: '" + " & ".join(["(put | get)"] * 60) + "'}", 64, "in too many ways"),
    (RING + "loops: {a: {pattern: get, ranks: evn}}", 64, "did you mean 'even'?"),
    ("errors: {a: {table: messages, where: 1 < sent_byte}}", 64, ":1:42: unknown column of messages 'sent_byte'"),
    ("errors: {a: {table: marks, where: 1; DROP TABLE marks}}", 64, "not one SQL expression"),
    ("errors: {a: {table: marks, where: 1) OR (1}}", 64, "not one SQL expression"),
    ("errors: {a: {table: marks, where: length(randomblob(1e9))}}", 64, "too big"),
    ("errors: {a: {table: marks, where: '" + ENDLESS + "'}}", 64, "takes too long"),
    ("errors: [mismatched-size]", 64, "did you mean 'mismatched-sizes'?"),
    ("model: {activities: {solve: {function: f}}, order: slove}", 64, "did you mean 'solve'?"),
    (RING + "loops: {a: {ranks: 0,2, pattern: put+}}", 64, ":3:22: between { and }, a comma ends a value"),
    (RING + "loops:\n  a: {put get}*", 64, "put all of it in quotes"),
    (RING + "loops: {a: put (right)}", 64, "with no space, like a(right)"),
    (RING + "loops: {a: put*3}", 64, "A count goes in braces"),
    (RING + "loops: {a: {ranks: 1, pattern: (get\u00a0put)+}}", 0, ""),
    (RING + "loops: {a: {ranks: 1, pattern: put+, rank: 1}}", 64, "keep one"),
    ("events: {a: {mark: push a, to: 1, from: 2}}", 64, ":1:35: `to` and `from` set the same thing"),
    ("events: {a: {mark: push a}}\ntopology: line\nloops: {l: a(right)+}", 66, "declare it with `as: send`"),
    (EVENTS + "topology: {roles: {'a|b+': 0}}\nloops: {l: {role: 'a|b+', pattern: put+}}", 0, ""),
    ("errors: {a: {table: marks, where: name = pop}}", 64, "A text needs quotes, like 'pop'"),
    ("errors: {a: {table: marks, where: time > 1ms}}", 64, "times are in nanoseconds"),
    ("errors: {a: {table: marks, where: line = $LINE}}", 64, "nothing gives a value to a parameter"),
    (EVENTS + "errors: {far: receiver > 1}", 66, "far: sender = 1, receiver = 2"),
    (EVENTS + "topology: {kind: line, members: [0, 1, 2, 3]}", 66, "lists 4 members, but they are only 3"),
    (RING + "loops: {a: {pattern: 'put{2}', ranks: 0}}", 66, "after iteration 2: expected the end, found put"),
    ("# nothing", 66, "the specification matches no event"),
    ("events: {a: {mark: psuh a}}\nloops: {l: a*}", 66, "The nearest names in the trace are 'push a'"),
    ("topology: {kind: torus, dims: 2x2}", 66, "has 4 places, but the run has 3 ranks"),
    (EVENTS + "topology: {kind: star, center: 0}", 66, "rank 1 sends to rank 2, which is not its neighbour"),
    (EVENTS + "topology: {kind: star, center: 1}", 0, ""),
    (EVENTS + "topology: {kind: line, members: [2, 1, 0], directed: true}", 66, "against the direction"),
    (EVENTS + "topology: {kind: tree, arity: 1}\nloops: {a: '(get(parent) put(children)){3}'}", 0, ""),
    (RING + "loops: {a: {pattern: 'put{4}', ranks: 0}}", 66, "in iteration 4: expected put, found no further event"),
    (RING + "loops: {a: {pattern: put+, ranks: 1, forbid: get}}", 66, "expected put, found get(left)"),
    ("errors: {late: {table: marks, where: line = 31}}", 66, "late: rank = 2, name = pop b, line = 31"),
    ("\ufeffevents:\r\n  größe: {mark: push a} # é\r\nloops:\r\n  ö: {ranks: 0, pattern: größe+}", 0, ""),
]

for text, status, message in CASES:
    Path("s.yaml").write_bytes(text.encode())
    command = ["partrace", "check", "--no-replay", "--spec", "s.yaml", "run"]
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    output = result.stdout + result.stderr
    if result.returncode != status or message not in output:
        print(f"WRONG: {text[:200]}\nstatus {result.returncode}: {output}")
print("done")

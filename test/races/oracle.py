#!/usr/bin/env python3
"""Compares the race check with a brute-force oracle on random programs: oracle.py FIRST_SEED LAST_SEED.

Odd seeds give threads whose steps take fixed turns, through code that the check cannot see. Even seeds give trees
of OpenMP tasks. The oracle draws the edges that C11 and OpenMP define, closes them, and tries every pair of
accesses. The check must name exactly the variables that have a race, and only pairs of lines that race.
A failing seed stays in ./seed-N. pclang and partrace come from PATH.
"""

import itertools
import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

VARIABLES = 40
VARIABLE_SIZE = 24
THREADS = 3
PREFIX = f"""#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#define AT(bits, variable, offset) (((volatile struct __attribute__((packed)) {{ \\
  unsigned _BitInt(bits) value; }} *)(variable + offset))->value)
{" ".join(f"_Alignas(ALIGNMENT) char v{number}[{VARIABLE_SIZE}];" for number in range(VARIABLES))}
pthread_rwlock_t locks[2]; sem_t semaphore; volatile atomic_int flags[3]; char tokens[3]; volatile int one = 1;
__attribute__((noinline, disable_sanitizer_instrumentation)) void turn(int number, int begins) {{
  static atomic_int now;
  for (long call; begins && now != number;) // a wrapped call would be recorded
    __asm__ volatile("syscall" : "=a"(call) : "a"(SYS_sched_yield) : "rcx", "r11");
  now += !begins;
}}
__attribute__((noinline)) void linger(void) {{
  static volatile char lines[300][64];
  for (int line = 0; line < 300; line++) (void)lines[line][0];
}}"""


@dataclass
class Access:
    node: int
    line: int
    variable: int
    touched: set
    writes: bool


class Model:
    """A program's text, and the graph of its steps. A node's ancestors are the bits of a number."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = [f"#define ALIGNMENT {self.random.choice([8, 64])}", *PREFIX.split("\n")]
        self.ancestors = []
        self.accesses = []
        self.long_share = self.random.choice([0, 0.1, 0.5, 1])

    def node(self, *parents):
        self.ancestors.append(0)
        for parent in parents:
            self.ancestors[-1] |= self.ancestors[parent] | 1 << parent
        return len(self.ancestors) - 1

    def access(self, node):
        """The statement for the next line. Most variables are used only for a while, so that many have no race."""
        variable = (len(self.accesses) // 3 + self.random.randrange(2)) % VARIABLES
        size = self.random.choice([1, 2, 4, 8, 8, self.random.randrange(1, VARIABLE_SIZE)])
        offset = self.random.randrange(min(12, VARIABLE_SIZE - size + 1))
        writes = size not in (1, 2, 4, 8) or self.random.random() < 0.5
        self.accesses.append(Access(node, len(self.lines) + 1, variable, set(range(offset, offset + size)), writes))
        # After many accesses without synchronisation, the check goes by whole lines at first.
        prefix = "linger(); " * (self.random.random() < self.long_share)
        if size not in (1, 2, 4, 8):
            return f"{prefix}memset(v{variable} + {offset}, 1, {size} * one);"
        place = f"AT({8 * size}, v{variable}, {offset})"
        return f"{prefix}{place} = 1;" if writes else f"{prefix}(void){place};"

    def races(self):
        return {
            frozenset((first.line, second.line)): f"v{first.variable}"
            for first, second in itertools.combinations(self.accesses, 2)
            if first.variable == second.variable
            and first.touched & second.touched
            and (first.writes or second.writes)
            and not self.ancestors[second.node] >> first.node & 1
        }


class Threads(Model):
    """All threads run one function, in which each line is one thread's turn."""

    def __init__(self, seed):
        super().__init__(seed)
        self.last = [self.node() for _ in range(THREADS)]
        self.holders = [{}, {}]  # by lock: for each thread, whether it writes
        self.unlocks = [[], []]
        self.posts = []
        self.semaphore_value = 0
        self.heads = [[], [], []]  # by flag: the thread and node of each release sequence that its value is in
        self.release_fences = [[] for _ in range(THREADS)]
        self.seen_heads = [[] for _ in range(THREADS)]
        self.lines.append("void *run(void *argument) { long me = (long)argument;")
        for number in range(300):
            thread = self.random.randrange(THREADS)
            step = self.random.choices([self.plain, self.lock, self.signal, self.atomic, self.fence], [8, 3, 1, 7, 3])[
                0
            ]
            self.lines.append(f"if (me == {thread}) {{ turn({number}, 1); {step(thread)} turn({number}, 0); }}")
        self.lines += [
            f"return 0; }} int main(void) {{ pthread_t threads[{THREADS}]; sem_init(&semaphore, 0, 0);",
            f"for (long i = 0; i < {THREADS}; i++) pthread_create(&threads[i], 0, run, (void *)i);",
            f"for (long i = 0; i < {THREADS}; i++) pthread_join(threads[i], 0); }}",
        ]

    def step(self, thread, *parents):
        self.last[thread] = self.node(self.last[thread], *parents)
        return self.last[thread]

    def plain(self, thread):
        return self.access(self.step(thread))

    def lock(self, thread):
        number = self.random.randrange(2)
        holders = self.holders[number]
        if thread in holders:
            self.unlocks[number].append((self.step(thread), holders.pop(thread)))
            return f"pthread_rwlock_unlock(&locks[{number}]);"
        if any(holders.values()):
            return ""
        writes = holders[thread] = not holders and self.random.random() < 0.5
        self.step(thread, *(node for node, wrote in self.unlocks[number] if wrote or writes))
        return f"pthread_rwlock_{'wr' if writes else 'rd'}lock(&locks[{number}]);"

    def signal(self, thread):
        waits = self.semaphore_value and self.random.random() < 0.5
        self.semaphore_value += -1 if waits else 1
        if waits:
            self.step(thread, *self.posts)
            return "sem_wait(&semaphore);"
        self.posts.append(self.step(thread))
        return "sem_post(&semaphore);"

    def atomic(self, thread):
        flag = self.random.randrange(3)
        call, reads, writes = self.random.choice([("load", 1, 0), ("store", 0, 1), ("fetch_add", 1, 1)])
        acquires, releases = reads and self.random.random() < 0.5, writes and self.random.random() < 0.5
        seen = [node for _, node in self.heads[flag]] if reads else []
        self.seen_heads[thread] += seen
        node = self.step(thread, *(seen if acquires else []))
        if not reads:
            self.heads[flag] = [(owner, head) for owner, head in self.heads[flag] if owner == thread]
        if writes:
            self.heads[flag] += [(thread, head) for head in ([node] if releases else self.release_fences[thread])]
        order = "acq_rel" if acquires and releases else "acquire" if acquires else "release" if releases else "relaxed"
        return f"(void)atomic_{call}_explicit(&flags[{flag}], {'1, ' * writes}memory_order_{order});"

    def fence(self, thread):
        order = self.random.choice(["acquire", "release", "acq_rel", "seq_cst"])
        node = self.step(thread, *(self.seen_heads[thread] if order != "release" else []))
        if order != "acquire":
            self.release_fences[thread].append(node)
        return f"atomic_thread_fence(memory_order_{order});"


class Tasks(Model):
    def __init__(self, seed):
        super().__init__(seed)
        self.ends = []  # of all tasks so far
        self.lines += [
            "int main(void) {",
            f"#pragma omp parallel num_threads({1 + seed // 2 % 4})",
            "#pragma omp single",
        ]
        self.block(self.node(), [], 0, 60)
        self.lines.append("}")

    def dependences(self, children, kinds):
        """Returns clauses, what they name, and the ends of the earlier children that they wait for."""
        named = {token: self.random.choice(kinds) for token in range(3) if self.random.random() < 0.5}
        awaited = [
            end
            for end, earlier in children
            if any(token in earlier and (kind != earlier[token] or kind == "inout") for token, kind in named.items())
        ]
        return "".join(f" depend({kind} : tokens[{token}])" for token, kind in named.items()), named, awaited

    def task(self, node, children, depth):
        clauses, named, awaited = self.dependences(children, ["in", "inout", "inout", "inoutset"])
        is_undeferred = self.random.random() < 0.15
        self.lines.append(f"#pragma omp task{clauses}{' if (!one)' * is_undeferred}")
        self.ends.append(self.block(self.node(node, *awaited), [], depth + 1, self.random.randrange(1, 5)))
        children.append((self.ends[-1], named))
        return self.node(node, *self.ends[-1:] * is_undeferred)

    def block(self, node, children, depth, length):
        """Returns the last node. `children` has the end and the dependences of each child of the running task."""
        self.lines.append("{")
        for _ in range(length):
            choice = self.random.random()
            if choice < 0.35 and depth < 3 and len(self.ends) < 55:
                node = self.task(node, children, depth)
            elif 0.35 <= choice < 0.47:
                clauses, _, awaited = self.dependences(children, ["in", "inout"])
                self.lines.append(f"#pragma omp taskwait{clauses}")
                node = self.node(node, *(awaited if clauses else [end for end, _ in children]))
            elif 0.47 <= choice < 0.55 and depth < 3:
                self.lines.append("#pragma omp taskgroup")
                earlier = len(self.ends)
                node = self.node(self.block(node, children, depth + 1, 3), *self.ends[earlier:])
            else:
                node = self.node(node)
                self.lines.append(self.access(node))
        self.lines.append("}")
        return self.node(node)


def find_disagreement(model, folder, level):
    (folder / "program.c").write_text("\n".join(model.lines) + "\n")
    given = {"cwd": folder, "timeout": 120, "env": os.environ | {"PARTRACE_OPTIONS": ""}}
    subprocess.run(["pclang", "-fparallel-trace", "-fopenmp", f"-O{level}", "program.c"], check=True, **given)
    subprocess.run(["./a.out"], check=True, **given)
    command = ["partrace", "check", "--only", "data-race", "--json"]
    result = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE, **given).stdout)
    races = model.races()
    pairs = [frozenset(each["line"] for each in finding["locations"][:2]) for finding in result["findings"]]
    false = [sorted(pair) for pair in pairs if pair not in races]
    missed = set(races.values()) - {races.get(pair) for pair in pairs}
    if false or missed or result["skipped"]:
        return f"lines that do not race: {false}; missed variables: {sorted(missed)}; skipped: {result['skipped']}"
    return None


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    agreed = racy = used = 0
    for seed in seeds:
        model = Threads(seed) if seed % 2 else Tasks(seed)
        folder = Path(f"seed-{seed}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        disagreement = find_disagreement(model, folder, seed % 3)
        racy += len(set(model.races().values()))
        used += len({access.variable for access in model.accesses})
        if disagreement:
            print(f"seed {seed}: {disagreement}", flush=True)
        else:
            agreed += 1
            shutil.rmtree(folder)
    print(f"{agreed} of {len(seeds)} programs agree; {racy} variables have races and {used - racy} have none")
    sys.exit(agreed != len(seeds))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Prints the random racy C program of a seed. Compile it together with Inputs/racy.c."""

import argparse
from dataclasses import replace
from random import Random

from statements import KINDS, LOCKS, SLOTS, Place


def generate(seed, kinds=tuple(KINDS)):
    random = Random(seed)
    # Each program leaves some kinds out: a lock or a clock in every line would hide faults of the rest.
    place = Place(random, tuple(random.sample(kinds, random.randint((len(kinds) + 2) // 3, len(kinds)))))
    functions = []

    def define(name, length, **changes):
        attribute = random.choice(["", "__attribute__((noinline)) "])
        body = place.block(length, **changes).removeprefix("{\n")
        functions.append(
            f"{attribute}static void {name}(struct worker *self) {{\n  if (!may_call(self)) return;\n{body}"
        )
        return name

    for n in range(SLOTS):
        place = replace(place, leaves=(*place.leaves, define(f"leaf_{n}", random.randint(1, 4), first_lock=LOCKS)))
    for n in range(3):
        place = replace(place, routines=(*place.routines, define(f"routine_{n}", random.randint(2, 5))))
    rounds = [define(f"round_{n}", random.randint(5, 10)) for n in range(random.randint(1, 3))]
    threads = random.randint(2, 8)

    return "\n\n".join(
        [
            f'// Seed {seed}, with: {" ".join(sorted(place.kinds))}\n#include "racy.h"',
            *functions,
            "const struct program program = {\n"
            f"  .threads = {threads},\n"
            f"  .rounds = {random.randint(100, 400) // threads},\n"
            f"  .round = {{{', '.join(random.choices(rounds, k=threads))}}},\n"
            f"  .leaves = {{{', '.join(place.leaves)}}},\n"
            f"  .meet = {random.choice(['NULL', 'meet_at_barrier', 'meet_at_condition', 'meet_in_ring'])},\n"
            "};\n",
        ]
    )


def add_kinds_option(parser):
    parser.add_argument(
        "--kinds",
        nargs="+",
        choices=KINDS,
        default=tuple(KINDS),
        metavar="KIND",
        help=f"use only these statements, to narrow a failure down: {' '.join(KINDS)}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    add_kinds_option(parser)
    arguments = parser.parse_args()
    print(generate(arguments.seed, arguments.kinds), end="")

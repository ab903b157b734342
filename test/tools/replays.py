#!/usr/bin/env python3
"""Checks that a command's recordings replay exactly, and prints the first recording's stdout.

It first shows that unrecorded runs differ, since a replay proves nothing otherwise. Then it records
the command several times and replays each trace twice, on all cores and on one. Each replay must
give its recording's stdout and exit status.

The command runs in the current folder. The traces and every run's output stay in a new folder,
replays-1 for the first use, replays-2 for the second; the first trace is replays-1/trace-1.
PARTRACE_OPTIONS is added to the options of the recordings.
"""

import argparse
import difflib
import itertools
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

# On a busy machine, threads can run one after the other for many runs in a row.
SECONDS_TO_DIFFER = 60


class CheckError(Exception):
    """The command, a recording or a replay did not behave as required."""


@dataclass
class Outcome:
    """How a run went. Two are equal if their stdout and status are."""

    stdout: bytes
    status: int
    name: str = field(compare=False)
    stderr: bytes = field(compare=False)

    def describe(self):
        return f"{self.name} exited with {self.status}; its stderr:\n{self.stderr.decode(errors='replace')}"

    def lines(self):
        return self.stdout.decode(errors="replace").splitlines(keepends=True)


@dataclass
class Check:
    """One command under test; the fields are explained by the command-line options."""

    command: list
    folder: Path
    records: int = 3
    status: int = 0
    stdin: str = ""
    sort: bool = False
    timeout: float = 60

    def run(self, name, command, *, options=None, stdin=""):
        environment = dict(os.environ)
        inherited = environment.pop("PARTRACE_OPTIONS", "")
        if options:
            environment["PARTRACE_OPTIONS"] = f"{inherited} {options}"
        # timeout(1) ends the whole process group, and gives mpirun time to end its ranks.
        bounded = ["timeout", "--verbose", "--kill-after=5", str(self.timeout), *command]
        done = subprocess.run(bounded, env=environment, input=stdin.encode(), capture_output=True, check=False)
        (self.folder / f"{name}.out").write_bytes(done.stdout)
        (self.folder / f"{name}.err").write_bytes(done.stderr)
        stdout = b"".join(sorted(done.stdout.splitlines(keepends=True))) if self.sort else done.stdout
        status = done.returncode if done.returncode >= 0 else 128 - done.returncode
        outcome = Outcome(stdout, status, name, done.stderr)
        if status != self.status:
            raise CheckError(f"expected status {self.status}, but {outcome.describe()}")
        return outcome

    def require_plain_runs_to_differ(self):
        def plain_run():
            return self.run("plain", self.command, options="record=0", stdin=self.stdin)

        first = plain_run()
        deadline = time.monotonic() + SECONDS_TO_DIFFER
        for runs in itertools.count(2):
            if plain_run() != first:
                return
            if time.monotonic() > deadline:
                raise CheckError(f"{runs} unrecorded runs gave the same output, so a replay would prove nothing")

    def record_and_replay(self, number):
        trace = self.folder / f"trace-{number}"
        recorded = self.run(f"record-{number}", self.command, options=f'dir="{trace}"', stdin=self.stdin)
        core = random.choice(list(os.sched_getaffinity(0)))
        for name, prefix in (("replay", []), ("replay-pinned", ["taskset", "--cpu-list", str(core)])):
            replayed = self.run(f"{name}-{number}", [*prefix, "partrace", "replay", trace])
            if replayed != recorded:
                diff = difflib.unified_diff(recorded.lines(), replayed.lines(), recorded.name, replayed.name)
                raise CheckError("".join(["the output differs\n", *itertools.islice(diff, 60), replayed.describe()]))
        return recorded

    def require_exact_replays(self):
        """Returns the outcomes of the recordings."""
        return [self.record_and_replay(number + 1) for number in range(self.records)]


def new_folder():
    folder = next(path for n in itertools.count(1) if not (path := Path.cwd() / f"replays-{n}").exists())
    folder.mkdir()
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=Check.records, metavar="N", help="recordings to make")
    parser.add_argument("--status", type=int, default=0, metavar="N", help="the exit status of every run")
    parser.add_argument("--stdin", default="", metavar="TEXT", help="input for the command, but not for replays")
    parser.add_argument("--sort", action="store_true", help="sort output lines, which mpirun interleaves freely")
    parser.add_argument("--timeout", type=float, default=Check.timeout, metavar="SECONDS", help="for each run")
    parser.add_argument("--deterministic", action="store_true", help="unrecorded runs need not differ")
    parser.add_argument("command", nargs="+")
    arguments = vars(parser.parse_args())
    deterministic = arguments.pop("deterministic")
    check = Check(folder=new_folder(), **arguments)
    try:
        if not deterministic:
            check.require_plain_runs_to_differ()
        first = check.require_exact_replays()[0]
    except CheckError as error:
        sys.exit(f"replays: {error}\nreplays: traces and outputs are in {check.folder}")
    sys.stdout.buffer.write(first.stdout)
    sys.stderr.buffer.write(first.stderr)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs MPICH's test suite: each test that passes plain must also pass recorded, replayed, and with a rank alone.

SUITE is the folder test/mpi of MPICH's source. pclang and partrace must be on PATH. Of each program only the first
line in its test list is run. Objects and results stay in WORK, so a second run repeats only the failures, with the
runtime as it is then. With --check, `partrace check` must find no error in the recording instead; its report stays
in WORK/FOLDER/NAME/check.log.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDERS = ["pt2pt", "coll", "comm", "rma", *(f"threads/{name}" for name in ("pt2pt", "comm", "coll", "rma", "init"))]
# What the suite's configure script would find.
FEATURES = """STDC_HEADERS HAVE_STDARG_H HAVE_STDINT_H HAVE_STDLIB_H HAVE_STRING_H HAVE_UNISTD_H HAVE_LIMITS_H
    HAVE_SYS_TIME_H HAVE_SYS_RESOURCE_H HAVE_GETRUSAGE HAVE_USLEEP HAVE_PTHREAD_H HAVE_LONG_DOUBLE HAVE_LONG_LONG
    HAVE__BOOL HAVE_FLOAT__COMPLEX HAVE_DOUBLE__COMPLEX HAVE_MPI_WIN_CREATE USE_STRICT_MPI"""
CONFIGURATION = "".join(f"#define {feature} 1\n" for feature in FEATURES.split()) + (
    "#define THREAD_PACKAGE_NAME THREAD_PACKAGE_POSIX\n#define POINTERINT_t long\n"
)
DATATYPE_ARGUMENTS = ["-type=MPI_INT", "-count=17", "-sendcnt=17", "-recvcnt=17", "-seed=1", "-testsize=8"]
LENIENT = ["-std=gnu99", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0"]
SLOWDOWN = 10  # how many times the plain limit the other runs may take
PASSED = "passed"
UNTRIED = "not recorded yet"
NOT_PLAIN = "does not pass plain"


@dataclass
class Test:
    folder: str
    name: str
    ranks: int
    arguments: list[str]

    @property
    def key(self) -> str:
        return f"{self.folder}/{self.name}"


def listed_tests(suite: Path, folder: str) -> Iterator[Test]:
    (listing,) = (path for name in ("testlist.in", "testlist") if (path := suite / folder / name).exists())
    for line in listing.read_text().splitlines():
        if words := re.match(r"(?:@\w+@)?(\w+) +(\d+)(.*)", line):
            yield Test(folder, words[1], int(words[2]), re.findall(r"arg=(\S+)", words[3]))
    # The lines of the datatype tests are generated from this file.
    for line in (suite / "maint/dtp-test-config.txt").read_text().splitlines():
        fields = line.split(":")
        if os.path.dirname(fields[0]) == folder:
            yield Test(folder, os.path.basename(fields[0]), int(fields[4]), DATATYPE_ARGUMENTS)


def run(command: list[str | Path], log: Path, seconds: float, options: str = "") -> bytes | None:
    """Returns the command's stdout if it succeeds."""
    with log.open("wb") as errors:
        done = subprocess.run(
            ["timeout", "--kill-after=5", str(seconds), *command],
            cwd=log.parent,
            env={**os.environ, "PARTRACE_OPTIONS": options},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            check=False,
        )
        errors.write(done.stdout + f"\nstatus {done.returncode}\n".encode())
    return done.stdout if done.returncode == 0 else None


@dataclass
class Runner:
    suite: Path
    work: Path
    seconds: float
    looks_for_errors: bool

    def compiler(self, traced: bool) -> list[str | Path]:
        folders = (self.work / "include", self.suite / "include", self.suite / "dtpools/include")
        includes = [f"-I{path}" for path in folders]
        return ["pclang", "--mpi", "-O1", "-w", "-pthread", *includes, *(["-fparallel-trace"] if traced else [])]

    def compile(self, sources: list[Path], flags: list[str], folder: Path, traced: bool) -> list[Path] | None:
        folder.mkdir(parents=True, exist_ok=True)
        objects = [folder / f"{source.stem}-{'traced' if traced else 'plain'}.o" for source in sources]
        for source, output in zip(sources, objects, strict=True):
            command = [*self.compiler(traced), *LENIENT, *flags, "-c", source, "-o", output]
            if not output.exists() and run(command, folder / "build.log", 600) is None:
                return None
        return objects

    def build(self, test: Test, traced: bool) -> Path | None:
        folder = self.suite / test.folder
        makefile = (folder / "Makefile.am").read_text()

        def setting(name: str) -> list[str]:
            found = re.search(rf"^{test.name}_{name}\s*=(.*)", makefile, re.MULTILINE)
            return [word for word in found[1].split() if "$" not in word] if found else []

        variant = "thread" if test.folder.startswith("threads") else "single"
        helpers = [self.suite / f"util/{name}.c" for name in ("mtest", "mtest_common", f"mtest_{variant}", "dtypes")]
        helpers += sorted(self.suite.glob("dtpools/src/*.c"))
        shared = self.compile(helpers, [], self.work / "util", traced)
        if not shared:
            sys.exit(f"cannot build the suite's helpers; see {self.work}/util/build.log")
        sources = [folder / name for name in setting("SOURCES") or [f"{test.name}.c"]]
        own = self.compile(sources, setting("CPPFLAGS"), self.work / test.key, traced)
        program = self.work / test.key / "program"
        link = [*self.compiler(traced), *(own or []), "-Wl,--allow-multiple-definition", *shared, "-lm", "-o", program]
        return program if own and run(link, program.parent / "build.log", 600) is not None else None

    def launch(self, test: Test, program: Path, step: str, seconds: float) -> bytes | None:
        command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(test.ranks), program, *test.arguments]
        output = run(command, program.parent / f"{step}.log", seconds, "dir=trace")
        return output if output and b"No Errors" in output else None

    def passes_plain(self, test: Test) -> bool:
        program = self.build(test, traced=False)
        return bool(program and self.launch(test, program, "plain", self.seconds))

    def check(self, test: Test) -> str:
        """Returns PASSED, or the step that failed."""
        program = self.build(test, traced=True)
        if not program:
            return "build"
        trace = program.parent / "trace"
        shutil.rmtree(trace, ignore_errors=True)
        seconds = SLOWDOWN * self.seconds
        recorded = self.launch(test, program, "record", seconds)
        if not recorded:
            return "record"
        if self.looks_for_errors:
            is_clean = run(["partrace", "check", trace], program.parent / "check.log", seconds) is not None
            return PASSED if is_clean else "check"
        replayed = run(["partrace", "replay", "--store-payload", "0", trace], program.parent / "replay.log", seconds)
        if replayed is None or sorted(replayed.splitlines()) != sorted(recorded.splitlines()):
            return "replay"
        if run(["partrace", "replay", "--rank", "0", trace], program.parent / "alone.log", seconds) is None:
            return "alone"
        shutil.rmtree(trace)
        program.unlink()
        return PASSED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path, metavar="SUITE")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the tests whose FOLDER/NAME matches")
    parser.add_argument("--seconds", type=float, default=5, help="the limit of a plain run")
    parser.add_argument("--plain", action="store_true", help="only find out which tests pass plain")
    parser.add_argument("--new", action="store_true", help="do not repeat failures")
    parser.add_argument("--check", action="store_true", help="check each recording for errors, in place of replays")
    arguments = parser.parse_args()
    runner = Runner(arguments.suite.resolve(), arguments.work.resolve(), arguments.seconds, arguments.check)
    (runner.work / "include").mkdir(parents=True, exist_ok=True)
    for header in ("include/mpitestconf.h", "dtpoolsconf.h"):
        (runner.work / header).write_text(CONFIGURATION)

    tests: dict[str, Test] = {}
    for folder in FOLDERS:
        for test in listed_tests(runner.suite, folder):
            if re.search(arguments.only, test.key):
                tests.setdefault(test.key, test)
    counts: dict[str, Counter[str]] = {}
    for key, test in sorted(tests.items(), key=lambda item: item[1].ranks):
        record = runner.work / key / ("check.json" if arguments.check else "result.json")
        result = json.loads(record.read_text()) if record.exists() else None
        if result is None:
            result = UNTRIED if runner.passes_plain(test) else NOT_PLAIN
        is_due = result == UNTRIED or (result not in (PASSED, NOT_PLAIN) and not arguments.new)
        if is_due and not arguments.plain:
            result = runner.check(test)
            print(f"{key}: {result}", flush=True)
        record.write_text(json.dumps(result))
        counts.setdefault(key.split("/")[0], Counter())[result] += 1
    for folder, results in counts.items():
        print(f"{folder}: {dict(results)}")
    return any(set(results) - {PASSED, NOT_PLAIN} for results in counts.values())


if __name__ == "__main__":
    sys.exit(main())

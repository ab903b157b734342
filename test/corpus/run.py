#!/usr/bin/env python3
"""Runs `partrace check` on the corpus, and prints recall and precision, optionally beside ThreadSanitizer's.

The programs are in Inputs/*.test, each after a line `//--- NAME.c` or `//--- NAME.cpp`, and get Inputs/corpus.h
as a prefix. One that calls MPI also gets corpus_mpi.h, and runs under mpirun.
Comments say what is expected; the labels are model-labelled:

  // expect: KIND...   it is faulty, and a finding of one of these kinds counts as finding its fault
  // here              the finding must name a line that ends like this, if there are any
  // ranks: N          default 2
  // flags: FLAG...    for the compiler
  // hangs             the run is killed after a moment
  // allowed: KIND...  warnings that are true of a correct program
  // missed: REASON    a known limit, which --strict accepts

A program without `expect` is correct, and any other finding on it is false. pclang and partrace come from PATH.
"""

import argparse
import fnmatch
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"
FOUND = 66
HANG_SECONDS = 3
TIMEOUT_SECONDS = 120
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMP_WAIT_POLICY": "passive",
}
SANITIZER = {
    "OMP_TOOL_LIBRARIES": "/usr/lib/llvm-19/lib/libarcher.so",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 symbolize=0 halt_on_error=1 report_thread_leaks=0",
}


@dataclass
class Program:
    group: str
    file_name: str
    source: str

    def says(self, key):
        """The words of a comment; None if there is none."""
        found = re.search(rf"^// {key}\b:?(.*)", self.source, re.MULTILINE)
        return found[1].split() if found else None

    @property
    def name(self):
        return f"{self.group}/{Path(self.file_name).stem}"

    @property
    def uses_mpi(self):
        return "MPI_" in self.source

    @property
    def marked_lines(self):
        return {number for number, line in enumerate(self.source.splitlines(), 1) if line.endswith("// here")}


def read_programs():
    for path in sorted(INPUTS.glob("*.test")):
        parts = re.split(r"^//--- (\S+)\n", path.read_text(), flags=re.MULTILINE)
        for file_name, source in zip(parts[1::2], parts[2::2], strict=True):
            yield Program(path.stem, file_name, source)


def call(command, folder, seconds=TIMEOUT_SECONDS, **variables):
    """Returns the status and the two outputs. A command that takes too long is killed with its children."""
    environment = os.environ | ENVIRONMENT | variables
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, cwd=folder, env=environment, text=True, errors="replace", start_new_session=True, **pipes
    ) as child:
        for ending, patience in ((None, seconds), (signal.SIGTERM, 10), (signal.SIGKILL, None)):
            if ending:
                os.killpg(child.pid, ending)
            try:
                outputs = child.communicate(timeout=patience)
            except subprocess.TimeoutExpired:
                continue
            return child.returncode, *outputs
    raise AssertionError


def build_and_run(program, folder, flag, options, **variables):
    """Returns the run's standard error."""
    Path(folder, program.file_name).write_text(program.source)
    compiler = "pclang++" if program.file_name.endswith(".cpp") else "pclang"
    flags = [flag, f"-O{options.optimise}", "-pthread", "-include", INPUTS / "corpus.h"]
    flags += (
        ["-g"] * options.debug
        + ["--mpi", "-include", INPUTS / "corpus_mpi.h"] * program.uses_mpi
        + ["-fopenmp"] * ("omp" in program.source)
    )
    status, _, errors = call(
        [compiler, program.file_name, *flags, *(program.says("flags") or []), "-lm", "-o", "app"], folder
    )
    if status:
        sys.exit(f"{program.name} does not compile:\n{errors}")
    launcher = ["mpirun", "-n", *(program.says("ranks") or ["2"])] if program.uses_mpi else []
    seconds = TIMEOUT_SECONDS if program.says("hangs") is None else HANG_SECONDS
    return call([*launcher, "./app"], folder, seconds, OMP_NUM_THREADS=str(options.threads), **variables)[2]


def finds_fault(program, finding):
    lines = {each.get("line") for each in finding["locations"] if each.get("file", "").endswith(program.file_name)}
    return finding["kind"] in program.says("expect") and (not program.marked_lines or lines & program.marked_lines)


def try_partrace(program, options):
    """Returns whether it has raised the alarm that counts, and what it has said."""
    with tempfile.TemporaryDirectory() as folder:
        build_and_run(program, folder, "-fparallel-trace", options, PARTRACE_OPTIONS="")
        status, output, errors = call(["partrace", "check", "--json"], folder)
    if status not in (0, FOUND):
        return not program.says("expect"), f"status {status}: {errors}"
    result = json.loads(output)
    said = [f"{each['message']} {[place.get('line') for place in each['locations']]}" for each in result["findings"]]
    said += [f"skipped: {each['reason']}" for each in result["skipped"]]
    if program.says("expect"):
        return any(finds_fault(program, each) for each in result["findings"]), "; ".join(said)
    # A check that could not run has not cleared the program.
    accuses = any(each["kind"] not in (program.says("allowed") or []) for each in result["findings"])
    return status == FOUND or accuses or (bool(result["skipped"]) and not program.uses_mpi), "; ".join(said)


def try_sanitizer(program, options):
    with tempfile.TemporaryDirectory() as folder:
        return "WARNING: ThreadSanitizer" in build_and_run(
            program, folder, "-fsanitize=thread", options, **SANITIZER
        ), ""


def measure(tool, attempt, programs, options):
    """Prints each wrong verdict and a row of figures. Returns the number of wrong verdicts that nobody expects."""
    counts = Counter()
    surprises = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for program, (alarm, said) in zip(
            programs, pool.map(lambda each: attempt(each, options), programs), strict=True
        ):
            is_faulty = bool(program.says("expect"))
            counts[is_faulty, alarm] += 1
            if alarm != is_faulty:
                is_known = is_faulty and program.says("missed") is not None
                surprises += not is_known
                verdict = "misses, as is known," if is_known else "misses" if is_faulty else "falsely accuses"
                print(f"{tool} {verdict} {program.name}" + (f": {said}" if said else ""), flush=True)
    found, missed, false = counts[True, True], counts[True, False], counts[False, True]
    print(
        f"{tool}: {found} of {found + missed} faults found, {false} of {false + counts[False, False]} correct programs "
        f"accused; recall {found / max(found + missed, 1):.2f}, precision {found / max(found + false, 1):.2f}"
    )
    return surprises


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="GLOB", help="of names like tasks/siblings")
    parser.add_argument("-O", dest="optimise", default="1", help="the level of optimisation")
    parser.add_argument("-g", dest="debug", action="store_true", help="with debug information")
    parser.add_argument("--threads", type=int, default=4, help="OMP_NUM_THREADS")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth program")
    parser.add_argument("--tsan", action="store_true", help="also run ThreadSanitizer with Archer, but not on MPI")
    parser.add_argument("--strict", action="store_true", help="fail on any wrong verdict that is not a known limit")
    options = parser.parse_args()
    programs = [each for each in read_programs() if any(fnmatch.fnmatch(each.name, glob) for glob in options.patterns)]
    programs = programs[:: options.every]
    if not programs:
        sys.exit("no program has such a name")
    threaded = [each for each in programs if not each.uses_mpi]
    parts = {"partrace": threaded, "partrace on MPI": [each for each in programs if each.uses_mpi]}
    surprises = sum(measure(tool, try_partrace, part, options) for tool, part in parts.items() if part)
    if options.tsan and threaded:
        measure("ThreadSanitizer", try_sanitizer, threaded, options)
    sys.exit(options.strict and surprises > 0)


if __name__ == "__main__":
    main()

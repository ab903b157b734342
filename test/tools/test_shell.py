#!/usr/bin/env python3
"""The shell that lit runs a test's script with: bash in an empty folder, with a time limit.

No process of the test outlives it, not even one that left its session, as mpirun's ranks do.
"""

import ctypes
import glob
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def fresh_folder(script):
    """Removes what the last run of this test left, and returns its new working folder."""
    for stale in script.parent.glob(glob.escape(script.stem) + ".tmp*"):
        if stale.is_dir() and not stale.is_symlink():
            shutil.rmtree(stale)
        else:
            stale.unlink()
    folder = script.with_suffix(".tmp.cwd")
    folder.mkdir()
    return folder


def children():
    """Yields the process ids of this process's children."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = stat.read_bytes().rpartition(b")")[2].split()[1]
        except OSError:  # It ended meanwhile.
            continue
        if int(parent) == os.getpid():
            yield int(stat.parent.name)


def kill_descendants():
    """Orphans become this process's children, so killing a generation at a time reaches all."""
    while generation := list(children()):
        for child in generation:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def main():
    script = Path(sys.argv[1])
    limit = float(os.environ["TEST_TIMEOUT"])
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    # lit's workers ignore SIGINT, which the test would inherit.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    # An mpirun that ends removes the folder in which another test's is about to start.
    os.environ.update(OMPI_MCA_orte_tmpdir_base=tempfile.mkdtemp())
    try:
        return subprocess.call(["bash", script], cwd=fresh_folder(script), timeout=limit)
    except subprocess.TimeoutExpired:
        print(f"error: the test was killed after {limit:g} seconds", file=sys.stderr)
        return 124
    finally:
        kill_descendants()


if __name__ == "__main__":
    sys.exit(main())

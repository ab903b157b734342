"""The programs of the benchmark, and how each is built, run and recorded."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measure import run

KERNELS = Path(__file__).resolve().parent / "kernels"
THREADED = ["stencil", "sparse_cg", "blocked_lu", "fft", "radix_sort", "tree_code", "task_queue", "omp_tasks"]
MPI = ["mpi_halo", "mpi_master"]
BUILDS = {
    "plain": [],
    "full": ["-fparallel-trace"],
    "sync": ["-fparallel-trace=sync"],
    "tsan": ["-fsanitize=thread"],
    "uftrace": ["-pg"],
}
# The arguments of the programs by others, and whether each runs under mpirun.
REAL = {
    "lbzip2": ("-n{threads} -c big.bin", False),
    "zstd": ("-T{threads} -9 -q -c big.bin", False),
    "fasttree": ("-nt -quiet aln.fa", False),
    "mrbayes": ("mb.nex", True),
}


@dataclass(frozen=True)
class Program:
    """`real` is the folder of a program by others, with a subfolder for each build; kernels have none."""

    name: str
    scratch: Path
    real: Path | None = None

    @property
    def uses_mpi(self):
        return REAL[self.name][1] if self.real else self.name in MPI

    @property
    def trace(self):
        return self.scratch / "trace"

    def has_build(self, build):
        return (self.real / build / self.name).exists() if self.real else not (self.uses_mpi and build == "tsan")

    def compile(self, build):
        source = KERNELS / f"{self.name}.c"
        flags = ["--mpi"] if self.uses_mpi else ["-fopenmp"] if "<omp.h>" in source.read_text() else ["-pthread"]
        return run(["pclang", "-O2", "-g", *BUILDS[build], *flags, source, "-lm", "-o", self.path(build)])

    def path(self, build):
        return self.real / build / self.name if self.real else self.scratch / f"{self.name}-{build}"

    def run(self, build, threads=2, percent=100, options=""):
        """A traced build leaves its recording in `trace`."""
        arguments = REAL[self.name][0].format(threads=threads).split() if self.real else [threads, percent]
        launcher = ["mpirun", "-n", threads] if self.uses_mpi else []
        shutil.rmtree(self.trace, ignore_errors=True)
        return run(
            [*launcher, built(self, build), *arguments],
            cwd=self.real / "plain/in" if self.real else self.scratch,
            OMP_NUM_THREADS=str(1 if self.uses_mpi else threads),
            PARTRACE_OPTIONS=f'dir="{self.trace}" {options}',
        )

    def replay(self):
        return run(["partrace", "replay", self.trace])

    def log_bytes(self):
        return sum(log.stat().st_size for log in self.trace.glob("rank-*.log"))


@cache
def built(program, build):
    if not program.real:
        program.compile(build)
    return program.path(build)

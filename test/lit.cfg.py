"""The lit suite. RUN lines are bash with pipefail, and each test starts in an empty folder of its own.

PATH begins with the build's commands (pclang, pclang++, partrace) and LLVM 19's tools (clang, opt,
FileCheck, not, split-file, ...). Folders named Inputs, kernels or tools hold no tests.

Substitutions, besides lit's own %s, %S and %t:
  %pclang, %pclangxx  pclang and pclang++ with -fparallel-trace
  %plugin             the pass, for opt -load-pass-plugin and clang -fpass-plugin
  %mpirun             mpirun; root and more ranks than cores are allowed
  %replays            tools/replays.py: record a command, replay it, compare; see its --help
  %status N COMMAND   run COMMAND and require the exit status N (128 + N for a signal)
  %python             the Python that runs lit
  %tools              test/tools
  %source, %build     the checkout and the build folder

Features, for REQUIRES and in $FEATURES:
  attach              gdb may attach to a process that is not its child
  avx2, avx512        the CPU has them
  chromium            it is on PATH
  perfetto            node is installed, and Perfetto's engine is in $PERFETTO_ENV (default: .cache/perfetto)
  mount-namespace     `unshare -rm` can mount a private tmpfs

A test is killed with all its processes after 180 seconds; `--param timeout=SECONDS` changes that.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

tests = Path(config.source_dir, "test")
tools = tests / "tools"

config.name = "pclang"
config.suffixes = [".c", ".cpp", ".ll", ".test"]
config.excludes = ["Inputs", "kernels", "tools"]
config.test_source_root = str(tests)
config.test_exec_root = f"{config.build_dir}/test"
config.test_format = lit.formats.ShTest(execute_external=True)
lit_config.bashPath = str(tools / "test_shell.py")

config.environment.update(
    PATH=os.pathsep.join(
        [f"{config.build_dir}/bin", config.llvm_tools_dir, str(Path(sys.executable).parent), os.environ["PATH"]]
    ),
    LC_ALL="C.UTF-8",
    PYTHONPATH=str(tools),
    PYTHONDONTWRITEBYTECODE="1",
    TEST_TIMEOUT=lit_config.params.get("timeout", "180"),
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
)
config.environment["HOME"] = str(Path.home())
perfetto = Path(os.environ.get("PERFETTO_ENV") or f"{config.source_dir}/.cache/perfetto").resolve()
config.environment["PERFETTO_ENV"] = str(perfetto)

# A name comes before any that is a prefix of it.
config.substitutions += [
    (name, shlex.join(map(str, words)))
    for name, *words in [
        ("%pclangxx", "pclang++", "-fparallel-trace"),
        ("%pclang", "pclang", "-fparallel-trace"),
        ("%plugin", f"{config.library_dir}/pclang-pass.so"),
        ("%mpirun", "mpirun"),
        ("%replays", sys.executable, tools / "replays.py"),
        ("%status", tools / "status.sh"),
        ("%python", sys.executable),
        ("%tools", tools),
        ("%source", config.source_dir),
        ("%build", config.build_dir),
    ]
]

cpu_flags = Path("/proc/cpuinfo").read_text().split()
mount = subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", tools], capture_output=True, check=False)
yama = Path("/proc/sys/kernel/yama/ptrace_scope")
features = {
    "attach": not yama.exists() or int(yama.read_text()) <= (2 if os.geteuid() == 0 else 0),
    "avx2": "avx2" in cpu_flags,
    "avx512": "avx512f" in cpu_flags,
    "chromium": shutil.which("chromium"),
    "perfetto": perfetto.is_dir() and shutil.which("node"),
    "mount-namespace": mount.returncode == 0,
}
config.available_features.update(name for name, present in features.items() if present)
config.environment["FEATURES"] = " ".join(config.available_features)

"""What gdb loads to debug a replay. `partrace replay` writes the script that calls `load`, then `begin` or `attach`."""

import gdb

from . import calls, commands, frames, server, stubs
from .commands import begin
from .visit import attach

__all__ = ["attach", "begin", "load"]


def load(executable: str, socket_path: str, wrapper: str, port: int) -> None:
    """Sets gdb up. `port` is that of gdbserver, or 0 if gdb runs the program itself."""
    server.connect(socket_path)
    for setting in (
        "set breakpoint pending on",
        "set follow-fork-mode parent",
        "set print thread-events off",
        "set unwindonsignal on",
        "handle SIGSTOP nopass",
    ):
        gdb.execute(setting, to_string=True)
    if port:
        escaped = "".join(c if c.isalnum() or c in "/._-" else "\\" + c for c in executable)
        gdb.execute(f"file {escaped}", to_string=True)
        gdb.execute("set sysroot /")
        gdb.execute(f"target extended-remote 127.0.0.1:{port}")
    else:
        gdb.execute("set startup-with-shell on")
        gdb.set_parameter("exec-wrapper", wrapper)
    frames.install()
    stubs.install()
    calls.install()
    commands.install()

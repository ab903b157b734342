"""Attaches to the replay of a viewer, which holds all ranks except while gdb lets the program run."""

import gdb

from . import calls, frames, server

# They would kill the viewer's process.
_RESTARTING_COMMANDS = ("run", "start", "starti")


def _on_continue(_event: object) -> None:
    if not calls.is_calling():
        server.ask("resume")


def _on_stop(_event: object) -> None:
    if not calls.is_calling():
        gdb.write(server.ask("hold").lstrip(), gdb.STDERR)


def _on_exit(_event: object) -> None:
    for registry, listener in _LISTENERS:
        registry.disconnect(listener)
    server.ask("leave")


_LISTENERS = ((gdb.events.cont, _on_continue), (gdb.events.stop, _on_stop), (gdb.events.exited, _on_exit))


class _LeaveViewer(gdb.Command):
    """Give the replay back to the viewer, if gdb is attached to it. `run` does this first."""

    def __init__(self) -> None:
        super().__init__("partrace leave-viewer", gdb.COMMAND_RUNNING)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        if gdb.selected_thread() and gdb.selected_inferior().was_attached:
            gdb.execute("detach", to_string=True)
            gdb.write("The viewer has its replay back, and gdb starts one of its own.\n")


def attach(process: int, thread: int) -> None:
    try:
        gdb.execute(f"attach {process}", to_string=True)
    except gdb.error as error:
        server.ask("leave")
        gdb.write(f"{error}\ngdb cannot attach to the viewer's replay; `run` starts one of its own.\n", gdb.STDERR)
        return
    for registry, listener in _LISTENERS:
        registry.connect(listener)
    _LeaveViewer()
    for command in _RESTARTING_COMMANDS:
        gdb.execute(f"define hook-{command}\npartrace leave-viewer\nend")
    for candidate in gdb.selected_inferior().threads():
        if candidate.ptid[1] == thread:
            candidate.switch()
    frames.show_program()
    gdb.write("gdb steers the viewer's replay now, until `detach` or `quit`. See `help partrace`.\n")

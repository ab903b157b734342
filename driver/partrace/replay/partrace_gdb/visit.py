"""Attaches to the replay of a viewer, which holds all ranks except while gdb lets the program run."""

import gdb

from . import calls, frames, server


def _on_continue(_event: object) -> None:
    if not calls.is_calling():
        server.ask("visit", "resume")


def _on_stop(_event: object) -> None:
    if not calls.is_calling():
        gdb.write(server.ask("visit", "hold").lstrip(), gdb.STDERR)


def _on_exit(_event: object) -> None:
    for registry, listener in _LISTENERS:
        registry.disconnect(listener)
    server.ask("visit", "abandon" if calls.has_left_changes() else "leave")


def _on_quit(_event: object) -> None:
    calls.undo()


_LISTENERS = (
    (gdb.events.cont, _on_continue),
    (gdb.events.stop, _on_stop),
    (gdb.events.exited, _on_exit),
    (gdb.events.gdb_exiting, _on_quit),
)


def detach_before_restart() -> None:
    """A restart would kill the viewer's process."""
    if gdb.selected_thread() and gdb.selected_inferior().was_attached:
        gdb.execute("detach", to_string=True)
        gdb.write("The viewer has its replay back, and gdb starts one of its own.\n")


def refuse_attaching() -> None:
    raise gdb.GdbError("the viewer would go on holding its replay; quit, and run `partrace replay --attach` again")


_HOOKS = {
    "run": detach_before_restart,
    "start": detach_before_restart,
    "starti": detach_before_restart,
    "detach": calls.undo,
    "attach": refuse_attaching,
}


class _Hook(gdb.Command):
    """Prepare for a command of gdb's that concerns the viewer's replay. gdb does this by itself."""

    def __init__(self) -> None:
        super().__init__("partrace before", gdb.COMMAND_OBSCURE)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument in _HOOKS:
            _HOOKS[argument]()


def attach(process: int, thread: int) -> None:
    try:
        gdb.execute(f"attach {process}", to_string=True)
    except gdb.error as error:
        server.ask("visit", "leave")
        gdb.write(f"{error}\ngdb cannot attach to the viewer's replay; `run` starts one of its own.\n", gdb.STDERR)
        return
    server.ask("visit", "hold")
    for registry, listener in _LISTENERS:
        registry.connect(listener)
    _Hook()
    for command in _HOOKS:
        gdb.execute(f"define hook-{command}\npartrace before {command}\nend")
    for candidate in gdb.selected_inferior().threads():
        if candidate.ptid[1] == thread:
            candidate.switch()
    if frames.is_in_program():
        frames.show_program()
    else:
        gdb.write("The thread is not in the program's code; set a breakpoint, and `continue`.\n")
    gdb.write("gdb steers the viewer's replay now, until `detach` or `quit`. See `help partrace`.\n")

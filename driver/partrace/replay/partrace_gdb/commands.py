"""The `partrace` commands. The first line of each function's description is gdb's summary of it."""

import base64
import contextlib
from collections.abc import Callable, Iterator

import gdb

from . import calls, frames, server


def _selected_tid() -> int:
    if not gdb.selected_thread():
        raise gdb.GdbError("the replay is not running; start it with `run`")
    return gdb.selected_thread().ptid[1]


@contextlib.contextmanager
def _without_breakpoints() -> Iterator[None]:
    enabled = [point for point in gdb.breakpoints() if point.enabled and point.visible]
    for point in enabled:
        point.enabled = False
    try:
        yield
    finally:
        for point in filter(gdb.Breakpoint.is_valid, enabled):
            point.enabled = True


def event(_argument: str) -> None:
    """Show the selected thread's last replayed event, and its next one."""
    gdb.write(server.ask("event", _selected_tid()))


def threads(_argument: str) -> None:
    """Show where every thread of every rank stands."""
    _selected_tid()
    gdb.write(server.ask("threads"))


def waits(_argument: str) -> None:
    """Show which thread waits for which, in every rank, and any deadlock."""
    _selected_tid()
    gdb.write(server.ask("waits"))


def goto(argument: str) -> None:
    """Restart the replay, and stop at an event.
    Usage: partrace goto RANK.THREAD:INDEX
    Breakpoints are kept, but do not stop the replay on its way there."""
    if len(argument.split()) != 1:
        raise gdb.GdbError("goto takes one event, like 0.1:25")
    server.ask("goal", argument.strip())
    with _without_breakpoints():
        gdb.execute("with confirm off -- run")


def back(argument: str) -> None:
    """Go back by some events of the selected thread.
    Usage: partrace back [COUNT]
    COUNT defaults to 1; 0 goes back to the thread's last event."""
    count = argument.strip() or "1"
    if not (count.isascii() and count.isdigit()):
        raise gdb.GdbError(f"back takes a number of events, not '{count}'")
    goto(server.ask("earlier", _selected_tid(), count))


def _describe_lane(lane: dict[str, int]) -> str:
    """The lane's position, with a + if its thread is in compiled code and may be beyond that."""
    read = gdb.selected_inferior().read_memory
    if not lane["position_address"]:
        return "0"
    position = int.from_bytes(read(lane["position_address"], 8), "little")
    if not lane["ticks_address"]:
        return str(position)
    _, mark, resumed, *_ = calls.TICKS.unpack(read(lane["ticks_address"], calls.TICKS.size))
    if mark >= calls.PARKED_TICK or resumed >= calls.PARKED_TICK:
        return str(position)
    return str(max(position, mark)) if mark >= resumed else f"{max(position, resumed - 1)}+"


def _find_memory(expression: str) -> tuple[int, int]:
    """An object stands for itself. A pointer or a number that is no object stands for what it points to."""
    value = gdb.parse_and_eval(expression)
    if value.address is not None:
        return int(value.address), max(value.type.sizeof, 1)
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_PTR:
        return int(value), max(kind.target().sizeof, 1)
    if kind.code == gdb.TYPE_CODE_INT and expression.strip()[0].isdigit():
        return int(value), 1
    raise gdb.GdbError(f"{expression} is not in memory; give an object or an address")


def last_write(argument: str) -> None:
    """Show which thread and line last wrote an object or an address.
    Usage: partrace last-write EXPRESSION
    A second replay finds that out, and this one stays where it is."""
    _selected_tid()
    if not argument.strip():
        raise gdb.GdbError("last-write takes an object or an address, like `total` or `0x80000001000`")
    address, size = _find_memory(argument)
    calls.undo()
    value = base64.b64encode(gdb.selected_inferior().read_memory(address, size)).decode()
    gdb.write(server.ask("writer", address, value, *map(_describe_lane, server.layout()["lanes"])))


class _Partrace(gdb.Command):
    """Inspect and move through the replay."""

    def __init__(self) -> None:
        super().__init__("partrace", gdb.COMMAND_USER, prefix=True)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"unknown command '{argument}'; see `help partrace`")
        gdb.execute("help partrace")


class _Subcommand(gdb.Command):
    def __init__(self, function: Callable[[str], None]) -> None:
        self.__doc__ = function.__doc__
        self.function = function
        super().__init__("partrace " + function.__name__.replace("_", "-"), gdb.COMMAND_USER, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self.function(argument)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from error


def install() -> None:
    _Partrace()
    for function in (event, threads, waits, goto, back, last_write):
        _Subcommand(function)
    frames.install_stepping()


def begin(command: str, has_goal: bool) -> None:
    """Runs to the event of --stop-at, or else until the libraries are loaded, so that their symbols are known."""
    start = None if has_goal else frames.silent_breakpoint("__libc_start_main")
    try:
        gdb.execute(command)
    except gdb.error as error:
        gdb.write(f"{error}\n", gdb.STDERR)
    if start:
        start.delete()
    if start and gdb.selected_thread():
        gdb.write("The replay is at its start: `continue` runs it, and `run` restarts it. See `help partrace`.\n")

"""Keeps the runtime's frames out of the user's way: in backtraces, after a stop, and when stepping."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import server

STOP_FUNCTION = "__partrace_stop"
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT", "SIGSYS")
_INTERRUPTIONS = ("SIGSTOP", "SIGINT", "SIGTRAP")
_STEPPING_COMMANDS = ("step", "next")

_silenced: list[str] = []


@functools.cache
def _list_sections() -> dict[str, range]:
    """Those of the executable."""
    found = re.findall(r"(0x\w+) - (0x\w+) is (\S+)$", gdb.execute("info files", to_string=True), re.MULTILINE)
    return {name: range(int(start, 16), int(end, 16)) for start, end, name in found}


def _is_runtime(frame: gdb.Frame | None) -> bool:
    return frame is not None and frame.pc() in _list_sections().get("partrace_text", ())


def _is_program(frame: gdb.Frame) -> bool:
    """Beyond the loader's outermost frame, gdb shows some that are in no module."""
    library = (gdb.solib_name(frame.pc()) or "").removeprefix("target:")
    is_in_module = bool(library) or any(frame.pc() in section for section in _list_sections().values())
    is_system = library.startswith(("/lib", "/usr/lib", "linux-vdso"))
    return is_in_module and not is_system and not _is_runtime(frame) and frame.type() != gdb.SIGTRAMP_FRAME


def _waiting_frame() -> gdb.Frame | None:
    """The program's innermost frame, if the thread is in a call of the runtime from there."""
    frame = gdb.newest_frame()
    has_seen_runtime = False
    while frame and not _is_program(frame):
        has_seen_runtime |= _is_runtime(frame)
        frame = frame.older()
    return frame if has_seen_runtime else None


class _Filter:
    """Of the runtime's frames, shows only the wrapper of a call that the program is in."""

    name = "partrace"
    priority = 100
    enabled = True

    def filter(self, decorators: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        is_innermost = True
        for decorator in decorators:
            frame = decorator.inferior_frame()
            is_innermost &= not _is_program(frame)
            caller = frame.older() if is_innermost and _is_runtime(frame) else None
            is_wrapper = caller and _is_program(caller) and not (frame.name() or "").startswith("__partrace")
            if is_wrapper or not _is_runtime(frame):
                yield decorator


def silent_breakpoint(location: str) -> gdb.Breakpoint:
    point = gdb.Breakpoint(location, internal=True)
    point.silent = True
    return point


class _LeaveRuntime(gdb.Command):
    """Run the selected thread until it is back in the program's code. `step` and `next` do this first."""

    def __init__(self) -> None:
        super().__init__("partrace leave-runtime", gdb.COMMAND_RUNNING)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        frame = _waiting_frame() if gdb.selected_thread() else None
        if frame is None:
            return
        point = silent_breakpoint(f"*{frame.pc()}")
        point.thread = gdb.selected_thread().global_num
        try:
            gdb.execute("continue")
        finally:
            point.delete()


def is_in_program() -> bool:
    frame = gdb.newest_frame()
    while frame and not _is_program(frame):
        frame = frame.older()
    return frame is not None


def show_program() -> None:
    (_waiting_frame() or gdb.newest_frame()).select()
    gdb.execute("frame")


def _show_program_after(event: gdb.StopEvent) -> None:
    is_ours = isinstance(event, gdb.BreakpointEvent) and event.breakpoint.location == STOP_FUNCTION
    if is_ours:
        gdb.execute("set var $pc += 1")  # past the function's own trap, which would be fatal after `detach`
    if is_ours or (isinstance(event, gdb.SignalEvent) and event.stop_signal in _INTERRUPTIONS):
        show_program()


def _stop_once_for_crash(event: gdb.StopEvent) -> None:
    """The runtime's handler raises a fatal signal again, which would stop gdb at the same place."""
    if not isinstance(event, gdb.SignalEvent) or event.stop_signal not in _FAULTS:
        return
    with contextlib.suppress(gdb.GdbError):
        if server.ask("crashes", gdb.selected_thread().ptid[1]) == "yes":
            gdb.execute(f"handle {event.stop_signal} noprint", to_string=True)
            _silenced.append(event.stop_signal)


def _stop_for_crashes_again(_event: object) -> None:
    while _silenced:
        gdb.execute(f"handle {_silenced.pop()} stop", to_string=True)


def _forget_addresses(_event: object) -> None:
    _list_sections.cache_clear()


def install() -> None:
    gdb.frame_filters[_Filter.name] = _Filter()
    gdb.events.stop.connect(_show_program_after)
    gdb.events.stop.connect(_stop_once_for_crash)
    gdb.events.exited.connect(_stop_for_crashes_again)
    gdb.events.new_objfile.connect(_forget_addresses)
    # In a stripped executable the function's own trap stops gdb.
    if STOP_FUNCTION in gdb.execute(f"info functions -q ^{STOP_FUNCTION}$", to_string=True):
        silent_breakpoint(STOP_FUNCTION)


def install_stepping() -> None:
    _LeaveRuntime()
    for command in _STEPPING_COMMANDS:
        gdb.execute(f"define hook-{command}\npartrace leave-runtime\nend")

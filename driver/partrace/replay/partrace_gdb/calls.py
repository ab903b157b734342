"""Keeps the functions that gdb calls out of the replay.

Such a call runs on one thread, which meanwhile counts as one that is not replayed. What the user's calls do to
memory is undone when the replay goes on. Calls in the conditions of breakpoints are too frequent for that.
"""

import struct

import gdb

from . import server
from .snapshot import Snapshot

# The start of `struct partrace_tls` in runtime/abi.h: limit, mark and resumed; then call_site and timed_frame.
TICKS = struct.Struct("<5Q")
PARKED_TICK = 1 << 62
_NO_FRAME = (1 << 64) - 1


class _Calls:
    def __init__(self) -> None:
        self.offsets: tuple[int, int] | None = None
        self.is_running = False
        self.has_left_changes = False
        self.depth = 0
        self.snapshot: Snapshot | None = None
        self.saved_memory: dict[int, bytes] = {}
        self.saved_locking = ""
        self.muted: list[gdb.Breakpoint] = []

    def hide_thread(self) -> None:
        if not self.offsets or not self.offsets[0]:
            layout = server.layout()
            self.offsets = layout["ticks_offset"], layout["self_offset"]
        if not self.offsets[0]:
            return  # the runtime has not started
        base = int(gdb.newest_frame().read_register("fs_base"))
        ticks, thread = (base + offset for offset in self.offsets)
        inferior = gdb.selected_inferior()
        self.saved_memory = {
            ticks: bytes(inferior.read_memory(ticks, TICKS.size)),
            thread: bytes(inferior.read_memory(thread, 8)),
        }
        inferior.write_memory(ticks, TICKS.pack(0, PARKED_TICK, 0, 0, _NO_FRAME))
        inferior.write_memory(thread, bytes(8))

    def before_call(self) -> None:
        if not self.is_running:
            self.snapshot = self.snapshot or Snapshot(gdb.selected_thread().ptid[1])
            self.muted = [point for point in gdb.breakpoints() if point.enabled]
            for point in self.muted:
                point.enabled = False
            self.saved_locking = gdb.parameter("scheduler-locking")
            gdb.execute("set scheduler-locking on")
        self.hide_thread()

    def after_call(self) -> None:
        if gdb.selected_thread():
            for address, contents in self.saved_memory.items():
                gdb.selected_inferior().write_memory(address, contents)
            if self.saved_locking:
                gdb.execute(f"set scheduler-locking {self.saved_locking}")
        for point in self.muted:
            point.enabled = True
        self.saved_memory, self.muted, self.saved_locking = {}, [], ""

    def on_call(self, event: object) -> None:
        """Calls nest: gdb calls malloc for a string argument. One that fails before it starts is never over."""
        if isinstance(event, gdb.InferiorCallPreEvent):
            self.depth += 1
            if self.depth == 1:
                self.before_call()
        elif self.depth:
            self.depth -= 1
            if not self.depth:
                self.after_call()

    def abandon_calls(self) -> None:
        if self.depth:
            self.depth = 0
            self.after_call()

    def undo(self) -> None:
        if self.snapshot:
            self.snapshot.restore()
        self.snapshot = None

    def on_continue(self, _event: object) -> None:
        if self.depth:
            return
        self.undo()
        self.is_running = True

    def on_stop(self, _event: object) -> None:
        if not self.depth:
            self.is_running = False

    def on_exit(self, _event: object) -> None:
        self.has_left_changes = self.snapshot is not None
        if self.snapshot:
            self.snapshot.close()
        self.snapshot, self.is_running, self.saved_memory = None, False, {}
        self.abandon_calls()


_calls = _Calls()
undo = _calls.undo


def is_calling() -> bool:
    return _calls.depth > 0


def has_left_changes() -> bool:
    """Whether gdb lost the last process before it had undone the calls."""
    return _calls.has_left_changes


def install() -> None:
    gdb.events.inferior_call.connect(_calls.on_call)
    gdb.events.before_prompt.connect(_calls.abandon_calls)
    gdb.events.cont.connect(_calls.on_continue)
    gdb.events.stop.connect(_calls.on_stop)
    gdb.events.exited.connect(_calls.on_exit)

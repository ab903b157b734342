"""Unwinds the stubs through which compiled code enters the runtime's slow paths; runtime/abi.h lists one.

They lie outside their function and have no unwind information. Shown to gdb as calls that return to where the
function goes on, they are stepped over like any function without lines.
"""

import re
from typing import NamedTuple

import gdb
from gdb.unwinder import Unwinder, register_unwinder

_STUB = re.compile(
    rb"(?P<skip>\x48\x8d\x64\x24\x80)(?P<operand>\x41?[\x50-\x57])(?P<tick>\x41?[\x50-\x57])"
    rb".{0,48}?\xe8.{4}\x0f\x1f\x05.{4}\x0f\x1f\x05(?P<resume>.{4})"
    rb".{0,16}?(?P<pop>\x41?[\x58-\x5f])(?P<unskip>\x48\x8d\xa4\x24\x88\0\0\0)",
    re.DOTALL,
)
# How far each instruction moves the stack pointer down.
_PUSHES = {"skip": 128, "operand": 8, "tick": 8, "pop": -8, "unskip": -136}
_REACH = 144
_LONGEST_PRELUDE = 32
_KEPT_REGISTERS = ("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", *(f"r{number}" for number in range(8, 16)))


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


def _is_prelude(frame: gdb.PendingFrame, pc: int, length: int) -> bool:
    """A stub may first compute and store addresses. No function ends with such instructions."""
    if not 0 < length <= _LONGEST_PRELUDE:
        return False
    instructions = frame.architecture().disassemble(pc, pc + length - 1)
    return sum(instruction["length"] for instruction in instructions) == length and all(
        instruction["asm"].startswith(("lea", "mov")) for instruction in instructions
    )


def _is_in_function(pc: int) -> bool:
    block = gdb.block_for_pc(pc)
    return block is not None and not block.is_static and not block.is_global


class _StubUnwinder(Unwinder):
    def __call__(self, frame: gdb.PendingFrame) -> "gdb.UnwindInfo | None":
        pc_value, sp_value = frame.read_register("rip"), frame.read_register("rsp")
        pc = int(pc_value)
        if _is_in_function(pc):
            return None
        try:
            code = bytes(gdb.selected_inferior().read_memory(pc - _REACH, 2 * _REACH))
        except (gdb.MemoryError, OverflowError):
            return None
        for stub in _STUB.finditer(code):
            if stub.start() <= _REACH <= stub.end() or _is_prelude(frame, pc, stub.start() - _REACH):
                break
        else:
            return None
        resume = pc - _REACH + stub.end("resume") + int.from_bytes(stub["resume"], "little", signed=True)
        depth = sum(size for name, size in _PUSHES.items() if stub.end(name) <= _REACH)
        caller_sp = gdb.Value(int(sp_value) + depth).cast(sp_value.type)
        start = gdb.Value(pc - _REACH + stub.start()).cast(pc_value.type)
        caller = frame.create_unwind_info(_FrameId(caller_sp, start))
        caller.add_saved_register("rip", gdb.Value(resume).cast(pc_value.type))
        caller.add_saved_register("rsp", caller_sp)
        for name in _KEPT_REGISTERS:
            caller.add_saved_register(name, frame.read_register(name))
        return caller


def install() -> None:
    register_unwinder(None, _StubUnwinder("partrace"))

"""Debugs rank 1 at a terminal, and presses Ctrl-C at the prompt and while the rank runs.

Usage: terminal.py COMMAND...    Rank 0 must wait for the file `go`. Prints all that the terminal showed.
"""

import os
import pty
import sys
import time
from pathlib import Path

pid, terminal = pty.fork()
if pid == 0:
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "dumb"})


def await_text(text):
    shown = b""
    while text not in shown:
        piece = os.read(terminal, 1)
        shown += piece
        sys.stdout.buffer.write(piece.replace(b"\r", b""))


def type_until(keys, text=b"(gdb) "):
    os.write(terminal, keys)
    await_text(text)


await_text(b"(gdb) ")
type_until(b"\x03")
type_until(b"tbreak MPI_Init\n")
type_until(b"continue\n")
type_until(b"continue\n", b"Continuing.")
while os.tcgetpgrp(terminal) == pid:
    time.sleep(0.01)
type_until(b"\x03")
Path("go").touch()
type_until(b"continue\n")
os.write(terminal, b"quit\n")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

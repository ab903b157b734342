"""Asks the `partrace replay` that started this session; questions.c has the questions."""

import json
import socket
from types import SimpleNamespace
from typing import Any

import gdb

_ERROR_PREFIX = "partrace: "
_server = SimpleNamespace(socket_path="")


def connect(socket_path: str) -> None:
    _server.socket_path = socket_path


def ask(*words: object) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(_server.socket_path)
        connection.sendall(" ".join(map(str, words)).encode(errors="replace"))
        connection.shutdown(socket.SHUT_WR)
        answer = connection.makefile(encoding="utf-8", errors="replace").read()
    if not answer:
        raise gdb.GdbError("partrace could not answer; `partrace replay` may say why")
    if answer.startswith(_ERROR_PREFIX):
        raise gdb.GdbError(answer.removeprefix(_ERROR_PREFIX).rstrip())
    return answer


def layout() -> dict[str, Any]:
    return json.loads(ask("layout"))

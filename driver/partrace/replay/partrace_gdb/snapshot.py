"""A copy of a stopped process's private memory, which can be put back."""

import array
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_PAGE = 4096
_PAGES_AT_ONCE = 1 << 16
_IN_USE = 3 << 62  # in /proc/PID/pagemap: present or swapped
_ZERO_PAGE = bytes(_PAGE)


class _Mapping(NamedTuple):
    pages: range
    is_file: bool


def _list_mappings(process: Path) -> Iterator[_Mapping]:
    for line in (process / "maps").read_bytes().splitlines():
        addresses, permissions, _, _, inode = line.split()[:5]
        start, end = (int(address, 16) // _PAGE for address in addresses.split(b"-"))
        if permissions.startswith(b"rw") and permissions.endswith(b"p"):
            yield _Mapping(range(start, end), inode != b"0")


def _used_pages(page_map: int, mapping: _Mapping) -> Iterator[int]:
    """An untouched page is left out if it is known to hold zeros."""
    if mapping.is_file:
        yield from mapping.pages
        return
    for first in mapping.pages[::_PAGES_AT_ONCE]:
        count = min(_PAGES_AT_ONCE, mapping.pages.stop - first)
        entries = array.array("Q", os.pread(page_map, 8 * count, 8 * first))
        yield from (first + index for index, entry in enumerate(entries) if entry & _IN_USE)


class Snapshot:
    def __init__(self, thread_id: int) -> None:
        process = Path("/proc", str(thread_id))
        self._memory = (process / "mem").open("r+b", buffering=0)
        self._page_map = (process / "pagemap").open("rb", buffering=0)
        self._mappings = list(_list_mappings(process))
        self._pages = dict(self._read_pages())

    def _read_pages(self) -> Iterator[tuple[int, bytes]]:
        for mapping in self._mappings:
            for page in _used_pages(self._page_map.fileno(), mapping):
                try:
                    yield page, os.pread(self._memory.fileno(), _PAGE, page * _PAGE)
                except OSError:
                    break  # past the end of its file, or unmapped since

    def restore(self) -> None:
        for page, present in self._read_pages():
            saved = self._pages.get(page, _ZERO_PAGE)
            if present != saved:
                os.pwrite(self._memory.fileno(), saved, page * _PAGE)
        self.close()

    def close(self) -> None:
        self._memory.close()
        self._page_map.close()

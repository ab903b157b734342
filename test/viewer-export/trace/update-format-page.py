#!/usr/bin/env python3
"""Rewrites the generated end of docs/trace-format.md from runtime/log/events*.def and roles.def."""

import argparse
import ast
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve()
SOURCE = SCRIPT.parents[3]
PAGE = SOURCE / "docs/trace-format.md"
MARKER = f"<!-- {SCRIPT.relative_to(SOURCE)} writes the rest of this page. -->\n"

# The preprocessor turns the tables into a Python literal.
TABLES = """
#define FIELD(type, name, description) (#name, #type, description),
#define EVENT(name, description, fields) (#name, description, [fields]),
#define ROLE(name, description) (#name, description),
([
#include "runtime/log/events.def"
], [
#include "runtime/log/roles.def"
])
"""


def row(name: str, *cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{name}`", *cells)) + " |"


def reference() -> str:
    command = ["clang-19", "-E", "-P", "-I", str(SOURCE), "-x", "c", "-"]
    events, roles = ast.literal_eval(subprocess.check_output(command, input=TABLES, text=True).strip())
    lines = ["", "## Events"]
    for name, description, fields in events:
        lines += ["", f"### `{name}`", "", f"{description}."]
        if fields:
            lines += ["", "| Field | Type | Meaning |", "|---|---|---|", *(row(*field) for field in fields)]
    lines += ["", "## Roles", "", "| Role | The call |", "|---|---|", *(row(*role) for role in roles)]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if the page is out of date")
    is_check = parser.parse_args().check
    old = PAGE.read_text()
    new = old[: old.index(MARKER)] + MARKER + reference()
    if not is_check:
        PAGE.write_text(new)
    elif new != old:
        sys.exit(f"{PAGE.relative_to(SOURCE)} is out of date. Run: {SCRIPT.relative_to(SOURCE)}")


if __name__ == "__main__":
    main()

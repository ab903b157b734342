"""Reads instrumented IR and prints it with one word for each of the pass's assembly statements.

A check becomes `CHECK read|write[-span]|update POINTER site=N`; the rest become RESUME, LOOP, SUSPEND,
SUSPEND-AT site=N, CALL-AT site=N, ENTER, LEAVE, UNWIND, IS-ALONE or MAP-IS-OPEN, and `in-strip` may follow.
Site arrays become one `SITE` line an element.
"""

import re
import sys

SITE_SIZE = 24
PERMISSIONS = {1: "read", 2: "write", 4: "read-span", 8: "write-span"}
KINDS = ["read", "write", "atomic-read", "atomic-write", "group", "call", "function", "inlined-call", "area"]


def site_number(text):
    offset = re.search(r"@partrace\.sites[.\d]*, i64 (\d+)", text)
    return int(offset[1]) // SITE_SIZE if offset else 0


def statement(line, previous):
    if "movzbq" in line:
        return "IS-ALONE" if re.search(r"[+:]49\b", line) else "MAP-IS-OPEN"
    if "%partrace.slot" in line and line.count("elementtype") > ("__partrace_miss" in line):
        plain = re.sub(r", ptr elementtype\(i8\) %partrace\.slot\w*", "", line)
        return statement(plain.replace("%partrace.slot", "%slot"), previous) + " in-strip"
    if "__partrace_miss" in line:
        permission = PERMISSIONS[int(re.search(r"testb \$\$(\d+)", line)[1]) % 16]
        pointer = re.search(r"elementtype\(i8\) (.*?), ptr (getelementptr inbounds \(i8, ptr )?@partrace", line)[1]
        kind = "update" if line.count("__partrace_miss") == 2 else permission
        return f"CHECK {kind} {pointer} site={site_number(line)}"
    if "__partrace_poll" in line:
        return "LOOP" if "=&r,0," in line else "RESUME"
    if "__partrace_enter" in line:
        return "ENTER"
    if "__partrace_leave" in line:
        return "UNWIND" if "i64 -1" in previous else "LEAVE"
    if "@partrace.sites" not in line:
        return "SUSPEND"
    return f"{'SUSPEND' if line.count('movq') > 1 + line.count('tls_offset') else 'CALL'}-AT site={site_number(line)}"


def print_sites(line, texts):
    members = 0  # sites left that belong to an area or a shared check
    for number, element in enumerate(line.split("{ i32 trunc")[1:]):
        file, function = (texts[name] for name in re.findall(r"@partrace\.text[.\d]*", element))
        row, column, kind, size = re.search(r"i32 (\d+), i16 (\d+), i8 (-?\d+), i8 (-?\d+) }", element).groups()
        call = re.search(r"sub \(i64 ptrtoint \(ptr (getelementptr inbounds \(i8, ptr @partrace\.sites.*?\))", element)
        inlined = f" inlined-at={site_number(call[1])}" if call else ""
        detail = re.search(r"i32 (\d+), i32 \d+, i16", element)
        kind = int(kind) & 0x7F
        if KINDS[kind] == "area":
            members = int(size) + 1
        elif not members and detail and int(detail[1]):
            members = int(detail[1]) + 1
        place = f" at={detail[1]}" if members else ""
        members -= members > 0
        print(f"SITE {number} {KINDS[kind]} size={size}{place} {file}:{row}:{column} {function}{inlined}")


def main():
    module = sys.stdin.read()
    texts = dict(re.findall(r'^(@partrace\.text[.\d]*) = .* c"(.*)\\00"', module, re.MULTILINE))
    previous = ""
    for line in module.splitlines():
        if line.startswith("@partrace.sites"):
            print_sites(line, texts)
        elif "asm sideeffect" in line and "partrace" in line.partition("asm sideeffect")[2]:
            print(" ", statement(line, previous))
        elif not re.search(r"extractvalue { i64, i64|@llvm.addressofreturnaddress|^@partrace", line):
            print(line)
        previous = line


if __name__ == "__main__":
    main()

"""Usage: marked.py SOURCE FUNCTION...

Checks the report on partrace/latest against comments in the source. A line with `// waits N: CAUSE` must have waited
for the line with `// causes N`. The critical path must pass through the functions, and through none named off_path.
"""

import re
import sys
from pathlib import Path

from checking import partrace

source = list(enumerate(Path(sys.argv[1]).read_text().splitlines(), 1))
causes = {number: line for line, text in source for number in re.findall(r"causes (\d+)", text)}
wanted = {
    (line, cause, causes[number])
    for line, text in source
    for number, cause in re.findall(r"waits (\d+): ([a-z ]+)", text)
}
report = partrace("report", "--critical-path")
found = {(wait["line"], wait["cause"], wait["caused_by_line"]) for wait in report["waits"]}
assert wanted and wanted <= found, f"missing {wanted - found} among {found}"

assert any(entry["name"].startswith("off_path") for entry in report["profile"])
on_path = {entry["name"].split("(")[0] for entry in report["critical_path"]["functions"]}
assert on_path >= set(sys.argv[2:]) and "off_path" not in on_path, on_path

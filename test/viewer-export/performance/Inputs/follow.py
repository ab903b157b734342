"""Usage: follow.py PAGE

Runs the page's commands, which start with `$`. Each line that it shows after one must be in the command's output, with
any times, percentages and spacing.
"""

import re
import subprocess
import sys
from pathlib import Path

MEASURED = r"[-+]?[0-9.]+(?:ns|us|ms|s|%)"


def pattern_of(shown):
    words = [MEASURED if re.fullmatch(MEASURED, word) else re.escape(word) for word in shown.split()]
    return r"^\s*" + r"\s+".join(words) + r"\s*$"


commands = 0
for line in re.findall(r"^    (.+)$", Path(sys.argv[1]).read_text(), re.MULTILINE):
    if line.startswith("$ "):
        commands += 1
        # How long everything takes decides which rows are among the first ten.
        command = line[2:].replace("partrace report", "partrace report --top 0")
        output = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
    else:
        assert re.search(pattern_of(line), output, re.MULTILINE), f"{command} does not print\n{line}\nbut\n{output}"
assert commands

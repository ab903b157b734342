"""Prints one rule of a file, with a WITH clause that stands in for a table of facts."""

import re
import sys
from pathlib import Path

path, name, table = sys.argv[1:]
rule = re.search(rf"^{name}:\n(  .*\n)+", Path(path).read_text(), re.MULTILINE).group()
print(rule.replace("SELECT", f"WITH {table} SELECT", 1))

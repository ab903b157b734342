"""Usage: holds.py CONDITION...

Reads JSON, which must be strict UTF-8, into `j`, and fails unless each Python condition holds.
"""

import json
import sys

document = json.loads(sys.stdin.buffer.read().decode())
for condition in sys.argv[1:]:
    if not eval(condition, {"j": document}):
        sys.exit(f"does not hold: {condition}\n{json.dumps(document, indent=1)[:4000]}")

"""Usage: interrupt.py SIGNAL LINES COMMAND...

Sends COMMAND a signal once it has printed LINES lines. Passes on all its output, and its status as a shell would.
"""

import signal
import subprocess
import sys

name, lines, *command = sys.argv[1:]
with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
    for number, line in enumerate(child.stdout, 1):
        sys.stdout.buffer.write(line)
        if number == int(lines):
            child.send_signal(signal.Signals[name])
sys.exit(child.returncode if child.returncode >= 0 else 128 - child.returncode)

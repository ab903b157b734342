"""A trace's events, for the tests of this folder."""

import json
import subprocess


def read_events(*trace):
    command = ["partrace", "dump", "--process", "--json", *trace]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

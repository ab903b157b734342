"""Runs the example of every topic, each in a copy of the folder `start`."""

import json
import os
import shutil
import signal
import subprocess
import sys

from viewing import Viewer

topics = json.loads(subprocess.check_output(["partrace", "explain", "--list", "--json"]))
problems = [f"{topic['kind']} {topic['name']} has no example" for topic in topics if not topic["example"]]
for topic in topics:
    own_word = topic["name"].replace(".", " ").split()[-1]
    if topic["kind"] in ("command", "option", "flag", "key", "format", "finding") and own_word not in topic["example"]:
        problems.append(f"the example of {topic['name']} does not show it")


def serves(example):
    return "partrace view" in example or "--gdbserver" in example


def run(example):
    """Returns what went wrong, if anything did."""
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree("start", "copy", symlinks=True, copy_function=os.link)
    shell = ["bash", "-e", "-o", "pipefail", "-c", example]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(shell, cwd="copy", text=True, errors="replace", start_new_session=True, **streams) as process:
        output = ""
        for line in process.stdout:
            output += line
            if serves(example) and "127.0.0.1" in line:
                os.killpg(process.pid, signal.SIGTERM)
                return None
    return f"status {process.returncode}\n{output}" if process.returncode or serves(example) else None


examples = dict.fromkeys(topic["example"] for topic in topics)
with Viewer("--replay", "start/partrace/latest") as viewer:
    viewer.describe()
    os.environ["ID"] = str(viewer.await_replay("paused")["threads"][0]["attachId"])
    problems += [f"{example}\n{failure}" for example in examples if (failure := run(example))]
sys.exit("\n".join(problems) or None)

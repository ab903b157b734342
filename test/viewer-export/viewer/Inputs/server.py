"""See ../server.test."""

import os
import socket
import subprocess
import time
from pathlib import Path

from viewing import Viewer, wait_for

SOURCE = Path("crash.c").resolve()


def refused(response, status, text):
    assert (response.status, text in response.text) == (status, True), (response.status, response.text)


def check_listener(viewer):
    sockets = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    inodes = {os.readlink(link) for link in Path(f"/proc/{viewer.process.pid}/fd").iterdir()}
    listening = [fields[1] for fields in sockets if fields[3] == "0A" and f"socket:[{fields[9]}]" in inodes]
    assert listening == [f"0100007F:{viewer.port:04X}"], listening

    second = subprocess.run(
        ["partrace", "view", "--port", str(viewer.port), "crashed"], capture_output=True, text=True, check=False
    )
    assert (second.returncode, second.stdout) == (74, ""), second
    assert f"cannot listen on 127.0.0.1:{viewer.port}" in second.stderr, second


def check_admission(viewer):
    token = viewer.token
    assert len(token) == 32
    page = viewer.request(f"/?token={token}")
    assert page.status == 200 and f'src="/{token}/main.js"' in page.text
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")

    other = token[:-1] + ("0" if token[-1] != "0" else "1")
    for path in ["/", "/main.js", "/api/run", "/?token=", f"/?token={other}", f"/?token={token}0", f"/{other}/api/run"]:
        response = viewer.request(path)
        refused(response, 403, "the token is missing or wrong")
        assert token not in response.text

    status = f"/{token}/api/status"
    for host in ["example.org", f"localhost.example.org:{viewer.port}", "127.0.0.1.example.org", "localhost:1@x", ""]:
        refused(viewer.request(status, headers={"Host": host}), 403, "Host header")
    for origin in ["http://example.org", "null", "http://127.0.0.1:1", f"https://127.0.0.1:{viewer.port}"]:
        refused(viewer.request(status, headers={"Origin": origin}), 403, "Origin header")
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert viewer.request(status, headers=tunnel).status == 200


def check_ticket(viewer):
    """The browser's command line has no token, and its ticket works once."""
    url = wait_for(lambda: Path("opened").exists() and Path("opened").read_text().strip(), "the browser")
    assert viewer.token not in url
    path = url.removeprefix(f"http://127.0.0.1:{viewer.port}")
    refused(viewer.request(path, headers={"Host": "example.org"}), 403, "Host header")
    assert viewer.request(path).getheader("Location") == viewer.url
    refused(viewer.request(path), 403, "the token is missing or wrong")


def check_bad_requests(viewer):
    chart = {"from": 0, "to": 1000, "width": 100, "rows": "t0"}
    for route, query, status, text in [
        ("nothing", {}, 404, "there is no request 'nothing'"),
        ("chart", {}, 400, "the parameter 'from' is missing"),
        ("chart", chart | {"from": -1}, 400, "'from' takes a whole number"),
        ("chart", chart | {"from": 1000}, 400, "'to' takes a whole number from 1001"),
        ("chart", chart | {"to": 1 << 64}, 400, "'to' takes a whole number"),
        ("chart", chart | {"width": 10**9}, 400, "'width' takes a whole number from 1 to 8192"),
        ("chart", chart | {"rows": "t0,t99"}, 400, "there is no row 't99'"),
        ("chart", chart | {"rows": "t0,,"}, 400, "there is no row ''"),
        ("chart", chart | {"rows": ",".join(["a"] * 600)}, 400, "at most 512 rows"),
        ("chart", chart | {"label": 10**6}, 400, "'label' takes"),
        ("chart", chart | {"build": 2}, 503, "the index was built anew"),
        ("item", {"lane": 10**6, "time": 0, "reach": 0}, 400, "'lane' takes"),
        ("event", {"event": b"0.0:\xff"}, 400, "an event is like 0.1:25"),
        ("event", {"event": "0.0:99999"}, 404, "the trace has no event 0.0:99999"),
        ("find", {"time": 0, "lane": 0, "direction": "forward"}, 400, "a search needs"),
        ("change", {"time": 0, "direction": "up"}, 400, "one of forward, backward, not 'up'"),
        ("hand_over", {"from": 0, "to": 2, "time": 0}, 400, "'to' takes"),
        ("tool", {"name": "rm"}, 400, "'name' takes one of report"),
        ("start_tool", {"name": "report"}, 405, "this takes POST"),
    ]:
        refused(viewer.call(route, query), status, text)
    refused(viewer.call("steer", {"order": "run"}, "POST"), 409, "start the viewer with --replay")
    refused(viewer.request(f"/{viewer.token}/../crash.c"), 404, "there is no file")
    refused(viewer.request(f"/{viewer.token}/api/status", body="x"), 413, "takes no body")

    for nonsense in [b"\x00\xff\r\n\r\n", b"GET /" + b"x" * 200_000, b"GET / HTTP/1.1\r\nHost"]:
        with socket.create_connection(("127.0.0.1", viewer.port)) as connection:
            connection.sendall(nonsense)
    with socket.create_connection(("127.0.0.1", viewer.port)):
        assert viewer.ask("status")["isReady"], "a silent client holds up no other"


def check_sources(viewer, undebugged):
    Path("secret.c").write_text("not named by the trace")
    for path in [SOURCE.with_name("secret.c"), f"{SOURCE}/../secret.c", "crash.c", ""]:
        refused(viewer.call("source", {"file": path}), 403, "the trace names no such source file")

    def states():
        return [each.ask("source", file=SOURCE)["state"] for each in (viewer, undebugged)]

    text = SOURCE.read_text()
    assert viewer.ask("source", file=SOURCE)["text"] == text
    assert states() == ["same", "same"]
    os.utime(SOURCE, (time.time() + 10,) * 2)
    assert states() == ["same", "newer"], "a sum counts for more than a date"
    SOURCE.write_bytes(b"// caf\xe9\r\n" + text.encode())
    assert states() == ["changed", "newer"]
    assert viewer.ask("source", file=SOURCE)["text"] == "// caf\ufffd\r\n" + text
    SOURCE.unlink()
    assert viewer.ask("source", file=SOURCE) == {"state": "missing", "text": "No such file or directory"}
    os.mkfifo(SOURCE)
    assert states() == ["missing", "missing"]


def check_imported_source():
    """Paraver dates a run by the minute."""
    subprocess.run(["partrace", "export", "--format", "paraver", "-o", "run.prv", "crashed"], check=True)
    subprocess.run(["partrace", "import", "-o", "reimported", "run.prv"], check=True)
    with Viewer("reimported") as viewer:
        viewer.describe()
        assert viewer.ask("source", file=SOURCE)["state"] == "same"


check_imported_source()
subprocess.run(["partrace", "pack", "-o", "undebugged.partrace", "undebugged"], check=True)
Path("browser").write_text('#!/bin/sh\necho "$1" >opened\n')
Path("browser").chmod(0o700)
with Viewer("crashed", browser="./browser") as first, Viewer("undebugged.partrace") as packed:
    assert first.token != packed.token
    assert packed.describe()["path"].endswith("/undebugged.partrace")
    first.describe()
    check_listener(first)
    check_admission(first)
    check_ticket(first)
    check_bad_requests(first)
    check_sources(first, packed)

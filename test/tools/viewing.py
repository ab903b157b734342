"""Starts `partrace view`, asks it questions, and drives its page in headless Chromium."""

import base64
import http.client
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import urllib.parse
from pathlib import Path

PATIENCE_SECONDS = 60

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--remote-debugging-pipe",
]


def wait_for(probe, what):
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.04)
    return result


class Viewer:
    """A running `partrace view`. Leaving its `with` block requires that it ends well."""

    def __init__(self, *arguments, browser=None):
        command = ["partrace", "view", *([] if browser else ["--no-open"]), *map(str, arguments)]
        environment = os.environ | {"BROWSER": str(browser)}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        self.url = self.process.stdout.readline().strip()
        parts = urllib.parse.urlsplit(self.url)
        assert parts.hostname == "127.0.0.1", f"the viewer printed {self.url!r}"
        self.port = parts.port
        self.token = urllib.parse.parse_qs(parts.query)["token"][0]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
        assert failure or status == 0, f"the viewer ended with status {status}"

    def request(self, path, method="GET", headers=None, body=None):
        """Returns the response, with its body as `text`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def call(self, route, query, method="GET"):
        return self.request(f"/{self.token}/api/{route}?{urllib.parse.urlencode(query)}", method)

    def ask(self, route, method="GET", **query):
        """A trailing underscore is dropped from a parameter's name, as in `from_`."""
        response = self.call(route, {key.rstrip("_"): value for key, value in query.items()}, method)
        assert response.status == 200, f"{route} {query}: {response.status} {response.text}"
        return json.loads(response.text)

    def describe(self):
        wait_for(lambda: self.ask("status")["isReady"], "the index")
        return self.ask("run")

    def await_replay(self, phase):
        """Returns the replay's status."""
        return wait_for(
            lambda: (now := self.ask("status")["replay"])["phase"] == phase and now,
            lambda: f"a replay that is {phase}, not {self.ask('status')['replay']}",
        )

    def steer(self, phase, **order):
        self.ask("steer", "POST", **order)
        return self.await_replay(phase)


class Browser:
    """One tab, through the DevTools protocol on a pipe. An exception or a logged error in the page is a failure."""

    def __init__(self, width=1400, height=860):
        self.profile = tempfile.mkdtemp()
        (its_input, self.output), (self.input, its_output) = os.pipe(), os.pipe()
        flags = [*CHROMIUM_FLAGS, f"--user-data-dir={self.profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", shutil.which("chromium"), *flags],
            stdin=its_input,
            stdout=its_output,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        os.close(its_input)
        os.close(its_output)
        self.unread, self.count, self.session, self.errors = b"", 0, None, []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        self.send("Runtime.enable")
        self.send("Log.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        # What glides could slip from under a click.
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-reduced-motion", "value": "reduce"}])

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if failure:
                self.screenshot("failure.png")
                print("the page's errors:", self.errors)
        finally:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            shutil.rmtree(self.profile, ignore_errors=True)
        assert failure or not self.errors, self.errors

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.input], [], [], PATIENCE_SECONDS)[0], "Chromium does not answer"
            piece = os.read(self.input, 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        details = message.get("params", {})
        entry = details.get("entry", {})
        if message.get("method") == "Runtime.exceptionThrown" or details.get("type") == "error":
            self.errors.append(details)
        elif entry.get("level") == "error" and "503" not in entry["text"]:
            self.errors.append(entry)
        return message

    def send(self, method, **parameters):
        self.count += 1
        message = {"id": self.count, "method": method, "params": parameters}
        os.write(
            self.output, json.dumps(message | ({"sessionId": self.session} if self.session else {})).encode() + b"\0"
        )
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "error" not in reply, f"{method}: {reply['error']}"
        return reply["result"]

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, f"{expression}: {reply['exceptionDetails']}"
        return reply["result"].get("value")

    def until(self, expression):
        return wait_for(lambda: self.evaluate(expression), expression)

    def settle(self):
        """Waits until nothing has loaded for two frames, and requires that the page has no complaint."""
        self.until("""(async () => {
            for (let frame = 0; frame < 2; frame++) {
                await new Promise(requestAnimationFrame);
                if (document.body.ariaBusy === "true") return false;
            }
            return true;
        })()""")
        assert not self.text("#complaint"), self.text("#complaint")

    def leave(self):
        """Before its viewer ends, which the page would report as an error."""
        self.send("Page.navigate", url="about:blank")
        self.until("location.href === 'about:blank'")

    def open(self, url):
        self.leave()
        self.send("Page.navigate", url=url)
        self.until("document.querySelector('#lanes')?.dataset.range")
        self.settle()

    @staticmethod
    def elements(selector, text=""):
        return f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((each) => each.checkVisibility() && each.textContent.includes({json.dumps(text)}))"""

    def texts(self, selector):
        return self.evaluate(f"{self.elements(selector)}.map((each) => each.innerText ?? each.textContent)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def expect(self, selector, text=""):
        """Waits for a visible element with that text."""
        found = f"{self.elements(selector, text)}.length"
        wait_for(lambda: self.evaluate(found), lambda: f"{text!r} in {selector}, which has {self.texts(selector)}")

    def box(self, selector, text=""):
        self.expect(selector, text)
        return self.until(f"""{self.elements(selector, text)}.slice(0, 1).map((each) =>
            (each.scrollIntoViewIfNeeded(), each.getBoundingClientRect().toJSON()))[0]""")

    def mouse(self, kind, x, y, **more):
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def drag(self, start, end, **more):
        self.mouse("mousePressed", *start, button="left", clickCount=1, **more)
        if end != start:
            self.mouse("mouseMoved", *end, button="left", buttons=1, **more)
        self.mouse("mouseReleased", *end, button="left", clickCount=1, **more)
        self.settle()

    def click_at(self, x, y):
        self.drag((x, y), (x, y))

    def click(self, selector, text=""):
        box = self.box(selector, text)
        self.click_at(box["x"] + min(box["width"] / 2, 150), box["y"] + box["height"] / 2)

    def press(self, *keys, settles=True):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)
        if settles:
            self.settle()

    def type(self, selector, text):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).select()")
        self.send("Input.insertText", text=text)
        self.settle()

    def shown_range(self):
        return tuple(map(int, self.evaluate("document.querySelector('#lanes').dataset.range").split("-")))

    def point(self, row, at):
        """Where the chart has the time `at` in the row with that key."""
        heading, lanes = self.box(f'.row[data-key="{row}"]'), self.box("#lanes")
        begin, end = self.shown_range()
        return lanes["x"] + lanes["width"] * (at - begin) / (end - begin), heading["y"] + heading["height"] * 0.8

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

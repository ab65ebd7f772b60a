"""Headless Chromium, driven over the DevTools protocol on a pair of pipes."""

import base64
import json
import os
import select
import subprocess

from .build import require

TIMEOUT = 120
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--no-proxy-server", "--remote-debugging-pipe"]


class Browser:
    """One tab. `complaints` has the page's errors, and `requests` all that it asked for. Of
    the network it reaches only `port` of localhost."""

    def __init__(self, profile, port=None):
        allowed = f"MAP localhost:{port} 127.0.0.1:{port}, " if port else ""
        flags = [*FLAGS, f"--user-data-dir={profile}",
                 f"--host-resolver-rules={allowed}MAP * ~NOTFOUND"]
        if os.geteuid() == 0:  # it refuses to start otherwise
            flags.append("--no-sandbox")
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", require("chromium"),
             *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            bufsize=0)
        self._unread, self._calls, self._session, self._loaded = b"", 0, {}, False
        self.complaints, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        self._process.stdin.close()
        try:
            self._process.wait(10)
        finally:
            self._process.kill()
            self._process.stdout.close()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], TIMEOUT)[0], "Chromium is silent"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has gone"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self._loaded |= event == "Page.loadEventFired"
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        if event == "Runtime.exceptionThrown" or (
                event == "Log.entryAdded" and message["params"]["entry"]["level"] == "error"):
            self.complaints.append(message["params"])
        return message

    def call(self, method, **parameters):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def open(self, path, fragment=""):
        return self.visit(path.as_uri() + fragment)

    def visit(self, address):
        for url in ("about:blank", address):
            self.complaints, self.requests, self._loaded = [], [], False
            self.call("Page.navigate", url=url)
            while not self._loaded:
                self._receive()
        return self

    def value(self, expression):
        """Of JavaScript, once the page has drawn what it was about to."""
        reply = self.call("Runtime.evaluate", awaitPromise=True, returnByValue=True, expression=(
            f"new Promise(requestAnimationFrame).then(() => ({expression}))"))
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """Of the elements that match and are shown."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          ".filter(found => found.offsetHeight).map(found => found.textContent)")

    def box(self, selector):
        return self.value(f"(found => (found.scrollIntoView({{block: 'nearest'}}), "
                          "found.getBoundingClientRect().toJSON()))"
                          f"(document.querySelector({json.dumps(selector)}))")

    def mouse(self, action, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **more)

    def drag(self, start, end, **more):
        for action, point in ("Pressed", start), ("Moved", end), ("Released", end):
            self.mouse(action, *point, button="left", clickCount=1, **more)

    def click(self, selector):
        box = self.box(selector)
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.drag(centre, centre)

    def press(self, key):
        for action in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=action, key=key)

    def screenshot(self):
        self.value("0")
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

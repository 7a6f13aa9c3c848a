"""Headless Chromium, driven by its DevTools protocol over a pair of pipes. It opens no port and resolves no name."""

import json
import subprocess

FLAGS = [
    "--headless",
    "--no-sandbox",  # which containers and root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
    "--window-size=1200,1000",
]
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")


class Browser:
    def __init__(self, program, profile):
        # Chromium reads descriptor 3 and writes 4. The time limit ends any wait for an answer.
        command = ["timeout", "300", program, *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        assert [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")] == [path.as_uri()]
        assert self.evaluate("location.href") == path.as_uri()

    def evaluate(self, script):
        """The value of a script. Fails if the page has logged anything, such as an error in an SVG path."""
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        assert self.seen(*COMPLAINTS) == []
        return answer["result"].get("value")

    def box(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")

    def press(self, selector, across=0.5, drag=0):
        """Press the mouse at a share of an element's width, move it some pixels to the right, and let go."""
        box = self.box(selector)
        x, y = box["x"] + across * box["width"], box["y"] + box["height"] / 2
        for kind, at, held in [("Moved", x, 0), ("Pressed", x, 1), ("Moved", x + drag, 1), ("Released", x + drag, 0)]:
            button = "left" if held or kind == "Released" else "none"
            self.call(
                "Input.dispatchMouseEvent", type=f"mouse{kind}", x=at, y=y, button=button, buttons=held, clickCount=1
            )

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.communicate()

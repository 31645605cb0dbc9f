"""Debian's Firefox, which Playwright cannot drive, through WebDriver BiDi."""

import json
import re
import subprocess
from base64 import b64decode
from contextlib import contextmanager

import websocket


@contextmanager
def firefox(program, folder):
    """Gives `send(method, **parameters)` for one tab. Downloads go into `folder`."""
    profile = folder / "profile"
    profile.mkdir()
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = [f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    command = [program, "--headless", "--profile", str(profile), "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            socket = websocket.create_connection(f"{address}/session", timeout=120, suppress_origin=True)

            def send(method, **parameters):
                socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                while "id" not in (answer := json.loads(socket.recv())):
                    pass
                assert answer["type"] == "success", answer
                return answer["result"]

            send("session.new", capabilities={})
            context = send("browsingContext.create", type="tab")["context"]
            yield lambda method, **given: send(method, context=context, target={"context": context}, **given)
            socket.close()
        finally:
            process.terminate()


class Tab:
    """The few methods of a Playwright page that tests in both browsers need, on top of `send`."""

    KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "ArrowRight": "\ue014"}

    def __init__(self, send):
        self.send, self.mouse, self.keyboard = send, self, self

    def goto(self, url):
        self.send("browsingContext.navigate", url=url, wait="complete")

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", viewport=size)

    def evaluate(self, function, argument=None):
        code = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        answer = self.send("script.evaluate", expression=code, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def click(self, x, y):
        steps = [{"type": "pointerMove", "x": x, "y": y}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.send("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def press(self, keys):
        held = [self.KEYS.get(key, key) for key in keys.split("+")]
        steps = [{"type": "keyDown", "value": key} for key in held]
        steps += [{"type": "keyUp", "value": key} for key in reversed(held)]
        self.send("input.performActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def pdf(self, path):
        path.write_bytes(b64decode(self.send("browsingContext.print")["data"]))

"""Drive an ordinary Firefox, by WebDriver BiDi. Playwright can drive only its own build."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

ENTER, CONTROL = "\ue007", "\ue009"
# Every request that is not for this machine goes to a port of it where nothing listens.
_OFFLINE = {"network.proxy.type": 1} | {
    f"network.proxy.{scheme}{name}": value
    for scheme in ("http", "ssl")
    for name, value in (("", "127.0.0.1"), ("_port", 9))
}
_UNTIL = """new Promise((resolve) => {
  const look = () => ((%s) ? resolve(true) : setTimeout(look, 50));
  look();
})"""


class Firefox:
    """One tab. `errors` are those that its scripts have thrown."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def visit(self, address):
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def run(self, script):
        """The value of a script, which may do what a user's action would allow."""
        given = {"target": {"context": self._tab}, "awaitPromise": True, "userActivation": True}
        answer = self._send("script.evaluate", expression=script, **given)
        assert answer["type"] == "success", answer
        return answer["result"].get("value")

    def until(self, condition):
        self.run(_UNTIL % condition)

    def type(self, keys):
        self._press([(kind, key) for key in keys for kind in ("keyDown", "keyUp")])

    def paste(self, text):
        self.run(f"navigator.clipboard.writeText({json.dumps(text)})")
        self._press([("keyDown", CONTROL), ("keyDown", "v"), ("keyUp", "v"), ("keyUp", CONTROL)])

    def _press(self, steps):
        actions = [{"type": kind, "value": key} for kind, key in steps]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[keyboard])

    def _send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(timeout=60))).get("id") != id:
            if answer["params"].get("type") == "javascript":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def started(program, profile):
    """A headless Firefox, with a new `profile` folder."""
    profile.mkdir()
    settings = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _OFFLINE.items())
    (profile / "user.js").write_text("".join(settings))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            addresses = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = next(filter(None, addresses))[0]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()

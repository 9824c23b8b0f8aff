#!/usr/bin/env python3
"""Starts deploy/lair.service under systemd, and gives it a task. It overwrites /etc/lair.env, so it is only for the
machine that check-debian.sh boots."""

import json
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.server import HTTPServer
from pathlib import Path
from typing import Any

from trial import PATIENCE_SECONDS, TOKEN, Model, require

COPY = Path("/var/lib/lair/projects/demo/copy.txt")


def api(path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:5000/api/v1/{path}", data, headers)
    with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
        return json.loads(response.read() or "null")


def systemctl(*arguments: str) -> str:
    return subprocess.run(["systemctl", *arguments, "lair"], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for(what: str, holds: Callable[[], bool]) -> None:
    for _ in range(PATIENCE_SECONDS):
        with suppress(OSError):
            if holds():
                print(f"ok: {what}", flush=True)
                return
        time.sleep(1)
    subprocess.run(["journalctl", "--no-pager", "--unit", "lair"], check=False)
    require(False, what)


def main() -> None:
    require(Path("/etc/systemd/system/checks.service").exists(), "this is not the machine of check-debian.sh")
    model = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    Path("/etc/lair.env").write_text(f"LAIR_TOKEN={TOKEN}\n")
    for key, value in [("model", "vllm/scripted"), ("providers.vllm.base_url", f"http://127.0.0.1:{model.server_port}/v1")]:
        subprocess.run(["runuser", "--login", "lair", "--command", f"lair config set {key} {value}"], check=True)

    systemctl("enable", "--now")
    wait_for("the service answers", lambda: api("sessions") == [])
    session = api("sessions", {"workspace": "demo"})["id"]
    api(f"sessions/{session}/messages", {"text": "Write a greeting, and copy it."})
    wait_for("a task's command runs", lambda: COPY.read_text() == "hello again\n")
    wait_for("it runs under bubblewrap", lambda: "bwrap" in systemctl("status", "--full"))

    first = systemctl("show", "--property=MainPID")
    systemctl("kill", "--signal=KILL", "--kill-whom=main")
    wait_for("a killed server is started again", lambda: systemctl("show", "--property=MainPID") != first)
    wait_for("it has the session", lambda: [entry["id"] for entry in api("sessions")] == [session])
    systemctl("stop")
    wait_for("it stops cleanly", lambda: systemctl("show", "--property=Result", "--value").strip() == "success")


if __name__ == "__main__":
    main()

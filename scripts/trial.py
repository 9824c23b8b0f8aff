"""Gives a lair binary a small task.

lair gets a scratch home, a PATH with only a shell and bubblewrap, and a scripted model on loopback.
"""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

TOKEN = "a-token-for-this-check"
ANSWER = "The greeting is copied."
PATIENCE_SECONDS = 120
CALLS = [
    ("write_file", {"file_path": "greeting.txt", "content": "hello\n"}),
    ("run_command", {"command": 'read -r word <greeting.txt && echo "$word again" >copy.txt'}),
]


class Model(BaseHTTPRequestHandler):
    """Makes each of `CALLS` in turn, and then answers."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = sum(message["role"] == "tool" for message in request["messages"])
        choice: dict[str, Any] = {"delta": {"content": ANSWER}, "finish_reason": "stop"}
        if step < len(CALLS):
            name, arguments = CALLS[step]
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"call_{step}", "type": "function", "function": function}
            choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: Any) -> None:
        """A request is no news."""


class Lair:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary = binary
        self.workspace, home, programs = scratch / "workspace", scratch / "home", scratch / "bin"
        for folder in (self.workspace, home, programs):
            folder.mkdir()
        for name in ("bash", "sh", "bwrap"):
            if found := shutil.which(name):
                (programs / name).symlink_to(Path(found).resolve())
        self.environment = {"HOME": str(home), "PATH": str(programs), "LAIR_TOKEN": TOKEN}

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.binary, *arguments],
            cwd=self.workspace,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: str) -> str:
        process = self.start(*arguments)
        output = finish(process)
        require(process.returncode == 0, f"`lair {arguments[0]}` ended with status {process.returncode}")
        return output


def finish(process: subprocess.Popen[str]) -> str:
    """Closes its input, and returns the rest of its output."""
    try:
        return process.communicate(timeout=PATIENCE_SECONDS)[0]
    finally:
        process.kill()


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")


def runs_a_task(lair: Lair, *more_flags: str) -> None:
    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        flags = ["-m", "vllm/scripted", "--base-url", f"http://127.0.0.1:{model.server_port}/v1"]
        verify = ["--verify", "test -s copy.txt && ! command -v node"]
        task = ["run", "Write a greeting, and copy it.", "--max-steps", "3"]
        answer = lair.run(*task, *flags, *verify, *more_flags)
        model.shutdown()
    require(answer.strip() == ANSWER, f"the task's answer is {answer!r}")
    copy = lair.workspace / "copy.txt"
    require(copy.is_file() and copy.read_text() == "hello again\n", "the task's command wrote no copy")

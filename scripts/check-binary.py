#!/usr/bin/env python3
"""Tries an installed lair: it must run a task in its sandbox, and serve this checkout's UI, API and packs.

    scripts/check-binary.py LAIR [FLAGS OF THE TASK]
"""

import json
import shutil
import sys
import tempfile
import urllib.request
from pathlib import Path

from trial import PATIENCE_SECONDS, TOKEN, Lair, finish, require, runs_a_task

CHECKOUT = Path(__file__).resolve().parents[1]


def has_the_packs(lair: Lair) -> None:
    for kind, *flags in (["agents"], ["skills", "--all"], ["tools"]):
        listed = {entry["name"] for entry in json.loads(lair.run(kind, "list", "--json", *flags))}
        missing = {path.stem for path in (CHECKOUT / "packs" / kind).glob("[!.]*")} - listed
        require(not missing, f"these {kind} are missing: {sorted(missing)}")


def serves_the_ui(lair: Lair) -> None:
    server = lair.start("serve", "--port", "0", "--exit-with-stdin")
    assert server.stdout
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        url = server.stdout.readline().strip()
        require(url.startswith("http://127.0.0.1:"), "`lair serve` printed no address")

        def get(path: str) -> bytes:
            request = urllib.request.Request(url + path, headers={"Authorization": f"Bearer {TOKEN}"})
            with direct.open(request, timeout=PATIENCE_SECONDS) as response:
                return bytes(response.read())

        bundle = CHECKOUT / "web/dist"
        for path, file in [("", bundle / "index.html"), *((file.name, file) for file in bundle.iterdir())]:
            require(get(path) == file.read_bytes(), f"/{path} is not {file}")
        require("/api/v1/sessions" in json.loads(get("api/v1/openapi.json"))["paths"], "no API is described")
        require(len(json.loads(get("api/v1/sessions"))) == 1, "the task's session is not listed")
    finally:
        finish(server)
    require(server.returncode == 0, f"`lair serve` ended with status {server.returncode}")


def main() -> None:
    binary = shutil.which(sys.argv[1]) if len(sys.argv) >= 2 else None
    if binary is None:
        sys.exit(f"usage: {sys.argv[0]} LAIR, the path of a lair binary")
    with tempfile.TemporaryDirectory() as scratch:
        lair = Lair(Path(binary).absolute(), Path(scratch).resolve())
        runs_a_task(lair, *sys.argv[2:])
        print(f"ok: {lair.binary} runs a task", flush=True)
        for check in (has_the_packs, serves_the_ui):
            check(lair)
            print(f"ok: {lair.binary} {check.__name__.replace('_', ' ')}", flush=True)


if __name__ == "__main__":
    main()

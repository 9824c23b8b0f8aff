#!/usr/bin/env python3
"""Writes crates/lair/hot-code.ld, which has the linker put the code that a task runs in one place.

    cargo rustc --release --locked -p lair --bin lair -- -C strip=none
    scripts/order-code.py target/release/lair

It needs valgrind. docs/performance.md says why the file exists, and when to write it again.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from trial import Lair, require, runs_a_task

SCRIPT = Path(__file__).resolve().parents[1] / "crates/lair/hot-code.ld"
HEAD = """/* Written by scripts/order-code.py. */
SECTIONS { .text.hot : {
*crt*(.text) *(.text.main .text._R* .text.*landlock* .text.*seccompiler* .text.*lair_sandbox*)
"""
TAIL = """*sqlite3*(.text .text.*) *blake3*(.text .text.*) *(.text.unlikely.*)
} } INSERT BEFORE .text;
"""
# Three parts of a path are mostly a type, so a method that it gains needs no new line.
DEPTH = 3


def trace(binary: Path, valgrind: str, *, sandbox: str) -> list[set[str]]:
    """For each of lair's processes, in the order of their start, the functions that it runs."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        lair = Lair(binary, scratch)
        lair.launcher = [valgrind, "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        lair.launcher += [f"--callgrind-out-file={scratch}/calls.%p", f"--log-file={scratch}/log.%p"]
        # Valgrind cannot follow the supervisor into a sandbox.
        if sandbox == "off":
            lair.launcher += ["--trace-children=yes", "--trace-children-skip=*sh"]
        runs_a_task(lair, "--sandbox", sandbox)
        reports = sorted(scratch.glob("calls.*"), key=lambda path: int(path.suffix[1:]))
        return [set(re.findall(r"^fn=_ZN(\S+)", report.read_text(), re.MULTILINE)) for report in reports]


def prefix(symbol: str) -> str:
    """The start of a mangled path, without the hash that differs between builds."""
    parts = []
    while length := re.match(r"\d+", symbol):
        end = length.end() + int(length[0])
        parts.append(symbol[:end])
        symbol = symbol[end:]
    kept = []
    for part in parts[:-1][:DEPTH]:
        kept.append(part)
        # One line serves for all of a trait's methods, and one for every type's `drop`.
        if "$u20$as$u20$" in part or kept == ["4core", "3ptr"]:
            break
    return "".join(kept)


def prefixes(processes: Iterable[set[str]]) -> set[str]:
    return {prefix(symbol) for functions in processes for symbol in functions}


def main() -> None:
    valgrind = shutil.which("valgrind")
    if len(sys.argv) != 2 or valgrind is None:
        sys.exit(__doc__)
    binary = Path(sys.argv[1]).absolute()
    unconfined, *helpers = trace(binary, valgrind, sandbox="off")
    require(bool(unconfined), f"{binary} is stripped, or its symbols are mangled in another way")
    # The supervisor's part comes first, so that it maps only that.
    first = prefixes(helpers)
    rest = prefixes([unconfined, *trace(binary, valgrind, sandbox="workspace")]) - first
    lines = "".join(f"*(.text._ZN{name}*)\n" for name in sorted(first) + sorted(rest))
    SCRIPT.write_text(HEAD + lines + TAIL)


if __name__ == "__main__":
    main()

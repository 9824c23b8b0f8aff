"""Python loads this when a verify command starts it.

It has unittest report each test by name, lets a command go on after excused failures, and in a copy of the project
points editable installs at the copy. It imports nothing that Python has not loaded already, so that the program under
test starts as it always does.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


def redirect_installs(original: str, copy: str) -> None:
    def redirect(path: str) -> str:
        is_source = (path + "/").startswith(original + "/") and "/site-packages" not in path and "/lib/python" not in path
        return copy + path[len(original) :] if is_source else path

    sys.path[:] = map(redirect, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({package: redirect(path) for package, path in module.MAPPING.items()})


def is_selected(test: Any) -> bool:
    names, files = (os.environ.get(name, "").splitlines() for name in ("LAIR_PROOF_NAMES", "LAIR_PROOF_FILES"))
    module = sys.modules.get(type(test).__module__)
    if module is None or module.__name__ == "unittest.loader":
        return True
    if names:
        return test.id().split(".")[-1] in names
    return not files or os.path.basename(module.__file__ or "") in map(os.path.basename, files)


def narrow(suite: Any) -> Any:
    if hasattr(suite, "_tests"):
        suite._tests = [narrow(test) for test in suite._tests if hasattr(test, "_tests") or is_selected(test)]
    return suite


def as_tap(result: Any) -> str:
    # A test is named once for each of its subtests that fails.
    failed = [getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors]
    failed += [test.id() for test in result.unexpectedSuccesses]
    skipped = {test.id() for test, _ in result.skipped + result.expectedFailures}
    started = getattr(result, "lair_started", [])
    lines = [f"not ok - {name}" for name in failed]
    lines += [f"ok - {name}{' # SKIP' * (name in skipped)}" for name in started if name not in failed]
    return "".join(f"{line}\n" for line in [*lines, f"1..{len(lines)}"])


def note_going_on(note: str) -> None:
    with open(note, "w", encoding="utf-8"):
        pass


def report_tests(unittest: Any) -> None:
    run, start = unittest.TextTestRunner.run, unittest.TestResult.startTest

    def start_noted(result: Any, test: Any) -> None:
        result.__dict__.setdefault("lair_started", []).append(test.id())
        start(result, test)

    def run_reported(runner: Any, suite: Any) -> Any:
        # A runner that a test starts is part of that test, so the variable is gone while tests run.
        folder = os.environ.pop("LAIR_PROOF_REPORTS", None)
        if folder is None or "PYTEST_CURRENT_TEST" in os.environ:
            return run(runner, suite)
        note = os.environ.pop("LAIR_PROOF_GO_ON", "")
        with open(f"{folder}/{os.urandom(8).hex()}.tap", "w", encoding="utf-8", errors="replace") as report:
            print("TAP version 13", file=report, flush=True)
            result = run(runner, narrow(suite))
            report.write(as_tap(result))
        os.environ.update(LAIR_PROOF_REPORTS=folder, LAIR_PROOF_GO_ON=note)
        if note and not result.wasSuccessful():
            note_going_on(note)
            result.wasSuccessful = lambda: True
        return result

    unittest.TestResult.startTest, unittest.TextTestRunner.run = start_noted, run_reported


def go_on_after_pytest(main: Any) -> None:
    run = main.wrap_session

    def run_and_go_on(*arguments: Any) -> Any:
        note = os.environ.pop("LAIR_PROOF_GO_ON", "")
        status = run(*arguments)
        os.environ["LAIR_PROOF_GO_ON"] = note
        if not note or status != main.ExitCode.TESTS_FAILED:
            return status
        note_going_on(note)
        return main.ExitCode.OK

    main.wrap_session = run_and_go_on


class RunnerFinder:
    """Waits until the program imports a runner."""

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        patch = {"unittest": report_tests, "_pytest.main": go_on_after_pytest}.get(name)
        if patch is None:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            patch(module)

        spec.loader.exec_module = execute_and_patch
        found: ModuleSpec = spec
        return found


def load_shadowed() -> None:
    """Gives way to the module of this name that Python would have loaded."""
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


for project in os.environ.get("LAIR_PROOF_ORIGINALS", "").splitlines():
    redirect_installs(project, os.environ["LAIR_PROOF_COPY"])
sys.meta_path.insert(0, RunnerFinder())
load_shadowed()

"""`wavec test`: run `.test` files, with no GPU."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from textwrap import indent
from typing import Final

from wavec.driver import status
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.flags.running import BUDGET, ENGINE, WAVE_SIZE, budget_of, engine_of, wave_size_of
from wavec.driver.formats import format_named
from wavec.driver.main import explain
from wavec.driver.outside_compiler import DEFAULT_TIMEOUT, OutsideCompiler
from wavec.driver.streams import read_bytes
from wavec.driver.testing import FAILED, PASSED, SKIPPED, Route, Verdict, run_test
from wavec.driver.workers import local_workers, usable_cores
from wavec.support.diagnostics import UsageError

FLAGS: Final = FlagTable(
    "[FLAGS] PATH...",
    [
        Flag("-j --jobs", "N", "run this many tests at once (default 1)"),
        WAVE_SIZE,
        ENGINE,
        BUDGET,
        Flag("--via", "FORMAT", "write this format, and run what is read back"),
        Flag("--compiler", "COMMAND", "run what `COMMAND FLAGS -Fo OUT SOURCE` writes"),
        Flag("--timeout", "SECONDS", f"the most that COMMAND may take (default {DEFAULT_TIMEOUT})"),
        Flag("-v --verbose", "", "list the tests that pass too"),
    ],
)

_EXTENSION: Final = ".test"
_LABELS: Final = {PASSED: "PASS", FAILED: "FAIL", SKIPPED: "SKIP"}


def run(arguments: Arguments) -> int:
    route = _route(arguments)
    paths = [path for given in arguments.inputs for path in _tests_at(given)]
    if not paths:
        raise UsageError("name some test files, or folders of them")
    counts: Counter[str] = Counter()
    verdicts = _verdicts(paths, route, arguments.integer("-j", 1, minimum=1))
    for path, verdict in zip(paths, verdicts, strict=True):
        counts[verdict.status] += 1
        if verdict.status != PASSED or verdict.reason or arguments.has("-v"):
            reason = "\n" + indent(verdict.reason, "  ") if verdict.reason else ""
            print(f"{_LABELS[verdict.status]} {path}{reason}", flush=True)
    print(", ".join(f"{counts[word]} {word}" for word in _LABELS))
    return status.FAILED if counts[FAILED] else status.DONE


def _route(arguments: Arguments) -> Route:
    compiler, via = None, arguments.value("--via")
    if arguments.has("--compiler"):
        if via:
            raise UsageError("--via and --compiler cannot be used together")
        timeout = arguments.integer("--timeout", DEFAULT_TIMEOUT, minimum=1)
        compiler = OutsideCompiler(arguments.value("--compiler"), timeout)
    if arguments.has("--via"):
        format_named(via).writer()
        format_named(via).reader()
    return Route(wave_size_of(arguments), engine_of(arguments), via, compiler, budget_of(arguments))


def _tests_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        if not os.path.exists(path):
            raise UsageError(f"there is no file or folder '{path}'")
        return [path]
    found = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(path)
        for name in names
        if _is_test(os.path.join(folder, name))
    )
    if not found:
        raise UsageError(f"there are no {_EXTENSION} files in '{path}'")
    return found


def _is_test(path: str) -> bool:
    """The suite has a few tests that are named as YAML."""
    return path.endswith(_EXTENSION) or (path.endswith(".yaml") and b"RUN:" in read_bytes(path))


def _verdict(path: str, route: Route) -> Verdict:
    """A fault in wavec fails one test, and the others still run."""
    try:
        return run_test(path, route)
    except Exception as error:
        return Verdict(FAILED, explain(error, None)[0])


def _verdicts(paths: list[str], route: Route, jobs: int) -> Iterator[Verdict]:
    if jobs == 1 or len(paths) == 1:
        yield from (_verdict(path, route) for path in paths)
        return
    with local_workers(min(jobs, len(paths), usable_cores())) as workers:
        for future in [workers.executor.submit(_verdict, path, route) for path in paths]:
            try:
                yield future.result()
            except BrokenExecutor:
                yield Verdict(FAILED, "a worker process died before this test ended")

"""`wavec build`: every output of a manifest."""

from __future__ import annotations

import os
import sys
from collections import Counter
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Final

from wavec.driver import status
from wavec.driver.building.cache import Cache
from wavec.driver.building.jobs import Job, Outcome
from wavec.driver.building.manifest import Manifest
from wavec.driver.building.scheduling import Build
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.flags.passes import VERIFY
from wavec.driver.progress import progress_bar
from wavec.driver.workers import cluster_workers, local_workers, usable_cores
from wavec.support.diagnostics import error_at

FLAGS: Final = FlagTable(
    "MANIFEST [FLAGS]",
    [
        Flag("-o --output", "FOLDER", "write here, whatever the manifest says"),
        Flag("-j --jobs", "N", "use this many processes (default: one for each core)"),
        Flag("--cache", "FOLDER", "keep the cache here (default: .cache in the output folder)"),
        Flag("--scheduler", "ADDRESS", "compile on the workers of this Dask scheduler"),
        VERIFY,
    ],
)

_MOST_MESSAGES: Final = 20  # different ones; permutations mostly repeat each other


class _Summary:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.status = status.DONE
        self.messages: dict[tuple[int, str], tuple[str, int]] = {}  # the first output; how many

    def add(self, job: Job, outcome: Outcome, compiled: bool) -> None:
        failed = outcome.status not in (status.DONE, status.INCONCLUSIVE)
        self.counts["failed" if failed else "compiled" if compiled else "reused"] += 1
        if failed or self.status == status.DONE:
            self.status = status.FAILED if failed else outcome.status
        key = (outcome.status, outcome.messages)
        kept = sum(1 for kind, _ in self.messages if kind == outcome.status)
        if outcome.messages and (key in self.messages or kept < _MOST_MESSAGES):
            first, count = self.messages.get(key, (job.output, 0))
            self.messages[key] = min(first, job.output), count + 1

    def print(self) -> None:
        """Failures last, where they are seen."""
        for key in sorted(self.messages, key=lambda key: (key[0] != 0, self.messages[key])):
            first, count = self.messages[key]
            others = f" and {count - 1} more" if count > 1 else ""
            print(f"In {first}{others}:\n{key[1]}", end="", file=sys.stderr)
        print(", ".join(f"{self.counts[kind]} {kind}" for kind in ("compiled", "reused", "failed")))


def run(arguments: Arguments) -> int:
    manifest = Manifest(arguments.only_input(), arguments.value("-o"))
    processes = min(arguments.integer("-j", usable_cores(), minimum=1), manifest.count)
    jobs = manifest.jobs()
    if arguments.has("--verify"):
        jobs = (replace(job, flags=(*job.flags, "--verify")) for job in jobs)
    summary = _Summary()
    with ExitStack() as stack:
        scanners = compilers = stack.enter_context(local_workers(processes))
        if arguments.has("--scheduler"):
            compilers = stack.enter_context(cluster_workers(arguments.value("--scheduler")))
        folder = arguments.value("--cache") or os.path.join(manifest.output, ".cache")
        cache = stack.enter_context(closing(Cache(folder)))
        advance = stack.enter_context(progress_bar("Building", manifest.count))

        def report(job: Job, outcome: Outcome, compiled: bool) -> None:
            summary.add(job, outcome, compiled)
            advance()

        try:
            Build(cache, scanners, compilers, report).run(jobs, manifest.count)
        except BrokenExecutor:
            raise error_at(None, "a worker died; run the build again to go on") from None
    summary.print()
    return summary.status

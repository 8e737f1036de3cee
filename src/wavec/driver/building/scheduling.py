"""Running a build: each job is found in the cache, or scanned and then compiled.

Work goes out in small batches, and only a few are out at once, so memory does not grow with the
number of jobs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Final

from wavec.driver import status
from wavec.driver.building.cache import Cache
from wavec.driver.building.jobs import Job, Outcome, Scan, compile_all, compiler_digest, scan_all
from wavec.driver.main import explain
from wavec.driver.streams import write_output
from wavec.driver.workers import Workers
from wavec.support.file_system import Snapshot

_LARGEST_BATCH: Final = 32
_BATCHES_PER_WORKER: Final = 3


class Build:
    """`report` hears of each job once, and whether this build compiled it."""

    def __init__(
        self,
        cache: Cache,
        scanners: Workers,
        compilers: Workers,
        report: Callable[[Job, Outcome, bool], None],
    ) -> None:
        self._cache = cache
        self._scanners = scanners
        self._compilers = compilers
        self._report = report
        self._running: dict[Future[Any], Callable[[Any], None]] = {}
        self._waiting: dict[bytes, list[Job]] = {}  # by the content key that is being compiled

    def run(self, jobs: Iterable[Job], count: int) -> None:
        most_out = _BATCHES_PER_WORKER * max(self._scanners.count, self._compilers.count)
        size = min(_LARGEST_BATCH, 1 + count // (4 * most_out))
        batch: list[Job] = []
        for job in jobs:
            key = self._cache.content_key(job.key())
            if key is None or not self._reuse(job, key):
                batch.append(job)
            if len(batch) == size:
                self._scan(batch)
                batch = []
                self._collect(most_out)
        self._scan(batch)
        self._collect(0)

    def _collect(self, most_out: int) -> None:
        while len(self._running) > most_out:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                self._running.pop(future)(future.result())

    def _reuse(self, job: Job, key: bytes) -> bool:
        """Serve a job from the cache, or from a compile that is under way."""
        if key in self._waiting:
            self._waiting[key].append(job)
            return True
        outcome = self._cache.outcome(key)
        if outcome is not None:
            self._deliver(job, outcome, False)
        return outcome is not None

    def _scan(self, jobs: list[Job]) -> None:
        if jobs:
            future = self._scanners.executor.submit(scan_all, jobs)
            self._running[future] = lambda scans: self._scanned(jobs, scans)

    def _scanned(self, jobs: list[Job], scans: list[Scan | Outcome]) -> None:
        learned: list[tuple[bytes, Scan]] = []
        keys: list[bytes] = []
        work: list[tuple[Job, Snapshot]] = []
        for job, scan in zip(jobs, scans, strict=True):
            if isinstance(scan, Outcome):
                self._deliver(job, scan, False)
                continue
            learned.append((job.key(), scan))
            if not self._reuse(job, scan.content_key):
                self._waiting[scan.content_key] = [job]
                keys.append(scan.content_key)
                work.append((job, scan.files))
        self._cache.add_scans(learned)
        if work:
            future = self._compilers.executor.submit(compile_all, compiler_digest(), work)
            self._running[future] = lambda outcomes: self._compiled(keys, outcomes)

    def _compiled(self, keys: list[bytes], outcomes: list[Outcome]) -> None:
        pairs = list(zip(keys, outcomes, strict=True))
        self._cache.add_outcomes(pairs)
        for key, outcome in pairs:
            for position, job in enumerate(self._waiting.pop(key)):
                self._deliver(job, outcome, position == 0)

    def _deliver(self, job: Job, outcome: Outcome, compiled: bool) -> None:
        if outcome.status in (status.DONE, status.INCONCLUSIVE):
            try:
                _write_if_changed(job.output, outcome.data)
            except OSError as error:
                outcome = Outcome(status.FAILED, explain(error, None)[0] + "\n")
        self._report(job, outcome, compiled)


def _write_if_changed(path: str, data: bytes) -> None:
    """An output that is right keeps its time, so that what depends on it is not rebuilt."""
    try:
        with open(path, "rb") as stream:
            if stream.read(len(data) + 1) == data:
                return
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_output(path, data)

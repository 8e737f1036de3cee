"""Where independent pieces of work run: here, in worker processes, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Final, TypeVar

from wavec.support.diagnostics import UsageError

_CONNECT_SECONDS: Final = 10
_WORKER_WAIT_SECONDS: Final = 60
_MOST_PROCESSES_ON_WINDOWS: Final = 61  # that ProcessPoolExecutor takes

_Result = TypeVar("_Result")


class Workers:
    def __init__(self, executor: Executor, count: int) -> None:
        self.executor = executor
        self.count = count


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _InPlace(Executor):
    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


class _Processes(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        return super().submit(_until_interrupted, partial(fn, *args, **kwargs))


_interrupted: Final = threading.Event()  # in a worker


def _start_worker() -> None:
    """Between tasks Ctrl-C is only noted. The worker ends with its parent, even a killed one."""
    signal.signal(signal.SIGINT, lambda *_: _interrupted.set())
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _until_interrupted(task: Callable[[], _Result]) -> _Result:
    """Ctrl-C ends the task, and those that are queued, so the parent need not wait for them."""
    between_tasks = signal.signal(signal.SIGINT, _interrupt)
    try:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        return task()
    finally:
        signal.signal(signal.SIGINT, between_tasks)


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """Processes that live until the block ends. One worker is this process itself."""
    count = min(count, _MOST_PROCESSES_ON_WINDOWS) if os.name == "nt" else count
    executor = _InPlace() if count == 1 else _Processes(count, initializer=_start_worker)
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """The workers of a Dask scheduler, which gives a lost worker's tasks to another."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install wavec with its `dask` extra") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at '{address}': {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise UsageError(f"the Dask scheduler at '{address}' has no workers") from None
        yield Workers(client.get_executor(pure=False), sum(client.nthreads().values()))

"""Trying wavec's own work in another process first, so that a hang or a crash is a finding.

Compiled code heeds no signal and no other thread. So the process ends itself, by a timer in C.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Final, TypeVar

from wavec.driver.runtime import deep_recursion
from wavec.support.diagnostics import error_at

_SERVE: Final = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as m; m.serve()"

_Result = TypeVar("_Result")
_Process = subprocess.Popen[bytes]

# By the id of their parent, since a forked worker inherits those of another.
_idle: Final[dict[int, list[_Process]]] = {}


def rehearsed(task: Callable[[], _Result], seconds: int) -> _Result | None:
    """What `task` gives, or None if it raises. It and its result must pickle.

    Raises CompileError if it takes too long or ends its process. Otherwise it is safe to repeat.
    """
    process, end = _take(), monotonic() + seconds
    assert process.stdin is not None and process.stdout is not None
    try:
        pickle.dump((task, seconds, os.getcwd()), process.stdin)
        process.stdin.flush()
        result: _Result | None = pickle.load(process.stdout)
    except (EOFError, BrokenPipeError):
        status = _end(process)
        what = f"took more than {seconds} s" if monotonic() >= end else f"died ({status})"
        raise error_at(None, f"wavec {what}") from None
    except BaseException:
        process.kill()
        _end(process)
        raise
    _idle.setdefault(os.getpid(), []).append(process)
    return result


def _take() -> _Process:
    with suppress(KeyError, IndexError):
        return _idle[os.getpid()].pop()
    command = [sys.executable, "-c", _SERVE, *sys.path]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    # Ctrl-C is for the parent alone.
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=nowhere, start_new_session=True
    )


def _end(process: _Process) -> int:
    process.communicate()
    return process.returncode


@atexit.register
def end_idle_processes() -> None:
    for process in _idle.pop(os.getpid(), []):
        process.kill()
        _end(process)


def serve() -> None:
    """Runs tasks until the parent goes."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while True:
        try:
            task, seconds, folder = pickle.load(requests)
        except EOFError:
            return
        os.chdir(folder)
        faulthandler.dump_traceback_later(seconds, exit=True)
        result = None
        with suppress(Exception), deep_recursion:
            result = task()
        faulthandler.cancel_dump_traceback_later()
        os.chdir(os.path.dirname(sys.executable))  # Windows cannot remove a folder that is in use
        pickle.dump(result, answers)
        answers.flush()

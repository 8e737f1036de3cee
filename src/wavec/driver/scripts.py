"""The installed executables: `wavec`, and one for each drop-in."""

from __future__ import annotations

import gc
import os
import sys
from io import TextIOWrapper

from wavec.driver import status
from wavec.driver.main import main


def _run(*command: str) -> int:
    # Traces quote source lines, which a legacy code page, as on a Windows pipe, may not hold.
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    result = main([*command, *sys.argv[1:]])
    if result == status.BROKEN_PIPE:  # or Python's last flush would fail, and say so
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # the process is ending, so a last collection would only cost time
    return result


def wavec() -> int:
    return _run()


def dxc() -> int:
    return _run("dxc")


def glslc() -> int:
    return _run("glslc")


def spirv_cross() -> int:
    return _run("spirv-cross")


def opt() -> int:
    return _run("opt")


def llc() -> int:
    return _run("llc")

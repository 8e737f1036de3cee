"""Finding and running outside programs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# Where the `install` script beside this file puts what it installs.
HOME = Path.home() / ".cache" / "wavec-oracles"
TIMEOUT = 120


def missing(what):
    """Skip the test, or fail it where every tool must be present."""
    reason = f"{what} is not installed; tests/oracles/install gets it"
    if any(os.environ.get(name, "0") not in ("", "0") for name in ("CI", "WAVEC_REQUIRE_TOOLS")):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


class Tool:
    """A program. It can stand in a command line, as its path."""

    def __init__(self, name):
        self.path = shutil.which(name, path=HOME / "bin") or shutil.which(name) or missing(name)

    def __fspath__(self):
        return self.path

    def __str__(self):
        return self.path

    def run(self, *arguments, input="", timeout=TIMEOUT):
        """Run it, whatever its exit status. Output is bytes if `input` is, and text otherwise."""
        return subprocess.run(
            [self.path, *map(str, arguments)],
            input=input,
            capture_output=True,
            encoding=None if isinstance(input, bytes) else "utf-8",
            timeout=timeout,
            check=False,
        )

    def __call__(self, *arguments, input="", timeout=TIMEOUT):
        """Its standard output. A status other than 0 fails the test."""
        done = self.run(*arguments, input=input, timeout=timeout)
        assert done.returncode == 0, f"{self.path} exits with {done.returncode}:\n{done.stderr}"
        return done.stdout

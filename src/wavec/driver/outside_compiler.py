"""Running the compiler that a user names with `--compiler`."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Final

from wavec.driver.formats import Input, identify
from wavec.support.diagnostics import UsageError, error_at

DEFAULT_TIMEOUT: Final = 60  # seconds

_SHOWN_CHARACTERS: Final = 2000


class OutsideCompiler:
    """A command that takes dxc's flags, and writes DXIL or SPIR-V."""

    def __init__(self, command: str, timeout: int = DEFAULT_TIMEOUT) -> None:
        try:
            # On Windows a backslash is part of a path.
            self.words = shlex.split(
                command.replace("\\", "\\\\") if sys.platform == "win32" else command
            )
        except ValueError as error:
            raise UsageError(f"cannot read the command of --compiler: {error}") from None
        if not self.words or shutil.which(self.words[0]) is None:
            raise UsageError(f"--compiler: cannot find the program '{''.join(self.words[:1])}'")
        self.timeout = timeout

    def compile(self, path: str, flags: list[str]) -> Input:
        """Run `COMMAND FLAGS -Fo OUT PATH`, and give what it wrote. Raises CompileError."""
        program = os.path.basename(self.words[0])
        with tempfile.TemporaryDirectory(prefix="wavec-") as folder:
            output = os.path.join(folder, "shader.bin")
            # Not a pipe, which the program's children could hold open past the time-out.
            with open(os.path.join(folder, "messages"), "w+", errors="replace") as messages:
                try:
                    status = subprocess.call(
                        [*self.words, *flags, "-Fo", output, path],
                        stdin=subprocess.DEVNULL,
                        stdout=messages,
                        stderr=messages,
                        timeout=self.timeout,
                    )
                except subprocess.TimeoutExpired:
                    raise error_at(None, f"{program} took more than {self.timeout} s") from None
                messages.seek(0)
                said = messages.read(_SHOWN_CHARACTERS).strip()
            if status or not os.path.isfile(output):
                outcome = f"ended with status {status}" if status else "wrote no output"
                raise error_at(None, f"{program} {outcome}" + (f":\n{said}" if said else ""))
            with open(output, "rb") as stream:
                data = stream.read()
        try:
            return identify(f"<output of {program}>", data)
        except UsageError:
            raise error_at(None, f"{program} wrote neither DXIL nor SPIR-V") from None

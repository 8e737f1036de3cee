"""Running the programs that a user names with `--compiler`, `--tool` or `--command`."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Final

from wavec.driver.formats import Format, Input, format_of_path, identify
from wavec.support.diagnostics import UsageError, error_at

DEFAULT_TIMEOUT: Final = 60  # seconds

_SHOWN_CHARACTERS: Final = 2000
_PLACEHOLDER: Final = re.compile(r"\{((in|out)\.\w+)\}")


class OutsideProgram:
    def __init__(self, flag: str, command: str, timeout: int) -> None:
        try:
            # On Windows a backslash is part of a path.
            self.words = shlex.split(
                command.replace("\\", "\\\\") if sys.platform == "win32" else command
            )
        except ValueError as error:
            raise UsageError(f"cannot read the command of {flag}: {error}") from None
        if not self.words or shutil.which(self.words[0]) is None:
            raise UsageError(f"{flag}: cannot find the program '{''.join(self.words[:1])}'")
        self.name = os.path.basename(self.words[0])
        self.command = command
        self.timeout = timeout

    def run(self, words: list[str], output: str | None = None) -> bytes:
        """Give what it wrote to the file `output`. Raises CompileError if it fails."""
        # Not a pipe, which the program's children could hold open past the time-out.
        with tempfile.TemporaryFile("w+", errors="replace") as messages:
            try:
                status = subprocess.call(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=messages,
                    stderr=messages,
                    timeout=self.timeout,
                )
            except subprocess.TimeoutExpired:
                raise error_at(None, f"{self.name} took more than {self.timeout} s") from None
            messages.seek(0)
            said = messages.read(_SHOWN_CHARACTERS).strip()
        if status or (output is not None and not os.path.isfile(output)):
            outcome = f"ended with status {status}" if status else "wrote no output"
            raise error_at(None, f"{self.name} {outcome}" + (f":\n{said}" if said else ""))
        if output is None:
            return b""
        with open(output, "rb") as stream:
            return stream.read()


class OutsideCompiler(OutsideProgram):
    """A command that takes dxc's flags, and writes DXIL or SPIR-V."""

    def __init__(self, command: str, timeout: int = DEFAULT_TIMEOUT) -> None:
        super().__init__("--compiler", command, timeout)

    def compile(self, path: str, flags: list[str]) -> Input:
        """Run `COMMAND FLAGS -Fo OUT PATH`, and give what it wrote. Raises CompileError."""
        with tempfile.TemporaryDirectory(prefix="wavec-") as folder:
            output = os.path.join(folder, "shader.bin")
            data = self.run([*self.words, *flags, "-Fo", output, path], output)
        try:
            return identify(f"<output of {self.name}>", data)
        except UsageError:
            raise error_at(None, f"{self.name} wrote neither DXIL nor SPIR-V") from None


class OutsideTool(OutsideProgram):
    """A command that turns the file `{in.EXT}` into `{out.EXT}`, whose names tell their formats."""

    def __init__(self, command: str, timeout: int = DEFAULT_TIMEOUT) -> None:
        super().__init__("--tool", command, timeout)
        self._files = {match[2]: match[1] for match in _PLACEHOLDER.finditer(command)}
        self.takes, self.gives = self._format("in"), self._format("out")

    def convert(self, data: bytes) -> Input:
        """Raises CompileError."""
        with tempfile.TemporaryDirectory(prefix="wavec-") as folder:
            with open(os.path.join(folder, self._files["in"]), "wb") as stream:
                stream.write(data)
            words = [_PLACEHOLDER.sub(lambda m: os.path.join(folder, m[1]), w) for w in self.words]
            output = self.run(words, os.path.join(folder, self._files["out"]))
        return Input(self._files["out"], output, self.gives)

    def _format(self, end: str) -> Format:
        found = format_of_path(self._files.get(end, ""))
        if found is None:
            raise UsageError(f"--tool needs {{{end}.EXT}} with a format's extension, such as .spv")
        return found

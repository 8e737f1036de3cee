"""Running the programs that a user names with `--compiler`, `--tool` or `--command`."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from typing import Final

from wavec.driver.command_lines import split_command
from wavec.driver.flags.source import DEFAULT_HLSL_VERSION
from wavec.driver.formats import Format, Input, format_of_path, identify
from wavec.ir.module import Module
from wavec.support.diagnostics import UsageError, error_at

DEFAULT_TIMEOUT: Final = 60  # seconds

_SHOWN_CHARACTERS: Final = 2000
_PLACEHOLDER: Final = re.compile(r"\{((in|out)\.\w+)\}")


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """On Windows, a program that timed out may leave a child that holds its files."""
    return tempfile.TemporaryDirectory(prefix="wavec-", ignore_cleanup_errors=True)


def has_flag(words: list[str], name: str) -> bool:
    """Whether dxc would see the flag, alone or joined to a value. `/Tools/dxc` is a path."""
    return any(re.fullmatch(rf"-{name}.*|/{name}[^/]*", word) for word in words)


def profile_of(module: Module) -> str:
    major, minor = module.shader_model
    return f"{module.stage[0]}s_{major}_{minor}"


class OutsideProgram:
    def __init__(self, flag: str, command: str, timeout: int) -> None:
        try:
            # The path of a program needs no quotes of its own, even if it has spaces.
            self.words = [command] if shutil.which(command) else split_command(command)
        except ValueError as error:
            raise UsageError(f"cannot read the command of {flag}: {error}") from None
        program = "".join(self.words[:1])
        if shutil.which(program) is None:
            raise UsageError(f"{flag}: cannot find the program '{program}'")
        self.name = os.path.basename(program)
        self.command = command
        self.timeout = timeout

    def run(self, words: list[str], output: str | None = None) -> bytes:
        """Give what it wrote to the file `output`. Raises CompileError if it fails."""
        program = shutil.which(words[0]) or words[0]  # Windows would not find a .bat by itself
        # Not a pipe, which the program's children could hold open past the time-out.
        with tempfile.TemporaryFile("w+", errors="replace") as messages:
            try:
                status = subprocess.call(
                    [program, *words[1:]],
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
            outcome = f"was ended by signal {-status}" if status < 0 else outcome
            raise error_at(None, f"{self.name} {outcome}" + (f":\n{said}" if said else ""))
        if output is None:
            return b""
        with open(output, "rb") as stream:
            return stream.read()


class OutsideCompiler(OutsideProgram):
    """A command that takes dxc's flags, and writes DXIL or SPIR-V."""

    def __init__(self, command: str, timeout: int = DEFAULT_TIMEOUT) -> None:
        super().__init__("--compiler", command, timeout)
        self.is_for_vulkan = has_flag(self.words, "spirv")

    def compile(self, path: str, flags: list[str], language: str = "hlsl") -> Input:
        """Run `COMMAND FLAGS -Fo OUT PATH`, and give what it wrote. Raises CompileError."""
        if language == "hlsl" and not has_flag([*self.words, *flags], "HV"):
            flags = [*flags, "-HV", DEFAULT_HLSL_VERSION]  # older releases of dxc default to 2018
        with scratch_folder() as folder:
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
        with scratch_folder() as folder:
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

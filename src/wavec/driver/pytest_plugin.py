"""Makes pytest collect and run shaders' `.test` files.

pytest loads this wherever wavec is installed, so it imports nothing more until a test runs.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import pytest

if TYPE_CHECKING:
    from collections.abc import Iterator

# Other tools have `.test` files too, and only this format's run that program.
_MARKS: Final = (b"RUN:", b"%offloader")


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "run shaders' .test files at each of these wave sizes"
    parser.addini("wavec_wave_sizes", meaning, type="args", default=[])
    parser.addini("wavec_compiler", "run what this compiler makes of them, as `wavec test` does")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".test":
        return None
    try:
        data = file_path.read_bytes()
    except OSError:
        return None
    if not all(mark in data for mark in _MARKS):
        return None
    return ShaderFile.from_parent(parent, path=file_path)


class ShaderFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        for size in self.config.getini("wavec_wave_sizes") or [""]:
            name = f"{self.path.stem}[wave{size}]" if size else self.path.stem
            yield ShaderTest.from_parent(self, name=name, wave_size=size)


class ShaderTest(pytest.Item):
    def __init__(self, *, wave_size: str, **node: Any) -> None:
        super().__init__(**node)
        self._wave_size = wave_size

    def runtest(self) -> None:
        from wavec.driver.flags import parse_integer
        from wavec.driver.outside_compiler import OutsideCompiler
        from wavec.driver.testing import FAILED, SKIPPED, Route, run_test
        from wavec.run.engines import check_wave_size
        from wavec.support.diagnostics import UsageError

        size, command = None, self.config.getini("wavec_compiler")
        try:
            if self._wave_size:
                size = parse_integer("wavec_wave_sizes", self._wave_size)
                check_wave_size(size)
            route = Route(size, compiler=OutsideCompiler(command) if command else None)
        except UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        verdict = run_test(str(self.path), route)
        if verdict.status == SKIPPED:
            pytest.skip(f"{self.path.name}: {verdict.reason}")
        if verdict.status == FAILED:
            pytest.fail(verdict.reason, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

"""The two things that a worker does with a job: scan it, and compile it.

A scan preprocesses, which needs the files. It gives the job's *content key*, equal for jobs that
must compile to the same bytes, and a snapshot of the files. A compile needs only that snapshot,
so it can run on another machine, and cannot see an edit that its key does not cover.
"""

from __future__ import annotations

import hashlib
import io
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Final

from wavec.driver import status
from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, FlagTable
from wavec.driver.flags.output import OUTPUT_FLAGS, apply_output_flags
from wavec.driver.flags.passes import VERIFY, run_observed
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, compilation_from
from wavec.driver.formats import FORMATS, Format, Input, identify
from wavec.driver.main import explain
from wavec.driver.streams import encoded
from wavec.driver.version import VERSION
from wavec.support.diagnostics import UsageError
from wavec.support.file_system import Files, RecordedFiles, ReplayedFiles, Snapshot

_FLAGS: Final = FlagTable("", [FROM, VERIFY, *OUTPUT_FLAGS, *SOURCE_FLAGS], slashes=True)


def digest(*parts: object) -> bytes:
    """Of strings, bytes and tuples of them."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        state.update(b"%d:%b" % (len(data), data))
    return state.digest()


@lru_cache(maxsize=256)
def file_digest(data: bytes) -> bytes:
    return digest(data)


@cache
def compiler_digest() -> bytes:
    """Of wavec's own code: two installs from a clone may differ and still have one version."""
    package = Path(__file__).parents[2]
    paths = [path for path in package.rglob("*.*") if path.suffix in (".py", ".txt")]
    return digest(VERSION, *sorted(digest(path.read_bytes()) for path in paths))


@dataclass(frozen=True)
class Job:
    source: str
    target: str
    flags: tuple[str, ...]
    defines: tuple[tuple[str, str], ...]
    output: str

    def key(self) -> bytes:
        return digest(compiler_digest(), (self.source, self.target, self.flags, self.defines))


@dataclass(frozen=True)
class Outcome:
    status: int
    messages: str
    data: bytes = b""


@dataclass(frozen=True)
class Scan:
    content_key: bytes
    files: Snapshot


@lru_cache(maxsize=64)
def _parsed(flags: tuple[str, ...]) -> Arguments:
    return _FLAGS.parse(flags)


def check_flags(flags: tuple[str, ...]) -> None:
    if any(word.startswith("@") for word in flags):
        raise UsageError("a response file cannot stand among a manifest's flags")
    arguments = _parsed(flags)
    if arguments.inputs:
        raise UsageError(f"'{arguments.inputs[0]}' is not a flag")
    apply_output_flags(arguments, compilation_from(arguments))


def _prepare(job: Job, files: Files, warnings: io.StringIO) -> tuple[Compilation, Input]:
    arguments = _parsed(job.flags)
    compilation = compilation_from(arguments)
    apply_output_flags(arguments, compilation)
    compilation.source.defines += job.defines
    compilation.source.files = files
    compilation.on_warning = lambda warning: print(warning, file=warnings)
    file = identify(job.source, files.read(job.source), arguments.value("--from"), "hlsl")
    return compilation, file


def scan_all(jobs: list[Job]) -> list[Scan | Outcome]:
    contents: dict[str, bytes] = {}  # shared, so that each file is read and sent once
    return [_scan(job, RecordedFiles(contents)) for job in jobs]


def _scan(job: Job, files: RecordedFiles) -> Scan | Outcome:
    warnings = io.StringIO()
    try:
        compilation, file = _prepare(job, files, warnings)
        essence = _essence(compilation, file, FORMATS[job.target])
    except Exception as error:
        return _failure(error, warnings)
    settings = (compiler_digest(), job.source, job.target, job.flags, warnings.getvalue())
    contents = map(file_digest, files.snapshot.contents.values())
    return Scan(digest(settings, essence, *contents), files.snapshot)


def _essence(compilation: Compilation, file: Input, target: Format) -> bytes:
    """What macros make of the files."""
    if not file.format.has_macros():
        return b""
    text, macro = compilation.preprocess(file, target), compilation.source.root_signature_macro
    return encoded(text.fingerprint() + ((macro and text.macro_text(macro)) or ""))


def compile_all(compiler: bytes, work: list[tuple[Job, Snapshot]]) -> list[Outcome]:
    if compiler != compiler_digest():
        message = f"wavec: error: a worker's wavec ({VERSION}) has other code than this one\n"
        return [Outcome(status.FAILED, message)] * len(work)
    return [_compile(job, files) for job, files in work]


def _compile(job: Job, files: Snapshot) -> Outcome:
    warnings = io.StringIO()
    try:
        compilation, file = _prepare(job, ReplayedFiles(files), warnings)
        content, result = run_observed(
            _parsed(job.flags), compilation, lambda: compilation.compile(file, FORMATS[job.target])
        )
    except Exception as error:
        return _failure(error, warnings)
    return Outcome(result, warnings.getvalue(), encoded(content))


def _failure(error: Exception, warnings: io.StringIO) -> Outcome:
    message, result = explain(error, None)
    return Outcome(result, f"{warnings.getvalue()}{message}\n")

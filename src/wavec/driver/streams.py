"""Inputs and outputs, where `-` is a standard stream."""

from __future__ import annotations

import os
import stat
import sys
from typing import Final

from wavec.support.diagnostics import UsageError, error_at
from wavec.support.files import decode_text, write_atomically
from wavec.support.limits import MAX_SOURCE_BYTES
from wavec.support.source import RecordedLocation, Source

STANDARD_STREAM: Final = "-"
STDIN_NAME: Final = "<stdin>"

_CHUNK_BYTES: Final = 1 << 16


def read_bytes(path: str) -> bytes:
    if path != STANDARD_STREAM:
        with open(path, "rb") as stream:
            data = stream.read(_CHUNK_BYTES)  # asking for the limit would allocate that much
            if len(data) == _CHUNK_BYTES:
                data += stream.read(MAX_SOURCE_BYTES)
    elif hasattr(sys.stdin, "buffer"):
        data = sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1)
    else:
        data = sys.stdin.read(MAX_SOURCE_BYTES + 1).encode()
    if len(data) > MAX_SOURCE_BYTES:
        raise error_at(RecordedLocation(path), f"larger than {MAX_SOURCE_BYTES >> 20} MiB")
    return data


def read_source(path: str) -> Source:
    return Source(path, decode_text(read_bytes(path)))


def encoded(content: bytes | str) -> bytes:
    """Text is UTF-8 with `\\n` line ends on every system."""
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def write_output(path: str, content: bytes | str) -> None:
    """Write a file whole or not at all."""
    data = encoded(content)
    if path != STANDARD_STREAM:
        try:
            write_atomically(path, data)
        except OSError as error:  # which names the staging file
            raise OSError(error.errno, error.strerror, path) from None
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif isinstance(content, str):
        sys.stdout.write(content)
    else:
        raise error_at(None, "standard output takes only text here; name an output file")


def make_rule(target: str, prerequisites: list[str]) -> str:
    """The text of a depfile, as Make and Ninja read it."""
    paths = [_escape_for_make(path) for path in dict.fromkeys(prerequisites)]
    return f"{_escape_for_make(target)}: " + " \\\n  ".join(paths) + "\n"


def _escape_for_make(path: str) -> str:
    if sys.platform == "win32":
        path = path.replace("\\", "/")
    return path.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")


def write_outputs(outputs: list[tuple[str, bytes | str]], inputs: list[str]) -> None:
    """Write each path's content, or none if that would lose an input, such as an include."""
    protect_inputs(inputs, [path for path, _ in outputs])
    for path, content in outputs:
        write_output(path, content)


def protect_inputs(inputs: list[str], outputs: list[str]) -> None:
    """Refuse outputs that would replace an input, or each other. An output of "" is none."""
    places: set[str] = set()
    for output in outputs:
        if output in ("", STANDARD_STREAM):
            continue
        if (existing := _status_of(output)) is not None:
            if not stat.S_ISREG(existing.st_mode):  # a device takes any number of outputs
                continue
            if any(each and os.path.samestat(each, existing) for each in map(_status_of, inputs)):
                raise UsageError(f"'{output}' is an input, and would be overwritten")
        place = os.path.normcase(os.path.abspath(output))
        if place in places:
            raise UsageError(f"'{output}' is named for two outputs")
        places.add(place)


def _status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):  # the second is for a null character
        return None

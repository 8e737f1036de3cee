"""A program's metadata, as the YAML that assembly holds.

LLVM decides what a scalar is by its text, even in quotes, and reads `n` as false and `nan` as a
number. Only the tag `!str` makes sure of a string, and YAML libraries do not write it.
"""

from __future__ import annotations

import re
from typing import Any

from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_PLAIN = re.compile(r"\.?[A-Za-z_][\w.-]*", re.ASCII)
_OTHER_VALUES = re.compile(r"y|n|yes|no|on|off|true|false|null|\.?(nan|inf|infinity)", re.I)
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\]')
_MOST_ARGUMENT_BYTES = 1 << 16


def format_metadata(metadata: dict[str, Any]) -> list[str]:
    return ["---", *_lines(metadata), "..."]


def _lines(value: Any) -> list[str]:
    lines: list[str] = []
    if isinstance(value, dict) and value:
        for key in sorted(value, key=str):
            item, head = value[key], f"{_scalar(key)}:"
            inner = _lines(item)
            if isinstance(item, dict | list) and item:
                indent = "  " * isinstance(item, dict)
                lines += [head, *[indent + line for line in inner]]
            else:
                lines.append(f"{head} {inner[0]}")
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = _lines(item)
            lines += [f"- {first}", *["  " + line for line in rest]]
    return lines or [_scalar(value)]


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and not _OTHER_VALUES.fullmatch(value):
        return value
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\U{ord(match[0]):08x}", value)
    return f'!str "{escaped}"'


def parse_metadata(text: str, at: Location) -> dict[str, Any]:
    import yaml  # slow to import, and a compile does without it

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!str", lambda _, node: node.value)
    try:
        metadata = yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError, RecursionError):
        raise error_at(at, "the metadata is not valid YAML") from None
    if not isinstance(metadata, dict) or not _lists_kernels(metadata):
        raise error_at(at, "the metadata does not list kernels and their arguments")
    return metadata


def _is_table(rows: object) -> bool:
    return isinstance(rows, list) and all(isinstance(row, dict) for row in rows)


def _is_argument(row: dict[str, Any]) -> bool:
    numbers = [row.get(".offset"), row.get(".size")]
    is_placed = all(type(n) is int and 0 <= n < _MOST_ARGUMENT_BYTES for n in numbers)
    return is_placed and isinstance(row.get(".value_kind"), str)


def _lists_kernels(metadata: dict[str, Any]) -> bool:
    kernels = metadata.get("amdhsa.kernels", [])
    if not _is_table(kernels):
        return False
    tables = [kernel.get(".args", []) for kernel in kernels]
    return all(_is_table(rows) and all(map(_is_argument, rows)) for rows in tables)

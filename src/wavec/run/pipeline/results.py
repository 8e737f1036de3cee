"""Judging a pipeline's data by its rules, and printing it as the suite's own runner does."""

from __future__ import annotations

import math
from typing import Any, Final

import numpy as np

from wavec.run.pipeline.model import EXACT, FLOAT_EPSILON, FORMATS, Data, Pipeline, Rule, elements
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_PRINTED_VALUES

_WRAP_COLUMN: Final = 70  # where LLVM's YAML writer breaks a list
_VALUE_COLUMN: Final = 17


def broken_rules(pipeline: Pipeline) -> list[str]:
    """What is wrong, in one line for each rule that does not hold."""
    faults = [_check(rule, pipeline.data) for rule in pipeline.rules]
    return [fault for fault in faults if fault]


def _check(rule: Rule, data: dict[str, Data]) -> str:
    actual, expected = data[rule.actual], data[rule.expected]
    if [block.size for block in actual.blocks] != [block.size for block in expected.blocks]:
        return f"{actual.name} and {expected.name} differ in size"
    format = expected.format
    size = FORMATS[format].size()
    for number, blocks in enumerate(zip(actual.blocks, expected.blocks, strict=True)):
        got, wanted = (bytes(block.data) + bytes(-block.size % size) for block in blocks)
        differing = np.frombuffer(got, f"<u{size}") != np.frombuffer(wanted, f"<u{size}")
        wrong = np.flatnonzero(differing).tolist()
        if rule.kind != EXACT:
            with np.errstate(all="ignore"):
                wrong = [index for index in wrong if not _is_close(rule, got, wanted, index, size)]
        if wrong:
            name = actual.name if len(actual.blocks) == 1 else f"{actual.name}[{number}]"
            digits = 17 if size == 8 else 9
            found, due = (
                _show(format, elements(format, d)[wrong[0]], digits) for d in (got, wanted)
            )
            tally = f"{rule.kind}, {len(wrong)} wrong"
            return f"{name}[{wrong[0]}] is {found}, expected {due} ({tally})"
    return ""


def _is_close(rule: Rule, got: bytes, wanted: bytes, index: int, size: int) -> bool:
    real = np.dtype(f"<f{size}")
    scalar: Any = np.float64 if size == 8 else np.float32  # halves are compared as floats
    value, target = (scalar(np.frombuffer(data, real)[index]) for data in (got, wanted))
    if value == target or math.isnan(value) or math.isnan(target):
        return math.isnan(value) == math.isnan(target)
    is_flushed = value == 0 and abs(target) < np.finfo(real).tiny
    if rule.may_flush and size != 2 and is_flushed and np.signbit(value) == np.signbit(target):
        return True
    if rule.kind == FLOAT_EPSILON:
        return bool(abs(value - target) < scalar(rule.epsilon))
    if rule.zero_tolerance > 0 and min(abs(value), abs(target)) <= scalar(rule.zero_tolerance):
        return bool(abs(value - target) <= scalar(rule.zero_tolerance))
    a, b = (int(np.frombuffer(data, f"<u{size}")[index]) for data in (got, wanted))
    if size == 2:  # only for halves does the suite count steps across zero
        a, b = (0x7FFF - bits if bits & 0x8000 else bits for bits in (a, b))
    return abs(a - b) <= rule.ulps


def _show(format: str, value: Any, digits: int = 6) -> str:
    if format.startswith("Hex") or format == "Float16":
        return f"0x{int(value):X}"
    if not FORMATS[format].type.is_float:
        return str(int(value))
    if math.isnan(value):
        return "-nan" if np.signbit(value) else "nan"
    return f"{float(value):.{digits}g}"


def _key(name: str, indent: str = "    ") -> str:
    return f"{indent}{name + ':':<{_VALUE_COLUMN}}"


def _flow_list(head: str, items: list[str]) -> str:
    lines = [head + "[ "]
    for index, item in enumerate(items):
        lines[-1] += ", " if index else ""
        if len(lines[-1]) > _WRAP_COLUMN:
            lines.append(" " * (len(head) + 2))
        lines[-1] += item
    return "\n".join(lines) + " ]"


def dump_data(all_data: list[Data]) -> str:
    count = sum(elements(data.format, part.data).size for data in all_data for part in data.blocks)
    if count > MAX_PRINTED_VALUES:
        raise error_at(None, f"cannot print {count} values; the limit is {MAX_PRINTED_VALUES}")
    lines = ["---", "Buffers:"]
    for data in all_data:
        lines += [_key("Name", "  - ") + data.name, _key("Format") + data.format]
        for name, value, default in (
            ("Channels", data.channels, 1),
            ("Stride", data.stride, 0),
            ("ArraySize", len(data.blocks), 1),
        ):
            if value != default:
                lines.append(f"{_key(name)}{value}")
        if data.has_counter:
            counters = [str(counter) for counter in data.counters()]
            is_one = len(counters) == 1
            lines.append(
                _key("Counter") + counters[0] if is_one else _flow_list(_key("Counters"), counters)
            )
        rows = [
            [_show(data.format, value) for value in elements(data.format, block.data).tolist()]
            for block in data.blocks
        ]
        if len(rows) == 1:
            lines.append(_flow_list(_key("Data"), rows[0]))
        else:
            lines += ["    Data:", *(_flow_list("      - ", row) for row in rows)]
        lines.append("    OutputProps:")
        for name, extent in (("Height", data.height), ("Width", data.width), ("Depth", data.depth)):
            lines.append(f"{_key(name, ' ' * 6)}{extent}")
    return "\n".join([*lines, "...", ""])

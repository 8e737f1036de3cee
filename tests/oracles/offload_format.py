"""Read the `.test` files of LLVM's offload-test-suite and check their results.

It shares no code with wavec's own reader of these files, so that each can judge the other.
"""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

# How each format is stored. Float16 data is written as bit patterns.
DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(code)
    for code, names in {
        "u1": "Hex8",
        "<u2": "Hex16 UInt16 Float16",
        "<u4": "Hex32 UInt32 Bool",
        "<u8": "Hex64 UInt64",
        "<i2": "Int16",
        "<i4": "Int32",
        "<i8": "Int64",
        "<f4": "Float32 Depth32",
        "<f8": "Float64",
    }.items()
    for name in names.split()
}
FLOAT_BITS = {"Float16": 16, "Float32": 32, "Depth32": 32, "Float64": 64}

# Every scalar stays a string: YAML 1.1's guesses differ from the suite's parser.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Unjudged(Exception):
    """The test needs something that the judge or the driver cannot do."""


# --------------------------------------------------------------------------
# The pipeline description


@dataclass
class Buffer:
    """Named data: one block for a single resource, several for an array."""

    name: str
    format: str
    blocks: list[bytes]
    channels: int = 1
    stride: int = 0
    width: int = 0
    height: int = 0
    depth: int = 0
    mip_levels: int = 1
    counters: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Resource:
    """A descriptor, filled from the buffer or sampler of the same name."""

    name: str
    kind: str
    set: int
    binding: int
    counter_binding: int | None = None


@dataclass
class Pipeline:
    """One compute dispatch and the rules that its results must meet."""

    entry: str
    buffers: dict[str, Buffer]
    resources: list[Resource]
    set_count: int = 1
    groups: tuple[int, int, int] = (1, 1, 1)
    samplers: dict[str, dict[str, str]] = field(default_factory=dict)
    push_constants: bytes = b""
    spec_constants: dict[int, bytes] = field(default_factory=dict)
    rules: list[dict[str, str]] = field(default_factory=list)


def _integer(text: str) -> int:
    """Parse an integer as C does: a leading zero means octal."""
    return int(text, 8) if re.fullmatch(r"-?0[0-7]+", text) else int(text, 0)


def _flag(node: Mapping[str, Any], key: str) -> bool:
    return node.get(key, "false").lower() in ("true", "yes", "on", "y")


def _real(text: str) -> float:
    return float.fromhex(text) if "x" in text.lower() else float(text)


def _pack(format: str, values: list[str]) -> bytes:
    dtype = DTYPES[format]
    parse = _real if dtype.kind == "f" else _integer
    with np.errstate(over="ignore"):
        return np.array([parse(value) for value in values], dtype).tobytes()


def _buffer(node: dict[str, Any]) -> Buffer:
    format = node["Format"]
    count = _integer(node.get("ArraySize", "1"))
    if size := _integer(node.get("FillSize", "0")):  # in bytes, not elements
        element = _pack(format, [node.get("FillValue", "0")])
        blocks = [(element * (size // len(element) + 1))[:size]] * count
    else:
        rows = [node["Data"]] if count == 1 else node["Data"]
        blocks = [_pack(format, row) for row in rows]
    if len(blocks) != count:
        raise ValueError(f"{node['Name']} has {len(blocks)} blocks, not {count}")
    shape = {key: _integer(value) for key, value in node.get("OutputProps", {}).items()}
    return Buffer(
        name=node["Name"],
        format=format,
        blocks=blocks,
        channels=_integer(node.get("Channels", "1")),
        stride=_integer(node.get("Stride", "0")),
        width=shape.get("Width", 0),
        height=shape.get("Height", 0),
        depth=shape.get("Depth", 0),
        mip_levels=shape.get("MipLevels", 1),
    )


def _resource(node: dict[str, Any], set_index: int) -> Resource:
    if node["Kind"] == "AccelerationStructure":
        raise Unjudged("ray tracing")
    if "HeapIndex" in node:
        raise Unjudged("descriptor heap indexing")
    if _flag(node, "IsReserved"):
        raise Unjudged("partially mapped resources")
    if "VulkanBinding" not in node:
        raise Unjudged(f"{node['Name']} has no VulkanBinding")
    where = node["VulkanBinding"]
    counter = _integer(where["CounterBinding"]) if _flag(node, "HasCounter") else None
    return Resource(node["Name"], node["Kind"], set_index, _integer(where["Binding"]), counter)


def _push_constants(blocks: list[dict[str, Any]]) -> bytes:
    data = bytearray()
    for block in blocks:
        for value in block["Values"]:
            start, raw = _integer(value["Offset"]), _pack(value["Format"], value["Data"])
            data.extend(bytes(max(0, start + len(raw) - len(data))))
            data[start : start + len(raw)] = raw
    return bytes(data) + bytes(-len(data) % 4)


def _pipeline(root: dict[str, Any]) -> Pipeline:
    if [shader["Stage"] for shader in root["Shaders"]] != ["Compute"]:
        raise Unjudged("not a compute pipeline")
    if "RuntimeSettings" in root:
        raise Unjudged("DirectX root parameters")
    (shader,) = root["Shaders"]
    sets = root["DescriptorSets"] or []
    groups = root.get("DispatchParameters", {}).get("DispatchGroupCount", ["1"] * 3)
    x, y, z = map(_integer, groups)
    buffers: dict[str, Buffer] = {}
    for node in root["Buffers"] or []:
        buffers.setdefault(node["Name"], _buffer(node))  # the first of a name wins
    pipeline = Pipeline(
        entry=shader["Entry"],
        buffers=buffers,
        resources=[
            _resource(node, index)
            for index, descriptors in enumerate(sets)
            for node in descriptors["Resources"]
        ],
        set_count=len(sets),
        groups=(x, y, z),
        samplers={node["Name"]: node for node in root.get("Samplers", [])},
        push_constants=_push_constants(root.get("PushConstants", [])),
        spec_constants={
            _integer(node["ConstantID"]): _pack(node["Type"], [node["Value"]])
            for node in shader.get("SpecializationConstants", [])
        },
        rules=root.get("Results") or [],
    )
    for rule in pipeline.rules:
        if rule["Rule"] not in ("BufferExact", "BufferFloatULP", "BufferFloatEpsilon"):
            raise Unjudged(f"comparison rule {rule['Rule']}")
    return pipeline


def parse_pipeline(text: str) -> Pipeline:
    """Parse the YAML description of a compute pipeline."""
    text = re.sub(r",(\s*,)+", ",", text)  # LLVM's parser drops empty list entries
    try:
        return _pipeline(next(yaml.load_all(text, _LOADER)))
    except (yaml.YAMLError, KeyError, ValueError, TypeError, OverflowError) as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise Unjudged(f"unreadable pipeline ({reason})") from error


# --------------------------------------------------------------------------
# The test file


def holds(condition: str, features: Collection[str]) -> bool:
    """Evaluate a lit condition such as `Int64 && (!Vulkan || Half)`."""
    tokens = re.findall(r"&&|\|\||[!()]|[^\s!()&|]+", condition)[::-1]

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def atom() -> bool:
        if accept("!"):
            return not atom()
        if accept("("):
            value = either()
            accept(")")
            return value
        name = tokens.pop()
        return name == "*" or name in features

    def both() -> bool:
        value = atom()
        while accept("&&"):
            value &= atom()
        return value

    def either() -> bool:
        value = both()
        while accept("||"):
            value |= both()
        return value

    return either()


@dataclass
class Plan:
    """What the RUN lines of a test ask for."""

    source: str  # the name of the part to compile
    flags: list[str]  # without -Fo and the source
    pipeline: Pipeline
    filecheck: list[str] | None  # FileCheck's options, if the output goes there


class TestFile:
    """A test: its parts, as `split-file` cuts them, and its lit directives."""

    __test__ = False  # not for pytest to collect

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8", errors="replace")
        pieces = re.split(r"^(?://|.)--- +(\S+) *\n", self.text, flags=re.MULTILINE)
        self.parts: dict[str, str] = dict(zip(pieces[1::2], pieces[2::2], strict=True))

    def directives(self, keyword: str) -> list[str]:
        """Return the text after each `KEYWORD:`."""
        return [line.strip() for line in re.findall(rf"\b{keyword}:(.*)", self.text)]

    def conditions(self, keyword: str) -> list[str]:
        """Return the conditions of REQUIRES, UNSUPPORTED or XFAIL."""
        return [term.strip() for line in self.directives(keyword) for term in line.split(",")]

    def plan(self, features: Collection[str] = ("Vulkan",)) -> Plan:
        """Interpret the RUN lines, or raise `Unjudged`."""

        def choose(match: re.Match[str]) -> str:
            return match[2] if holds(match[1], features) else match[3] or ""

        branch = re.compile(r"%if (.*?) %\{(.*?)%\}(?: *%else *%\{(.*?)%\})?")
        commands = [shlex.split(branch.sub(choose, line)) for line in self.directives("RUN")]
        compiles = [words[1:] for words in commands if words[0] == "%dxc_target"]
        runs = [words[1:] for words in commands if words[0] == "%offloader"]
        for tool, *_ in commands:
            if tool not in ("split-file", "%dxc_target", "%offloader"):
                raise Unjudged(f"runs `{tool}`")
        if len(compiles) != 1 or len(runs) != 1:
            raise Unjudged("not one compute shader and one dispatch")

        (flags,), (run,) = compiles, runs
        output = flags.index("-Fo")
        del flags[output : output + 2]
        source = self._take_part(flags)
        pipeline = parse_pipeline(self.parts[self._take_part(run)])
        filecheck = None
        if "|" in run:
            consumer = run[run.index("|") + 1 :]
            if consumer[:2] != ["FileCheck", "%s"]:
                raise Unjudged(f"pipes to `{' '.join(consumer)}`")
            filecheck = consumer[2:]
        if filecheck is None and not pipeline.rules:
            raise Unjudged("states no expected results")
        return Plan(source, flags, pipeline, filecheck)

    def _take_part(self, words: list[str]) -> str:
        """Remove the argument that names a part of the test and return that name."""
        for word in words:
            if word.startswith("%t/") and word[3:] in self.parts:
                words.remove(word)
                return word[3:]
        raise Unjudged("a RUN line names no part of the test")


# --------------------------------------------------------------------------
# Results


def _rank(bits: int, width: int) -> int:
    """Number the floats of one width in increasing order."""
    sign = 1 << (width - 1)
    return sign - 1 - bits if bits & sign else bits


def _wrong_floats(got: bytes, want: bytes, width: int, rule: Mapping[str, str]) -> Iterator[int]:
    """Yield the index of each element that is outside the rule's tolerance."""
    real, raw = np.dtype(f"<f{width // 8}"), np.dtype(f"<u{width // 8}")
    scalar = np.float64 if width == 64 else np.float32  # halves are compared as floats
    values, targets = (np.frombuffer(data, real).astype(scalar) for data in (got, want))
    value_bits, target_bits = np.frombuffer(got, raw), np.frombuffer(want, raw)
    may_flush = width != 16 and rule.get("DenormMode", "Any") == "Any"
    near_zero = scalar(rule.get("ZeroTolerance", 0))
    for index in np.flatnonzero(values != targets).tolist():
        value, target = values[index], targets[index]
        if math.isnan(value) or math.isnan(target):
            close = math.isnan(value) and math.isnan(target)
        elif (
            may_flush
            and value == 0
            and abs(target) < np.finfo(real).tiny
            and np.signbit(value) == np.signbit(target)
        ):
            close = True
        elif rule["Rule"] == "BufferFloatEpsilon":
            close = abs(value - target) < scalar(rule["Epsilon"])
        elif near_zero > 0 and min(abs(value), abs(target)) <= near_zero:
            close = abs(value - target) <= near_zero
        else:
            a, b = int(value_bits[index]), int(target_bits[index])
            # Only for halves does the suite count steps across zero.
            steps = _rank(a, 16) - _rank(b, 16) if width == 16 else a - b
            close = abs(steps) <= _integer(rule["ULPT"])
        if not close:
            yield index


def _elements(format: str, block: bytes) -> np.ndarray[Any, Any]:
    dtype = DTYPES[format]
    return np.frombuffer(block, dtype, len(block) // dtype.itemsize)


def _show(format: str, value: Any, digits: int = 6) -> str:
    if format.startswith("Hex") or format == "Float16":
        return f"0x{int(value):X}"
    if format not in FLOAT_BITS:
        return str(int(value))
    if math.isnan(value):
        return "-nan" if np.signbit(value) else "nan"
    return f"{float(value):.{digits}g}"


def check_rule(rule: Mapping[str, str], buffers: Mapping[str, Buffer]) -> str | None:
    """Apply one entry of `Results`; return what is wrong, or None."""
    actual, expected = buffers[rule["Actual"]], buffers[rule["Expected"]]
    if list(map(len, actual.blocks)) != list(map(len, expected.blocks)):
        return f"{actual.name} and {expected.name} differ in size"
    format = expected.format
    for number, (got, want) in enumerate(zip(actual.blocks, expected.blocks, strict=True)):
        if got == want:
            continue
        name = actual.name if len(actual.blocks) == 1 else f"{actual.name}[{number}]"
        if rule["Rule"] == "BufferExact":
            differing = np.frombuffer(got, np.uint8) != np.frombuffer(want, np.uint8)
            wrong = np.unique(np.flatnonzero(differing) // DTYPES[format].itemsize).tolist()
        else:
            with np.errstate(all="ignore"):
                wrong = list(_wrong_floats(got, want, FLOAT_BITS[format], rule))
        if wrong:
            digits = 17 if format == "Float64" else 9
            found, wanted = (
                _show(format, _elements(format, data + bytes(8))[wrong[0]], digits)
                for data in (got, want)
            )
            return (
                f"{name}[{wrong[0]}] is {found}, expected {wanted} "
                f"({rule['Rule']}, {len(wrong)} wrong)"
            )
    return None


def _flow_list(head: str, items: list[str]) -> str:
    """Lay out `head[ a, b ]` with the line breaks that LLVM's YAML writer makes."""
    lines = [head + "[ "]
    for index, item in enumerate(items):
        lines[-1] += ", " if index else ""
        if len(lines[-1]) > 70:
            lines.append(" " * (len(head) + 2))
        lines[-1] += item
    return "\n".join(lines) + " ]"


def dump_buffers(buffers: Mapping[str, Buffer]) -> str:
    """Print buffers as the suite's own runner does, for FileCheck to read."""

    def key(name: str, indent: str = "    ") -> str:
        return f"{indent}{name + ':':<17}"

    lines = ["---", "Buffers:"]
    for buffer in buffers.values():
        lines += [key("Name", "  - ") + buffer.name, key("Format") + buffer.format]
        for name, value, default in (
            ("Channels", buffer.channels, 1),
            ("Stride", buffer.stride, 0),
            ("ArraySize", len(buffer.blocks), 1),
        ):
            if value != default:
                lines.append(f"{key(name)}{value}")
        if len(buffer.counters) == 1:
            lines.append(f"{key('Counter')}{buffer.counters[0]}")
        elif buffer.counters:
            lines.append(_flow_list(key("Counters"), list(map(str, buffer.counters))))
        rows = [
            [_show(buffer.format, value) for value in _elements(buffer.format, block)]
            for block in buffer.blocks
        ]
        if len(rows) == 1:
            lines.append(_flow_list(key("Data"), rows[0]))
        else:
            lines += ["    Data:", *(_flow_list("      - ", row) for row in rows)]
        lines.append("    OutputProps:")
        for name in ("Height", "Width", "Depth"):
            lines.append(f"{key(name, ' ' * 6)}{getattr(buffer, name.lower())}")
    return "\n".join([*lines, "...", ""])

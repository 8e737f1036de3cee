"""A second reader of `.test` files, and a second judge of their results.

It is written apart from wavec's, and by other means, so that the two do not share a fault: LLVM's
lit evaluates the RUN lines, PyYAML types the values, and results are compared as whole arrays.
"""

from __future__ import annotations

import shlex
import struct
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from lit.TestRunner import applySubstitutions, parseIntegratedTestScriptCommands

# The `struct` code of each format's numbers. Halves are written as their bits.
_CODES = {
    "Hex8": "B", "Hex16": "H", "Hex32": "I", "Hex64": "Q",
    "Bool": "I", "UInt16": "H", "UInt32": "I", "UInt64": "Q",
    "Int16": "h", "Int32": "i", "Int64": "q",
    "Float16": "H", "Float32": "f", "Depth32": "f", "Float64": "d",
}  # fmt: skip
DTYPES = {name: np.dtype(f"<{code}") for name, code in _CODES.items()}

_EXTENTS = {"width": "Width", "height": "Height", "depth": "Depth", "mip_levels": "MipLevels"}


class Unjudged(Exception):
    """The test needs something that the judge or the driver cannot do."""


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
    samplers: dict[str, dict[str, Any]] = field(default_factory=dict)
    push_constants: bytes = b""
    spec_constants: dict[int, bytes] = field(default_factory=dict)
    rules: list[dict[str, Any]] = field(default_factory=list)


class _Loader(yaml.SafeLoader):
    """It leaves `-0` as text, since an integer would lose the sign."""


_Loader.add_constructor(
    "tag:yaml.org,2002:int",
    lambda loader, node: "-0" if node.value == "-0" else loader.construct_yaml_int(node),
)


def _bytes(format: str, values: list[Any]) -> bytes:
    """YAML leaves some floats as text, such as `nan`, `1e-3` and `0x1p4`."""
    if DTYPES[format].kind == "f":
        reals = [float.fromhex(v) if "x" in str(v) else float(v) for v in values]
        with np.errstate(over="ignore"):
            return np.array(reals).astype(DTYPES[format]).tobytes()
    return struct.pack(f"<{len(values)}{_CODES[format]}", *values)


def _buffer(entry: dict[str, Any]) -> Buffer:
    format, copies = entry["Format"], entry.get("ArraySize", 1)
    if "FillSize" in entry:
        pattern = np.frombuffer(_bytes(format, [entry.get("FillValue", 0)]), np.uint8)
        blocks = [np.resize(pattern, entry["FillSize"]).tobytes()] * copies
    elif copies > 1:
        blocks = [_bytes(format, values) for values in entry["Data"]]
    else:
        blocks = [_bytes(format, entry["Data"])]
    given = entry.get("OutputProps", {})
    extents = {name: given[key] for name, key in _EXTENTS.items() if key in given}
    channels, stride = entry.get("Channels", 1), entry.get("Stride", 0)
    return Buffer(entry["Name"], format, blocks, channels, stride, **extents)


def _resource(entry: dict[str, Any], set: int) -> Resource:
    if "VulkanBinding" not in entry or "HeapIndex" in entry or entry.get("IsReserved"):
        raise Unjudged(f"{entry['Name']} is not a plain Vulkan descriptor")
    place = entry["VulkanBinding"]
    counter = place["CounterBinding"] if entry.get("HasCounter") else None
    return Resource(entry["Name"], entry["Kind"], set, place["Binding"], counter)


def _push_constants(ranges: list[dict[str, Any]]) -> bytes:
    at = {
        offset: byte
        for each in ranges
        for part in each["Values"]
        for offset, byte in enumerate(_bytes(part["Format"], part["Data"]), part["Offset"])
    }
    words = max(at, default=-1) // 4 + 1
    return bytes(at.get(offset, 0) for offset in range(4 * words))


def parse_pipeline(text: str) -> Pipeline:
    """The YAML description of one dispatch."""
    try:
        document = next(yaml.load_all(text, _Loader))
        (shader,) = document["Shaders"]
        if shader["Stage"] != "Compute" or "RuntimeSettings" in document:
            raise Unjudged("not a Vulkan compute pipeline")
        sets = [each["Resources"] for each in document["DescriptorSets"] or []]
        buffers: dict[str, Buffer] = {}
        for buffer in map(_buffer, document["Buffers"] or []):
            buffers.setdefault(buffer.name, buffer)
        return Pipeline(
            shader["Entry"],
            buffers,
            [_resource(entry, set) for set, entries in enumerate(sets) for entry in entries],
            len(sets),
            tuple(document.get("DispatchParameters", {}).get("DispatchGroupCount", (1, 1, 1))),
            {entry["Name"]: entry for entry in document.get("Samplers", [])},
            _push_constants(document.get("PushConstants", [])),
            {
                entry["ConstantID"]: _bytes(entry["Type"], [entry["Value"]])
                for entry in shader.get("SpecializationConstants", [])
            },
            document.get("Results") or [],
        )
    except (yaml.YAMLError, struct.error, KeyError, ValueError, TypeError) as error:
        raise Unjudged(f"unreadable pipeline: {error!r}") from error


@dataclass
class Plan:
    """What the RUN lines of a test ask for."""

    source: str  # the name of the part to compile
    flags: list[str]  # without -Fo and the source
    pipeline: Pipeline
    filecheck: list[str] | None  # FileCheck's options, if the output goes there


class TestFile:
    """A test that compiles one shader and dispatches it once."""

    __test__ = False  # not for pytest to collect

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: dict[str, str] = {}
        name = None
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True):
            comment, dashes, rest = line.partition("--- ")
            if dashes and comment in ("#", "//", ";"):
                name = rest.strip()
                self.parts[name] = ""
            elif name is not None:
                self.parts[name] += line

    def plan(self, features: Collection[str] = ("Vulkan",)) -> Plan:
        """Raises Unjudged."""
        lines = [text for _, _, text in parseIntegratedTestScriptCommands(self.path, ["RUN:"])]
        lines = applySubstitutions(lines, [], dict.fromkeys(features, True))
        match [shlex.split(line) for line in lines]:
            case [["split-file", *_], ["%dxc_target", *compile], ["%offloader", *run]]:
                pass
            case _:
                raise Unjudged("not one compile and one dispatch")
        source, pipeline = self._part_in(compile), parse_pipeline(self.parts[self._part_in(run)])
        flags = [word for word in compile if word != "-Fo" and not word.startswith("%t")]
        options = run[run.index("FileCheck") + 2 :] if "FileCheck" in run else None
        if options is None and not pipeline.rules:
            raise Unjudged("states no expected results")
        return Plan(source, flags, pipeline, options)

    def _part_in(self, words: list[str]) -> str:
        for name in self.parts:
            if f"%t/{name}" in words:
                return name
        raise Unjudged("a RUN line names no part of the test")


def _meets(rule: Mapping[str, Any], got: np.ndarray, due: np.ndarray) -> np.ndarray:
    """For each element, whether the rule holds. The arrays are of unsigned integers."""
    if rule["Rule"] == "BufferExact":
        return got == due
    is_half, real = got.itemsize == 2, np.dtype(f"<f{got.itemsize}")
    x, y = (bits.view(real).astype(np.promote_types(real, np.float32)) for bits in (got, due))
    distance = np.abs(x - y)
    if rule["Rule"] == "BufferFloatEpsilon":
        near = distance < x.dtype.type(rule["Epsilon"])
    elif rule["Rule"] == "BufferFloatULP":
        # The suite counts steps across zero for halves alone.
        a, b = (bits.astype(object) for bits in (got, due))
        if is_half:
            a, b = (np.where(bits >> 15, ~(bits & 0x7FFF), bits) for bits in (a, b))
        near = np.abs(a - b) <= rule["ULPT"]
        if zero := x.dtype.type(rule.get("ZeroTolerance", 0)):
            near = np.where(np.minimum(np.abs(x), np.abs(y)) <= zero, distance <= zero, near)
    else:
        raise Unjudged(f"comparison rule {rule['Rule']}")
    if not is_half and rule.get("DenormMode", "Any") == "Any":
        flushed = np.where(np.abs(y) < np.finfo(real).smallest_normal, y * 0, y)
        near |= got == flushed.view(got.dtype)
    return np.where(np.isnan(x) | np.isnan(y), np.isnan(x) & np.isnan(y), near | (x == y))


def check_rule(rule: Mapping[str, Any], buffers: Mapping[str, Buffer]) -> str | None:
    """Apply one entry of `Results`; return what is wrong, or None."""
    actual, expected = buffers[rule["Actual"]], buffers[rule["Expected"]]
    dtype = DTYPES[expected.format]
    got, due = (b"".join(each.blocks) for each in (actual, expected))
    if len(got) != len(due):
        return f"{actual.name} has {len(got)} bytes, and {expected.name} has {len(due)}"
    padding = bytes(-len(got) % dtype.itemsize)
    x, y = (np.frombuffer(data + padding, f"<u{dtype.itemsize}") for data in (got, due))
    with np.errstate(all="ignore"):
        (wrong,) = np.nonzero(~_meets(rule, x, y))
    if not wrong.size:
        return None
    return f"{actual.name}{wrong} is {x.view(dtype)[wrong]}, not {y.view(dtype)[wrong]}"


def _listed(format: str, block: bytes) -> str:
    size = DTYPES[format].itemsize
    numbers = struct.unpack_from(f"<{len(block) // size}{_CODES[format]}", block)
    if format.startswith("Hex") or format == "Float16":
        return f"[ {', '.join(f'0x{number:X}' for number in numbers)} ]"
    style = "g" if DTYPES[format].kind == "f" else "d"
    return f"[ {', '.join(f'{number:{style}}' for number in numbers)} ]"


def dump_buffers(buffers: Mapping[str, Buffer]) -> str:
    """The buffers for FileCheck to read. Unlike the suite's runner, it breaks no long list."""
    text = "Buffers:\n"
    for buffer in buffers.values():
        rows, counters = [_listed(buffer.format, block) for block in buffer.blocks], buffer.counters
        fields = {
            "Name": buffer.name,
            "Format": buffer.format,
            "Channels": buffer.channels > 1 and buffer.channels,
            "Stride": buffer.stride,
            "ArraySize": len(rows) > 1 and len(rows),
            "Counter": len(counters) == 1 and str(counters[0]),
            "Counters": len(counters) > 1 and f"[ {', '.join(map(str, counters))} ]",
            "Data": rows[0] if len(rows) == 1 else "".join(f"\n- {row}" for row in rows),
        }
        entry = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
        text += "  - " + textwrap.indent(entry, "    ").lstrip()
    return text

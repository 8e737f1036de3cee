"""What a pipeline file says."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np

from wavec.ir.layout import FLOAT, SIGNED, SNORM, UNORM, UNSIGNED, ScalarType
from wavec.ir.types import F16, F32, F64, I8, I16, I32, I64
from wavec.run import resources
from wavec.run.resources import Buffer, Sampler
from wavec.support.diagnostics import Diagnostic

EXTENSION_VERSION: Final = 1  # of the `Wavec` section
TILE_BYTES: Final = 1 << 16
MAX_DATA_BYTES: Final = 1 << 32

# Where several formats hold one type, the first is the one that is written.
FORMATS: Final = {
    name: ScalarType(type, kind)
    for names, type, kind in (
        ("UInt8 Hex8", I8, UNSIGNED),
        ("UInt16 Hex16", I16, UNSIGNED),
        ("UInt32 Hex32 Bool", I32, UNSIGNED),
        ("UInt64 Hex64", I64, UNSIGNED),
        ("Int8", I8, SIGNED),
        ("Int16", I16, SIGNED),
        ("Int32", I32, SIGNED),
        ("Int64", I64, SIGNED),
        ("Float16", F16, FLOAT),
        ("Float32 Depth32", F32, FLOAT),
        ("Float64", F64, FLOAT),
        ("UNorm8", I8, UNORM),
        ("UNorm16", I16, UNORM),
        ("SNorm8", I8, SNORM),
        ("SNorm16", I16, SNORM),
    )
    for name in names.split()
}


def _by_spelling(words: tuple[str, ...]) -> dict[str, str]:
    return {word.title().replace("_", ""): word for word in words}


FILTERS: Final = _by_spelling(resources.FILTERS)
ADDRESS_MODES: Final = _by_spelling(resources.ADDRESS_MODES)
COMPARISONS: Final = _by_spelling(resources.COMPARISONS)

EXACT: Final = "BufferExact"
FLOAT_ULP: Final = "BufferFloatULP"
FLOAT_EPSILON: Final = "BufferFloatEpsilon"


def written_dtype(format: str) -> np.dtype[Any]:
    """The type of a format's numbers in the file, where halves are written as their bits."""
    scalar = FORMATS[format]
    if scalar.type.is_float:
        letter = "u" if scalar.type is F16 else "f"
    else:
        letter = "i" if scalar.kind in (SIGNED, SNORM) else "u"
    return np.dtype(f"<{letter}{scalar.size()}")


def elements(format: str, data: bytes | memoryview) -> np.ndarray[Any, Any]:
    """The whole elements in some bytes, not copied."""
    dtype = written_dtype(format)
    return np.frombuffer(data, dtype, len(data) // dtype.itemsize)


@dataclass
class Data:
    """An entry of `Buffers`: one block for a resource, or several for an array of them."""

    name: str
    format: str
    blocks: list[Buffer]
    channels: int = 1
    stride: int = 0
    width: int = 0
    height: int = 0
    depth: int = 0
    levels: int = 1
    samples: int = 1
    has_counter: bool = False
    # A SPIR-V module may count in buffers of their own, one for each block.
    counter_buffers: list[Buffer] = field(default_factory=list)

    def counters(self) -> list[int]:
        if self.counter_buffers:
            return [int.from_bytes(buffer.data, "little") for buffer in self.counter_buffers]
        return [block.counter for block in self.blocks]


@dataclass
class Descriptor:
    """Binds the data or the sampler called `name`. Places are (space or set, number)."""

    name: str
    kind: str
    register: tuple[int, int] | None = None
    binding: tuple[int, int] | None = None
    counter_binding: tuple[int, int] | None = None
    heap_index: int | None = None
    variable: str | None = None  # the shader's name for it, which goes before any place
    element: int = 0  # where in an array of resources it starts
    count: int = 1

    def register_class(self) -> str:
        if self.kind.startswith("Sampler"):
            return "s"
        if self.kind == "ConstantBuffer":
            return "b"
        return (
            "u" if self.kind.startswith(("RW", "RasterizerOrdered", "Append", "Consume")) else "t"
        )


@dataclass
class StageInput:
    """An input of a vertex or pixel shader: all scalars of one invocation, then of the next."""

    name: str  # of the variable, its semantic or its builtin
    format: str
    data: bytes
    location: int | None = None


@dataclass
class Rule:
    kind: str
    actual: str
    expected: str
    ulps: int = 0
    epsilon: float = 0.0
    zero_tolerance: float = 0.0
    may_flush: bool = True  # a denormal may have become zero


@dataclass
class Pipeline:
    """One dispatch or draw. Its data is what a run changes."""

    stage: str
    entry: str = ""
    groups: tuple[int, int, int] = (1, 1, 1)
    data: dict[str, Data] = field(default_factory=dict)
    samplers: dict[str, Sampler] = field(default_factory=dict)
    descriptors: list[Descriptor] = field(default_factory=list)
    # In the root signature's order: what each binds, or None for a descriptor table.
    root_parameters: list[Descriptor | None] = field(default_factory=list)
    push_constants: bytes = b""
    spec_constants: dict[int, int] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)  # about the file

    # The `Wavec` section.
    wave_size: int | None = None
    schedule: int = 0
    flushes_denormals: bool = True  # which the results of the suite assume
    invocations: int = 0
    helpers: list[int] = field(default_factory=list)
    inputs: list[StageInput] = field(default_factory=list)
